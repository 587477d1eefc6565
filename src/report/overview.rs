//! The folder of a command whose result is a few tables.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Grid,
    junit::{self, Line},
    loops::FaultTree,
    page,
    terminal::print_tables,
};
use crate::run::{Folder, Summary, finding::Finding};

#[derive(Default)]
pub struct Overview {
    pub command: &'static str,
    pub headline: String,
    pub findings: Vec<Finding>,
    pub grids: Vec<Grid>,
    pub trees: Vec<FaultTree>,
    pub cases: Vec<Line>,
    /// All of `summary.json` but its format and the wall time.
    pub summary: Value,
}

impl Overview {
    pub fn write(self, folder: &Folder, wall: Duration) -> Result<()> {
        let seconds = wall.as_secs_f64();
        let Self { headline, findings, grids, trees, .. } = &self;
        let context =
            json!({ "headline": headline, "findings": findings, "grids": grids, "trees": trees });
        folder.write("report.html", &page::render("overview.html", context)?)?;
        folder.write("junit.xml", &junit::report(self.command, seconds, self.cases)?)?;
        let mut summary = json!({ "format": Summary::FORMAT, "wall_seconds": seconds });
        for (key, value) in self.summary.as_object().into_iter().flatten() {
            summary[key] = value.clone();
        }
        folder.write_summary(&summary)?;
        print_tables(&self.headline, &self.findings, &self.grids, folder);
        Ok(())
    }
}

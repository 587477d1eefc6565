//! The folder of a command whose result is a few tables.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Folder, Summary,
    junit::{self, Line},
    page,
    terminal::{Grid, print_tables},
};

#[derive(Default)]
pub struct Overview {
    pub command: &'static str,
    pub headline: String,
    pub grids: Vec<Grid>,
    pub cases: Vec<Line>,
    /// All of `summary.json` but its format and the wall time.
    pub summary: Value,
}

impl Overview {
    pub fn write(self, folder: &Folder, wall: Duration) -> Result<()> {
        let seconds = wall.as_secs_f64();
        folder.write("report.html", &page::tables_page(&self.headline, &self.grids)?)?;
        folder.write("junit.xml", &junit::report(self.command, seconds, self.cases)?)?;
        let mut summary = json!({ "format": Summary::FORMAT, "wall_seconds": seconds });
        for (key, value) in self.summary.as_object().into_iter().flatten() {
            summary[key] = value.clone();
        }
        folder.write_summary(&summary)?;
        print_tables(&self.headline, &self.grids, folder);
        Ok(())
    }
}

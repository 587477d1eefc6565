use std::path::PathBuf;

use anyhow::Result;

use crate::{exit::Exit, regression::update::update, text};

/// Make a file of known findings say what a session found, for `run --accept`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  adapta accept results --into known.yaml")]
pub struct Accept {
    /// The results of a session. What several do not agree on is marked as intermittent
    #[arg(required = true, value_name = "DIR")]
    results: Vec<PathBuf>,
    /// The file to write or to update; its reasons and your own entries stay
    #[arg(long, value_name = "FILE")]
    into: PathBuf,
}

impl Accept {
    pub fn execute(self) -> Result<Exit> {
        let update = update(&self.into, &self.results)?;
        update.added.iter().for_each(|scene| crate::say!("+ {scene}"));
        update.removed.iter().for_each(|scene| crate::say!("- {scene}"));
        let added = text::counted(update.added.len() as u64, "scene");
        crate::say!("{}: {added} added, {} removed", self.into.display(), update.removed.len());
        Ok(Exit::Success)
    }
}

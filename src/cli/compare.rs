use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::run::Run;
use crate::{
    config::{Attach, Target},
    exit::{CouldNotTest, Exit},
    interrupt,
    link::child,
    regression::earlier,
    report::{self, Side},
    run::{Folder, Verdict},
};

/// Show where two BSNs part: levels, rates, outages and pass rates
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adapta compare sim:paper sim:fixed --scenario s1
  adapta compare results/lab sim:upstream")]
pub struct Compare {
    /// Each a results folder or a target. A target meets the patient of the options or, beside a
    /// folder, that folder's
    #[arg(num_args = 2, required = true, value_names = ["A", "B"])]
    sides: Vec<PathBuf>,
    #[command(flatten)]
    run: Run,
}

impl Compare {
    pub fn execute(mut self) -> Result<Exit> {
        ensure!(self.run.program.is_none(), "--program is not for `compare`");
        let options = &mut self.run.options;
        ensure!(options.against.is_none(), "name the earlier results as A, not with --against");
        ensure!(options.target.is_none(), "name the targets as A and B, not with --target");
        let target = |side: &PathBuf| side.to_string_lossy().parse::<Target>().ok();
        let targets: Vec<_> = self.sides.iter().map(target).collect();
        for (folder, _) in self.sides.iter().zip(&targets).filter(|(_, target)| target.is_none()) {
            let played = Side::read(folder).with_context(|| {
                format!("{} is neither a target nor a session's results", folder.display())
            })?;
            options.config.get_or_insert(folder.join(Folder::CONFIG));
            options.attach.get_or_insert(played.attach);
        }
        let live = targets.iter().flatten().any(|target| !target.is_simulated());
        options.attach.get_or_insert(if live { Attach::Sensors } else { Attach::Patient });
        ensure!(
            options.attach != Some(Attach::Listen)
                || !targets.iter().flatten().any(|it| it.is_simulated()),
            "a session that only listened has no patient to play again; add --attach patient and a --profile"
        );
        let mut sessions = Vec::new();
        for &target in &targets {
            options.target = target;
            sessions.push(target.map(|_| options.layers()).transpose()?);
        }

        interrupt::catch()?;
        let config = serde_saphyr::to_string(&json!({ "format": 1, "compared": self.sides }))?;
        let folder = Folder::claim(self.run.options.out.as_deref(), "compare", &config)?;
        let mut results = self.sides.clone();
        for ((name, path), layers) in ["a", "b"].into_iter().zip(&mut results).zip(sessions) {
            if let Some(layers) = layers {
                *path = folder.path.join(name);
                child::play(&layers, self.run.start.as_ref(), path)?;
            }
        }
        let sides = [Side::read(&results[0])?, Side::read(&results[1])?];
        let differences = earlier::differences([&results[0], &results[1]]);
        report::write_comparison(&folder, [&sides[0], &sides[1]], differences)?;
        match sides.iter().find(|side| side.verdict == Verdict::CouldNotTest) {
            Some(side) => Err(CouldNotTest(format!("{}: {}", side.target, side.reason)).into()),
            None => Ok(Exit::Success),
        }
    }
}

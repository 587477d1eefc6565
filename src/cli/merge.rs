use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde_json::Value;

use crate::{
    campaign::study::{self, Design, Entries, Journal, Shard},
    config::Layers,
    exit::Exit,
    report,
    run::Folder,
    text,
};

/// Join the shards of a study
#[derive(clap::Args)]
#[command(after_help = "Example:\n  adapta merge shard-* --out study")]
pub struct Merge {
    /// The results of `experiment --shard`, each once
    #[arg(required = true, value_name = "DIR")]
    shards: Vec<PathBuf>,
    /// A new or empty folder for the results [default: a new one in results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Merge {
    pub fn execute(self) -> Result<Exit> {
        let shards: Vec<_> = self
            .shards
            .iter()
            .map(|it| Journal::read(it).map(|(design, entries)| (it.display(), design, entries)))
            .try_collect()?;
        let (first, of) = (self.shards[0].display(), shards[0].1.shard.of);
        let design = Design { shard: Shard::WHOLE, ..shards[0].1.clone() };
        for (folder, own, _) in &shards {
            let same =
                own.shard.of == of && Design { shard: Shard::WHOLE, ..own.clone() } == design;
            ensure!(
                same,
                "{folder} is a shard of another study than {first}: \
                 their options, models or numbers of shards differ"
            );
        }
        if let Some([a, b]) =
            shards.iter().array_combinations().find(|[a, b]| a.1.shard == b.1.shard)
        {
            bail!("{} and {} are both the shard {}", a.0, b.0, a.1.shard);
        }
        if let Some(number) =
            (1..=of).find(|&number| shards.iter().all(|it| it.1.shard.number != number))
        {
            bail!(
                "the shard {} is missing; {} of {of} are there",
                Shard { number, of },
                shards.len()
            );
        }

        let scenarios: Vec<_> = design
            .scenarios
            .iter()
            .map(|it| Layers::default().yaml(it).map(|it| it.session().clone()))
            .try_collect()?;
        ensure!(!scenarios.is_empty() && design.runs <= 1000, "{first}: its journal is damaged");
        let (trials, mut all, mut wall) =
            (study::plan(&scenarios, design.runs), Entries::new(), 0.0);
        for ((folder, own, entries), path) in shards.into_iter().zip(&self.shards) {
            let due = (0..trials.len()).filter(|&at| own.shard.has(at));
            ensure!(
                entries.keys().copied().eq(due),
                "{folder} is not finished; run its `experiment` again with --resume"
            );
            let summary: Value = serde_json::from_str(&text::read(&path.join(Folder::SUMMARY))?)
                .context(folder.to_string())?;
            wall += summary["wall_seconds"].as_f64().unwrap_or(0.0);
            all.extend(entries);
        }

        let folder = Folder::claim(self.out.as_deref(), "experiment", &design.to_yaml())?;
        let (journal, _) = Journal::open(&folder.path, &design)?;
        all.iter().try_for_each(|(&at, it)| folder.writing(Journal::FILE, journal.add(at, it)))?;
        let wall = Duration::try_from_secs_f64(wall).unwrap_or_default();
        report::write_study(&folder, Shard::WHOLE, &scenarios, &study::played(&trials, all), wall)?;
        Ok(Exit::Success)
    }
}

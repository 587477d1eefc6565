use std::{path::PathBuf, time::Instant};

use anyhow::Result;

use super::subject::Subject;
use crate::{
    campaign::suites::{black_hole::Budget, contest, coverage::Coverage},
    exit::Exit,
    report,
    run::{self, Folder},
    stimulus::suite::{Factors, Variety},
};

/// Measure suites by the conditions that they cover in a simulated BSN
#[derive(clap::Subcommand)]
pub enum Suite {
    /// List the conditions that a suite leaves uncovered
    #[command(after_help = "Example:\n  adapta suite cover three.csv --target sim:fixed")]
    Cover {
        /// quick, or a CSV file
        suite: String,
        #[command(flatten)]
        subject: Subject,
        /// A new or empty folder for the results [default: a new one in results/]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Compare the searches, pairwise rows and random ones, at equal budgets
    #[command(after_help = "Example:\n  adapta suite compare --edges --faults")]
    Compare {
        /// Seeds for each strategy
        #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u64).range(1..=1000))]
        runs: u64,
        #[command(flatten)]
        variety: Variety,
        #[command(flatten)]
        budget: Budget,
        #[command(flatten)]
        subject: Subject,
        /// A new or empty folder for the results [default: a new one in results/]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

impl Suite {
    pub fn execute(self) -> Result<Exit> {
        let started = Instant::now();
        let (Self::Cover { subject, out, .. } | Self::Compare { subject, out, .. }) = &self;
        let layers = subject.options().layers()?;
        let (session, model) = (layers.session(), run::model(layers.session())?);
        anyhow::ensure!(
            session.spec.is_sa_bsn(),
            "these conditions are those of the simulated SA-BSN; for another spec, `adapta mutants` scores a suite"
        );
        let reachable = Coverage::reachable(session, &model)?;
        let claim = || Folder::claim(out.as_deref(), "suite", &layers.to_yaml());
        let (folder, overview) = match &self {
            Self::Cover { suite, .. } => {
                let tour = session.terms().named(suite)?;
                let played = session.playing(tour.clone());
                (
                    claim()?,
                    report::suites::coverage(
                        &played,
                        &Coverage::of(tour, session, &model)?,
                        &reachable,
                    ),
                )
            }
            &Self::Compare { runs, variety, budget, .. } => {
                let (factors, folder) = (Factors::new(&session.terms(), variety)?, claim()?);
                let entries = contest::compare(session, &model, &factors, budget, runs)?;
                (folder, report::suites::contest(session, &entries, budget, reachable.count()))
            }
        };
        overview.write(&folder, started.elapsed())?;
        Ok(Exit::Success)
    }
}

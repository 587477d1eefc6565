//! `adapta loop`.

mod test;

use std::{path::PathBuf, time::Instant};

use anyhow::{Result, bail};
use rayon::prelude::*;
use serde_json::json;

use super::{progress, subject::Subject};
use crate::{
    config::{Layers, Options, Target},
    exit::Exit,
    loop_test::{
        boundary::{self, HazardStudy},
        hazards::HazardSimulator,
        in_the_loop, mutants, settings, validation,
    },
    report,
    run::{self, Folder},
    sim::sa_bsn::Variant,
};

/// Test the BSN's own adaptation loop
#[derive(clap::Subcommand)]
pub enum Loop {
    Test(test::Test),
    /// Find the minimal sets of faults that cause each hazard
    #[command(after_help = "Example:\n  adapta loop dcca --target sim:fixed --compare")]
    Dcca {
        /// Compare with plain DCCA, brute force and depth-first order, which takes longer
        #[arg(long)]
        compare: bool,
        #[command(flatten)]
        common: Common,
    },
    /// Score the tests by the mutants of the correct loop that they catch
    #[command(after_help = "Example:\n  adapta loop mutants --seeds 10")]
    Mutants {
        /// Sessions for each mutant
        #[arg(long, default_value_t = 40, value_parser = clap::value_parser!(u64).range(1..=100_000))]
        seeds: u64,
        #[command(flatten)]
        common: Common,
    },
    /// Say whether a simulated BSN could have done what real traces show; exits 1 if not
    #[command(after_help = "Example:\n  adapta loop validate lab.bag --target sim:upstream")]
    Validate {
        /// Recordings, ROS bags, or folders with a CSV file for each topic
        #[arg(required = true, value_name = "TRACE")]
        traces: Vec<PathBuf>,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args)]
pub struct Common {
    #[command(flatten)]
    subject: Subject,
    /// A new or empty folder for the results [default: a new one in results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Common {
    fn layers(&self, options: &Options, base: Layers) -> Result<Layers> {
        let scenarios =
            settings::scenarios(base, options.spec.as_deref(), options.scenario.as_deref())?;
        let layers = options.layers_over(&scenarios, Some(""))?;
        settings::check(layers.session())?;
        Ok(layers)
    }

    fn simulated(&self, default: Variant) -> Result<(Layers, Variant)> {
        let layers = self.layers(
            &self.subject.options(),
            Layers::default().set(json!({ "target": Target::Sim(default) }))?,
        )?;
        match layers.session().target {
            Target::Sim(variant) => Ok((layers, variant)),
            live => bail!("this needs a simulated target, not {live}"),
        }
    }

    fn claim(&self, layers: &Layers) -> Result<Folder> {
        Folder::claim(self.out.as_deref(), "loop", &layers.to_yaml())
    }
}

impl Loop {
    pub fn execute(self) -> Result<Exit> {
        match self {
            Self::Test(test) => test.execute(),
            Self::Dcca { compare, common } => dcca(compare, &common),
            Self::Mutants { seeds, common } => hunt(seeds, &common),
            Self::Validate { traces, common } => validate(&traces, &common),
        }
    }
}

fn dcca(compare: bool, common: &Common) -> Result<Exit> {
    let (started, (layers, _)) = (Instant::now(), common.simulated(Variant::Paper)?);
    let (session, model) = (layers.session(), run::model(layers.session())?);
    let (simulator, setups, folder) = (
        HazardSimulator::new(session, &model)?,
        in_the_loop::setups(&layers)?,
        common.claim(&layers)?,
    );
    let studies = HazardStudy::of_each_hazard(&simulator, compare)?;
    let orders = if compare {
        boundary::orders(&studies[0], &simulator, &setups, &model)?
    } else {
        Vec::new()
    };
    report::loops::hazards(session, &studies, &simulator, &orders)
        .write(&folder, started.elapsed())?;
    Ok(Exit::Success)
}

fn hunt(seeds: u64, common: &Common) -> Result<Exit> {
    let (started, (layers, _)) = (Instant::now(), common.simulated(Variant::Fixed)?);
    let model = run::model(layers.session())?;
    mutants::check_original(&layers, &model, seeds)?;
    let (flaws, folder) = (mutants::flaws(), common.claim(&layers)?);
    let bar = progress::bar("Hunting", flaws.len() as u64);
    let fates = flaws
        .into_par_iter()
        .map(|it| mutants::hunt(it, &layers, &model, seeds).inspect(|_| bar.inc(1)));
    let fates = fates.collect::<Result<Vec<_>>>()?;
    drop(bar);
    report::loops::mutants(layers.session(), &fates).write(&folder, started.elapsed())?;
    Ok(Exit::Success)
}

fn validate(traces: &[PathBuf], common: &Common) -> Result<Exit> {
    let (started, (layers, variant)) = (Instant::now(), common.simulated(Variant::Paper)?);
    let session = layers.session();
    let validate = |path: &PathBuf| {
        Ok((path.display().to_string(), validation::validate(path, session, variant.defects())?))
    };
    let validities = traces.par_iter().map(validate).collect::<Result<Vec<_>>>()?;
    let folder = common.claim(&layers)?;
    if let Some(tests) = validation::regression_tests(validities.iter().map(|it| &it.1))? {
        folder.write("regression.yaml", &tests)?;
    }
    report::loops::validation(session, &validities).write(&folder, started.elapsed())?;
    Ok(if validities.iter().all(|(_, it)| it.first_departure.is_none()) {
        Exit::Success
    } else {
        Exit::BsnFailed
    })
}

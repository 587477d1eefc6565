use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde_json::json;

use super::{progress, subject::Subject};
use crate::{
    campaign::suites::{
        black_hole::{self, Budget, Variant},
        coverage::{Coverage, Outside},
    },
    config::Layers,
    core::Time,
    exit::{CouldNotTest, Exit},
    interrupt,
    link::{child, recording},
    run::{self, OutFile, Verdict},
    spec::sa_bsn::enabled,
    stimulus::suite::{Factors, Row, Suite, Variety, rules},
    text,
};

/// Write a suite as CSV, for `run --suite`
#[derive(clap::Args)]
#[command(after_help = "Examples:
  adapta generate t-way --strength 3 --out three.csv
  adapta generate all-star --edges --out found.csv")]
pub struct Generate {
    #[arg(ignore_case = true)]
    strategy: Strategy,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// For t-way and ipog: how many things take every combination of values
    #[arg(long, default_value_t = 2, value_name = "T", value_parser = clap::value_parser!(u8).range(1..=6))]
    strength: u8,
    /// For random
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    rows: u32,
    /// What no row may have, such as systolic=low,diastolic=high-above; may be repeated
    #[arg(long, value_name = "VITAL=STATE,...", value_parser = combination)]
    forbid: Vec<IndexMap<String, String>>,
    #[command(flatten)]
    variety: Variety,
    #[command(flatten)]
    budget: Budget,
    #[command(flatten)]
    subject: Subject,
    /// For a search: a shell command that starts the live BSN, afresh for each iteration
    #[arg(long, value_name = "COMMAND")]
    start: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Strategy {
    /// Every combination of any T things, in few rows
    TWay,
    /// The same by plain IPOG
    Ipog,
    /// Every combination of all
    All,
    /// Every change of state of each vital, in the fewest rows
    Transitions,
    /// Patients whose shares of time in each state are combined pairwise
    Mixes,
    /// Rows drawn evenly
    Random,
    /// Black hole search, which drops stars by distance
    Bbh,
    /// The same, keeping its best population
    #[value(alias = "bbh*")]
    BbhStar,
    /// Black hole search, which drops stars by coverage
    Bbhcc,
    /// The same, keeping its best population
    #[value(alias = "bbhcc*")]
    BbhccStar,
    /// The same, with every star that ever covered something new
    #[value(alias = "bh-allstar", alias = "bh-all-star")]
    AllStar,
}

impl Generate {
    pub fn execute(self) -> Result<Exit> {
        let layers = self.subject.options().layers()?;
        let forbid: Vec<_> = layers.session().suite.forbid.iter().chain(&self.forbid).collect();
        let layers = layers.clone().set(json!({ "suite": { "forbid": forbid } }))?;
        let (session, seed) = (layers.session(), layers.session().seed);
        ensure!(
            self.start.is_none() || !session.target.is_simulated(),
            "--start needs a live --target"
        );
        let first_column = enabled(&session.vitals).next().map_or("", |(name, _)| name);
        let (factors, strength) =
            (Factors::new(&session.terms(), self.variety)?, self.strength.into());
        let out = OutFile::claim(&self.out, first_column, "a suite")?;
        let search = |variant| self.search(variant, &factors, &layers);
        let suite = match self.strategy {
            Strategy::TWay => rules::t_way(&factors, strength, false, seed),
            Strategy::Ipog => rules::t_way(&factors, strength, true, seed),
            Strategy::All => rules::all(&factors),
            Strategy::Transitions => rules::transitions(&factors),
            Strategy::Mixes => {
                ensure!(!self.variety.edges && !self.variety.faults, "mixes vary only the states");
                rules::mixes(&factors, Time::from_secs(1), seed)
            }
            Strategy::Random => rules::random(&factors, self.rows as usize, seed),
            Strategy::Bbh => search(Variant::Bbh),
            Strategy::BbhStar => search(Variant::BbhStar),
            Strategy::Bbhcc => search(Variant::Bbhcc),
            Strategy::BbhccStar => search(Variant::BbhccStar),
            Strategy::AllStar => search(Variant::AllStar),
        }?;
        out.write(&suite.to_csv(&session.spec)?)?;
        let (rows, length) =
            (text::count(suite.0.len() as u64), suite.itinerary(&session.terms()).end);
        crate::say!("{}: {rows} rows, which take {length}", self.out.display());
        Ok(Exit::Success)
    }

    fn search(&self, variant: Variant, factors: &Factors, layers: &Layers) -> Result<Suite> {
        let (session, bar) =
            (layers.session(), progress::bar("Searching", self.budget.iterations.into()));
        ensure!(
            session.spec.is_sa_bsn(),
            "the searches follow the conditions of the SA-BSN; for another spec, use t-way"
        );
        let (model, scratch) = (run::model(session)?, tempfile::tempdir()?);
        interrupt::catch()?;
        black_hole::search(Some(variant), factors, self.budget, session.seed, |rows| {
            ensure!(!interrupt::requested(), CouldNotTest("interrupted".into()));
            bar.inc(1);
            if session.target.is_simulated() {
                Coverage::of_rows(rows, session, &model)
            } else {
                self.watch(rows, layers, &scratch.path().join(bar.position().to_string()))
            }
        })
    }

    /// Plays rows to a live BSN, and says what each made it show.
    fn watch(&self, rows: Vec<Row>, layers: &Layers, out: &Path) -> Result<Vec<Coverage>> {
        let session = layers.session();
        let mut outside = Outside::new(rows.len(), session);
        let layers =
            layers.clone().set(session.layer_for(&Suite(rows).itinerary(&session.terms()))?)?;
        let played = child::play(&layers, self.start.as_ref(), out)?;
        ensure!(played.verdict != Verdict::CouldNotTest, CouldNotTest(played.reason));
        recording::read(out, session, &mut outside)?;
        Ok(outside.rows)
    }
}

fn combination(text: &str) -> Result<IndexMap<String, String>> {
    let pair = |pair: &str| {
        let (name, value) =
            pair.split_once('=').with_context(|| format!("`{pair}` is not VITAL=STATE"))?;
        Ok((name.trim().to_owned(), value.trim().to_owned()))
    };
    text.split(',').map(pair).collect()
}

use std::{collections::HashSet, io::Read, sync::Mutex};

use anyhow::Result;
use indicatif::ProgressBar;
use itertools::Itertools;

use super::{
    Body, Counts, LeftOut, Model, Omissions, Records, Stay,
    export::{Export, Mapping, Wanted},
    intake::{Intake, Sink},
    lock,
    parse::Parser,
};
use crate::{core::Profiles, spec::sa_bsn::Vitals, text};

/// Each thread takes up to 50 MB to sort values, so more would break the promise of 300 MB.
const MOST_THREADS: usize = 4;
/// How much of a file tells whether it is one stay or a table of many.
const HEAD: u64 = 1 << 16;

/// How to read records, and how to group their stays.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub vitals: &'a Vitals,
    /// Those that a model has only if the records do, and that stays never have.
    pub other_vitals: &'a Vitals,
    pub profiles: &'a Profiles,
    pub body: Body,
    pub export: &'a Mapping,
    /// Whether the time between two values matters, and not only their order.
    pub timed: bool,
}

impl<'a> Rules<'a> {
    /// The vitals and then the others, as [`Omissions`] numbers them.
    pub fn all_vitals(self) -> Vitals {
        let others = self.other_vitals.iter().filter(|it| text::find(self.vitals, it.0).is_none());
        self.vitals.iter().chain(others).map(|(name, it)| (name.clone(), it.clone())).collect()
    }

    /// The columns that profiles ask about.
    pub(super) fn traits(self) -> impl Iterator<Item = &'a String> {
        self.profiles.values().flat_map(|profile| profile.r#where.keys()).unique()
    }
}

/// Counts, for each profile, how often each vital went from one state to another.
pub fn learn(
    records: &Records,
    rules: Rules,
    progress: &ProgressBar,
) -> Result<(Model, Omissions)> {
    let vitals = &rules.all_vitals();
    let start = || Counts::new(vitals, rules.profiles);
    let (counts, omissions) = read(records, Rules { vitals, ..rules }, progress, start)?;
    let model = counts.model();
    let others = model.vitals.iter().skip(rules.vitals.len());
    let unseen = others.filter(|(_, it)| !it.has_values()).map(|(name, _)| name).collect_vec();
    Ok((model.without(&unseen), omissions))
}

/// Every stay, in an order that depends on nothing but the stays.
pub fn stays(records: &Records, rules: Rules) -> Result<Vec<Stay>> {
    let rules = Rules { timed: true, ..rules };
    let (mut stays, _) = read(records, rules, &ProgressBar::hidden(), Vec::new)?;
    stays.sort_by_cached_key(Stay::fingerprint);
    Ok(stays)
}

/// Passes each stay once to a sink, of which `start` makes an empty one.
fn read<S: Sink>(
    records: &Records,
    rules: Rules,
    progress: &ProgressBar,
    start: impl Fn() -> S + Sync,
) -> Result<(S, Omissions)> {
    let threads = std::thread::available_parallelism().map_or(1, |it| it.get().min(MOST_THREADS));
    let (wanted, start) = (Wanted::new(rules)?, || Intake::new(rules, start()));
    rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| {
        let (export, intake) = (Export::new(rules, &wanted), Mutex::new(start()));
        let seen = Mutex::new(HashSet::new());
        records.visit(progress, || {
            let (mut parser, mut bytes) = (Parser::new(rules), Vec::new());
            let (export, intake, seen) = (&export, &intake, &seen);
            move |name: &str, contents: &mut dyn Read| {
                bytes.clear();
                contents.take(HEAD).read_to_end(&mut bytes)?;
                if parser.is_record(&bytes) {
                    text::read_limited(contents, &mut bytes)?;
                    let stay = parser.parse(&bytes)?;
                    let fingerprint = stay.fingerprint();
                    // As when a folder lies beside the archive that it came from.
                    if stay.id.is_some() && !lock(seen).insert(fingerprint) {
                        lock(intake).omissions.note(LeftOut::RepeatedStay, 1);
                    } else {
                        lock(intake).add(&stay);
                    }
                } else if !export.read(name, bytes.chain(contents))? {
                    lock(intake).omissions.list(LeftOut::NotARecord).note(name, 0, String::new);
                }
                Ok(())
            }
        })?;
        let mut intake = intake.into_inner().expect("no thread has panicked");
        export.finish(&mut intake, start)?;
        intake.finish()
    })
}

use std::{
    collections::{BTreeMap, HashSet},
    io::Read,
    sync::Mutex,
};

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use itertools::Itertools;

use super::{
    Body, Counts, LeftOut, Model, Records, Stay,
    export::{self, Export, Mapping, Table},
    parse::Parser,
    units::Doubt,
};
use crate::{core::Profiles, spec::sa_bsn::Vitals, text};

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

/// What the records held that is not in the model.
#[derive(Default)]
pub struct Omissions {
    pub counts: BTreeMap<LeftOut, u64>,
    /// The first by name of the files that are not records.
    pub skipped: Option<String>,
}

impl Omissions {
    fn note(&mut self, why: LeftOut, count: u64) {
        if count > 0 {
            *self.counts.entry(why).or_default() += count;
        }
    }
}

/// Counts, for each profile, how often each vital went from one state to another.
pub fn learn(
    records: &Records,
    rules: Rules,
    progress: &ProgressBar,
) -> Result<(Model, Omissions)> {
    let vitals = &rules.all_vitals();
    let mut counts = Counts::new(vitals, rules.profiles);
    let omissions = read(records, Rules { vitals, ..rules }, progress, |stay| counts.add(&stay))?;
    let model = counts.model();
    let others = model.vitals.iter().skip(rules.vitals.len());
    let unseen = others.filter(|(_, it)| !it.has_values()).map(|(name, _)| name).collect_vec();
    Ok((model.without(&unseen), omissions))
}

/// Every stay, in an order that depends on nothing but the stays.
pub fn stays(records: &Records, rules: Rules) -> Result<Vec<Stay>> {
    let mut stays = Vec::new();
    read(records, Rules { timed: true, ..rules }, &ProgressBar::hidden(), |mut stay| {
        stay.samples.shrink_to_fit();
        stays.push(stay);
    })?;
    stays.sort_by_cached_key(Stay::fingerprint);
    Ok(stays)
}

/// Takes each stay once, and keeps count of what is left out.
struct Intake<'a, F> {
    rules: Rules<'a>,
    take: F,
    omissions: Omissions,
    seen: HashSet<u64>,
    stays: u64,
    doubts: Vec<Doubt>,
}

impl<F: FnMut(Stay)> Intake<'_, F> {
    fn add(&mut self, stay: Stay, fingerprint: u64) {
        // As when a folder lies beside the archive that it came from.
        if stay.id.is_some() && !self.seen.insert(fingerprint) {
            return self.omissions.note(LeftOut::RepeatedStay, 1);
        }
        let homeless = !self.rules.profiles.values().any(|it| it.includes(&stay.admission));
        self.omissions.note(LeftOut::NoProfile, homeless.into());
        self.omissions.note(LeftOut::NoBmi, stay.admission.bmi.is_none().into());
        self.omissions.note(LeftOut::NoSeries, stay.samples.is_empty().into());
        stay.left_out.iter().for_each(|(&why, &count)| self.omissions.note(why, count));
        let usual = self.rules.vitals.values().map(|vital| vital.usual()).collect_vec();
        stay.samples.iter().for_each(|it| self.doubts[it.vital].note(it.value, usual[it.vital]));
        self.stays += 1;
        (self.take)(stay);
    }

    fn skip(&mut self, file: &str) {
        self.omissions.note(LeftOut::NotARecord, 1);
        self.omissions.skipped =
            self.omissions.skipped.take().into_iter().chain([file.to_owned()]).min();
    }

    fn finish(mut self) -> Result<Omissions> {
        let stay = &self.rules.export.stay;
        if let (0, Some(file)) = (self.stays, &self.omissions.skipped) {
            bail!(
                "found no record: {file} lacks the header `Time,Parameter,Value`, and a column `{stay}`"
            );
        }
        for (vital, (doubt, (name, settings))) in
            self.doubts.iter_mut().zip(self.rules.vitals).enumerate()
        {
            doubt.note_implausible(
                self.omissions.counts.get(&LeftOut::Implausible { vital }).copied().unwrap_or(0),
            );
            doubt.check(name, &settings.unit)?;
        }
        if self.omissions.counts.get(&LeftOut::NoSeries).copied().unwrap_or(0) == self.stays {
            bail!("found no value of any vital; for a table, `export.sources` says where they are");
        }
        Ok(self.omissions)
    }
}

/// Passes each stay on once, in no fixed order.
fn read(
    records: &Records,
    rules: Rules,
    progress: &ProgressBar,
    take: impl FnMut(Stay) + Send,
) -> Result<Omissions> {
    let (doubts, quantities) =
        (vec![Doubt::default(); rules.vitals.len()], export::quantities(rules)?);
    let intake = Intake {
        rules,
        take,
        omissions: Omissions::default(),
        seen: HashSet::new(),
        stays: 0,
        doubts,
    };
    let shared = Mutex::new((intake, Export::default()));
    let lock = || shared.lock().expect("no thread panics while counting");
    records.visit(progress, || {
        let (mut parser, mut bytes, quantities) = (Parser::new(rules), Vec::new(), &quantities);
        move |name: &str, contents: &mut dyn Read| {
            bytes.clear();
            contents.take(HEAD).read_to_end(&mut bytes)?;
            if parser.is_record(&bytes) {
                text::read_limited(contents, &mut bytes)?;
                let stay = parser.parse(&bytes)?;
                let fingerprint = stay.fingerprint();
                lock().0.add(stay, fingerprint);
            } else {
                match Table::read(bytes.chain(contents), quantities, rules)? {
                    Some(table) => lock().1.add(table),
                    None => lock().0.skip(name),
                }
            }
            Ok(())
        }
    })?;
    let (mut intake, export) = shared.into_inner().expect("no thread panics while counting");
    export.into_stays(&quantities, rules).for_each(|stay| intake.add(stay, 0));
    intake.finish()
}

//! Puts stays together from sorted entries.

use anyhow::{Result, bail, ensure};
use foldhash::HashSet;

use super::{
    Export,
    entry::{Entry, Kind},
    files::{Catalogue, Doubtful, Reading},
    moment::{DAY, Form, Moment},
    quantity::OLDEST,
};
use crate::{
    core::{Admission, Time},
    records::{
        LeftOut, Listing, Sample, Stay,
        intake::{Intake, Sink},
        stay::bmi,
    },
    text,
};

/// A long stay is passed on in pieces of this many samples.
const PIECE: usize = 1 << 14;
/// Records hide the ages above 89 by moving the birth back, as by 300 years in MIMIC-III.
const HIDDEN_AGE: f64 = 90.0;

pub struct Assembly<'a, 'b, S> {
    export: &'b Export<'a>,
    files: &'b [Reading],
    intake: Intake<'a, S>,
    owner: Option<u64>,
    /// The first plausible entry of each kind that is no trait and no vital.
    facts: [Option<Entry>; Kind::Trait as usize],
    /// What is not yet passed on, and whether a piece has been.
    stay: Stay,
    is_begun: bool,
    /// The times of the stay's first vital and of its latest.
    span: Option<(Moment, Moment)>,
    /// For each vital, its latest entry.
    latest: Vec<Option<Entry>>,
    /// The values that the latest vital has at the latest time: in this file, and in earlier ones.
    ties: Vec<u64>,
    earlier_ties: HashSet<u64>,
}

impl<'a, 'b, S: Sink> Assembly<'a, 'b, S> {
    pub fn new(export: &'b Export<'a>, catalogue: &'b Catalogue, intake: Intake<'a, S>) -> Self {
        let (facts, stay, ties, earlier_ties) = Default::default();
        let (files, latest) = (&catalogue.files, vec![None; export.rules.vitals.len()]);
        let (owner, span, is_begun) = (None, None, false);
        Self {
            export,
            files,
            intake,
            owner,
            facts,
            stay,
            is_begun,
            span,
            latest,
            ties,
            earlier_ties,
        }
    }

    #[inline]
    pub fn add(&mut self, entry: &Entry) -> Result<()> {
        if self.owner != Some(entry.owner) {
            self.end_stay()?;
            self.owner = Some(entry.owner);
        }
        let body = self.export.rules.body;
        match entry.kind {
            Kind::Vital => return self.add_vital(entry),
            Kind::Height if !body.height_cm.contains(entry.value) => {}
            Kind::Weight if !body.weight_kg.contains(entry.value) => {}
            Kind::Trait => {
                let asked = &self.export.traits[usize::from(entry.number)];
                let value = || asked.values.get(entry.value as usize).cloned().unwrap_or_default();
                self.stay.admission.traits.entry(text::key(&asked.name)).or_insert_with(value);
            }
            kind => _ = self.facts[kind as usize].get_or_insert(*entry),
        }
        Ok(())
    }

    pub fn finish(mut self, undated: Listing) -> Result<Intake<'a, S>> {
        self.end_stay()?;
        self.intake.omissions.list(LeftOut::Undated).merge(undated);
        Ok(self.intake)
    }

    #[inline]
    fn add_vital(&mut self, entry: &Entry) -> Result<()> {
        let (vital, file) = (usize::from(entry.number), &self.files[entry.file as usize]);
        let (start, before) = self.span.unwrap_or((entry.moment, entry.moment));
        self.span = Some((start, entry.moment));
        if before.form == Form::Either || entry.moment.form == Form::Either {
            self.check_dates(before, entry)?;
        }
        let quantity = &self.export.quantities[vital];
        match self.latest[vital].replace(*entry) {
            Some(latest) if latest.moment.seconds == entry.moment.seconds => {
                if self.is_repeated(&latest, entry) {
                    let listing = self.intake.omissions.list(LeftOut::RepeatedValue);
                    listing.note(&file.name, entry.line.into(), || quantity.name.clone());
                    return Ok(());
                }
            }
            latest => {
                if let (Some(doubt), Some(latest)) = (file.going_back, latest)
                    && latest.file == entry.file
                    && latest.line > entry.line
                {
                    return self.refuse(doubt, &latest);
                }
                self.ties.clear();
                if !self.earlier_ties.is_empty() {
                    self.earlier_ties = HashSet::default();
                }
            }
        }
        if self.ties.len() < PIECE {
            self.ties.push(entry.value.to_bits());
        }
        if quantity.plausible.contains(entry.value) {
            let time = Time::from_secs_f64(entry.moment.seconds - start.seconds);
            self.stay.samples.push(Sample { time, vital, value: entry.value });
        } else {
            self.intake.omissions.note(LeftOut::unusable(vital, entry.value), 1);
        }
        if self.stay.samples.len() == PIECE { self.pass_on() } else { Ok(()) }
    }

    /// Whether it is a copy of a value of the same time: from another file, as where two exports
    /// overlap, or from a row like the one before it. A day is long enough for two equal rows.
    fn is_repeated(&mut self, latest: &Entry, entry: &Entry) -> bool {
        if latest.file != entry.file {
            self.earlier_ties.extend(self.ties.drain(..));
        }
        let is_alike =
            (latest.file, latest.row, latest.value) == (entry.file, entry.row, entry.value);
        self.earlier_ties.contains(&entry.value.to_bits())
            || is_alike && (self.files[entry.file as usize].is_exact || latest.line == entry.line)
    }

    #[cold]
    fn refuse(&self, doubt: Doubtful, later: &Entry) -> Result<()> {
        let place = self.place(later);
        match doubt {
            Doubtful::AnotherStay => {
                bail!("{place}: the time goes back, {}", self.export.ask_for_stay())
            }
            Doubtful::Midnight => bail!(
                "{place}: the clock goes back, which is ambiguous: it may have passed midnight. \
                 Name the date's column too in `export.time`, or set `export.time: []` if the rows \
                 are in order, or `export.elapsed: true` if these are hours since admission"
            ),
        }
    }

    /// Where both orders of day and month fit a table, they must give the same result.
    fn check_dates(&self, before: Moment, entry: &Entry) -> Result<()> {
        let by_day = entry.moment.seconds - before.seconds;
        let by_month = entry.moment.month_first().seconds - before.month_first().seconds;
        let agree =
            by_day == by_month || !self.export.rules.timed && by_day > 0.0 && by_month > 0.0;
        self.ensure_unambiguous(agree, entry)
    }

    fn ensure_unambiguous(&self, agree: bool, entry: &Entry) -> Result<()> {
        ensure!(
            agree,
            "{}: either the day or the month may come first; set `export.dates` to day-first or \
             month-first",
            self.place(entry)
        );
        Ok(())
    }

    fn place(&self, entry: &Entry) -> String {
        format!("{}: line {}", self.files[entry.file as usize].name, entry.line)
    }

    fn pass_on(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.is_begun, true) {
            self.intake.extend(&self.stay.samples);
        } else {
            self.admit()?;
            self.intake.add(&self.stay);
        }
        self.stay.samples.clear();
        Ok(())
    }

    fn admit(&mut self) -> Result<()> {
        let value = |kind: Kind| self.facts[kind as usize].map(|it| it.value);
        let admission = &mut self.stay.admission;
        (admission.age, admission.icu_type) = (value(Kind::Age), value(Kind::IcuType));
        admission.bmi = value(Kind::Height).zip(value(Kind::Weight)).map(|(cm, kg)| bmi(cm, kg));
        let birth = self.facts[Kind::Birth as usize].or(self.facts[Kind::BirthYear as usize]);
        let (Some(birth), Some((start, _)), None) = (birth, self.span, admission.age) else {
            return Ok(());
        };
        let lacks_century = birth.value == 1.0;
        admission.age = age(birth.moment, start, lacks_century);
        self.intake.omissions.note(LeftOut::NoAge, admission.age.is_none().into());
        let age = age(birth.moment.month_first(), start.month_first(), lacks_century);
        if age != admission.age {
            let (other, mut profiles) =
                (Admission { age, ..admission.clone() }, self.export.rules.profiles.values());
            let agree = profiles.all(|it| it.includes(admission) == it.includes(&other));
            self.ensure_unambiguous(agree, &birth)?;
        }
        Ok(())
    }

    fn end_stay(&mut self) -> Result<()> {
        if self.is_begun || !self.stay.samples.is_empty() {
            self.pass_on()?;
        } else if self.owner.is_some() {
            self.intake.omissions.note(LeftOut::NoVital, 1);
        }
        (self.facts, self.stay.admission, self.span, self.is_begun) = Default::default();
        self.latest.fill(None);
        Ok(())
    }
}

/// In whole years. None unless both have a date, and the birth comes first.
fn age(birth: Moment, at: Moment, lacks_century: bool) -> Option<f64> {
    let century = if lacks_century && birth.seconds > at.seconds { 36_525.0 * DAY } else { 0.0 };
    let birth = Moment { seconds: birth.seconds - century, ..birth };
    let years = f64::from(at.date().filter(|_| at.is_dated())?.years_since(birth.date()?)?);
    Some(if years > OLDEST { HIDDEN_AGE } else { years })
}

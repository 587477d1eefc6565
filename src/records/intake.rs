//! Takes stays in, and keeps count of what is left out.

use anyhow::{Result, bail, ensure};

use super::{LeftOut, Omissions, Rules, Sample, Stay, units::Doubt};
use crate::{spec::sa_bsn::Range, text};

/// How many an error lists.
const MOST_COLUMNS: usize = 50;

/// Where stays go. Each thread fills its own, and they are merged at the end.
pub trait Sink: Send {
    fn add(&mut self, stay: &Stay);
    /// Goes on with the latest stay, which may be too long to hold.
    fn extend(&mut self, samples: &[Sample]);
    fn merge(&mut self, other: Self);
}

impl Sink for Vec<Stay> {
    fn add(&mut self, stay: &Stay) {
        self.push(stay.clone());
    }

    fn extend(&mut self, samples: &[Sample]) {
        self.last_mut().into_iter().for_each(|it| it.samples.extend_from_slice(samples));
    }

    fn merge(&mut self, mut other: Self) {
        self.append(&mut other);
    }
}

pub struct Intake<'a, S> {
    rules: Rules<'a>,
    sink: S,
    pub omissions: Omissions,
    stays: u64,
    /// For each vital, with its usual values.
    doubts: Vec<(Doubt, Range)>,
}

impl<'a, S: Sink> Intake<'a, S> {
    pub fn new(rules: Rules<'a>, sink: S) -> Self {
        let doubts = rules.vitals.values().map(|it| (Doubt::default(), it.usual())).collect();
        Self { rules, sink, omissions: Omissions::default(), stays: 0, doubts }
    }

    pub fn add(&mut self, stay: &Stay) {
        let homeless = !self.rules.profiles.values().any(|it| it.includes(&stay.admission));
        self.omissions.note(LeftOut::NoProfile, homeless.into());
        self.omissions.note(LeftOut::NoBmi, stay.admission.bmi.is_none().into());
        self.omissions.note(LeftOut::NoSeries, stay.samples.is_empty().into());
        stay.left_out.iter().for_each(|(&why, &count)| self.omissions.note(why, count));
        self.stays += 1;
        self.weigh(&stay.samples);
        self.sink.add(stay);
    }

    pub fn extend(&mut self, samples: &[Sample]) {
        self.weigh(samples);
        self.sink.extend(samples);
    }

    fn weigh(&mut self, samples: &[Sample]) {
        for sample in samples {
            let (doubt, usual) = &mut self.doubts[sample.vital];
            doubt.note(sample.value, *usual);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.sink.merge(other.sink);
        self.omissions.merge_lists(other.omissions);
        self.stays += other.stays;
        self.doubts.iter_mut().zip(other.doubts).for_each(|(own, other)| own.0.merge(other.0));
    }

    /// Fails if there is nothing to learn from, or a unit seems wrong.
    pub fn finish(mut self) -> Result<(S, Omissions)> {
        let (omissions, mapping) = (&mut self.omissions, self.rules.export);
        if self.stays == 0
            && omissions.tables == 0
            && let Some(file) = omissions.list(LeftOut::NotARecord).first_file()
        {
            let stay = mapping.stay.as_ref().map(|it| format!("a column `{it}`, and "));
            bail!(
                "found no record: {file} lacks the header `Time,Parameter,Value`, {}the columns of \
                 a time and a vital; a --mapping says what they are called",
                stay.unwrap_or("and ".into())
            );
        }
        for (vital, ((doubt, _), (name, settings))) in
            self.doubts.iter_mut().zip(self.rules.vitals).enumerate()
        {
            doubt.note_implausible(omissions.list(LeftOut::Implausible { vital }).count);
            doubt.check(name, &settings.unit)?;
        }
        if omissions.list(LeftOut::NoSeries).count == self.stays {
            let timeless = omissions.list(LeftOut::NoTimeColumn).first().next();
            ensure!(
                timeless.is_none(),
                "{}; `export.time` names its column",
                timeless.unwrap_or_default()
            );
            let Some((file, columns)) = &omissions.columns else {
                bail!("found no value of any vital")
            };
            bail!(
                "found no value of any vital. {file} has the columns {}. In a --mapping, \
                 `export.sources` names the column of each vital, or what a long table calls it \
                 in the column `{}`, beside its value in `{}`",
                text::list(columns.iter().take(MOST_COLUMNS).map(|it| text::brief(it))),
                mapping.name.join("` or `"),
                mapping.value.join("` or `")
            );
        }
        Ok((self.sink, self.omissions))
    }
}

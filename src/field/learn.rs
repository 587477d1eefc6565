use std::{
    collections::{BTreeMap, HashSet},
    sync::Mutex,
};

use anyhow::{Result, bail, ensure};
use indicatif::ProgressBar;

use super::{Body, Counts, LeftOut, Model, Records, Stay, parse::Parser};
use crate::domain::{Profiles, Vitals};

/// How to read records, and how to group their stays.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub vitals: &'a Vitals,
    pub profiles: &'a Profiles,
    pub body: Body,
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
    let mut counts = Counts::new(rules.vitals, rules.profiles);
    let omissions = read(records, rules, progress, |stay| counts.add(&stay))?;
    for (vital, (name, settings)) in rules.vitals.iter().enumerate() {
        let implausible =
            omissions.counts.get(&LeftOut::Implausible { vital }).copied().unwrap_or(0);
        let all = implausible + counts.values(vital);
        ensure!(
            implausible <= 10 + counts.values(vital),
            "{implausible} of {all} values of {name} are implausible: are they in {}?",
            settings.unit,
        );
    }
    Ok((counts.model(), omissions))
}

/// Every stay, in an order that depends on nothing but the stays.
pub fn stays(records: &Records, rules: Rules) -> Result<Vec<Stay>> {
    let mut stays = Vec::new();
    read(records, rules, &ProgressBar::hidden(), |mut stay| {
        stay.samples.shrink_to_fit();
        stays.push(stay);
    })?;
    stays.sort_by_cached_key(Stay::fingerprint);
    Ok(stays)
}

/// Passes each stay on once, in no fixed order.
fn read(
    records: &Records,
    rules: Rules,
    progress: &ProgressBar,
    take: impl FnMut(Stay) + Send,
) -> Result<Omissions> {
    let shared = Mutex::new((take, Omissions::default(), HashSet::new(), false));
    records.visit(progress, || {
        let (mut parser, shared) = (Parser::new(rules.vitals, rules.body), &shared);
        move |name: &str, bytes: &[u8]| {
            let stay = parser.parse(bytes)?.map(|stay| (stay.fingerprint(), stay));
            let (take, omissions, seen, found) =
                &mut *shared.lock().expect("no thread panics while counting");
            match stay {
                None => {
                    omissions.note(LeftOut::NotARecord, 1);
                    omissions.skipped =
                        omissions.skipped.take().into_iter().chain([name.to_owned()]).min();
                }
                // As when a folder lies beside the archive that it came from.
                Some((fingerprint, stay)) if stay.id.is_some() && !seen.insert(fingerprint) => {
                    omissions.note(LeftOut::RepeatedStay, 1);
                }
                Some((_, stay)) => {
                    let homeless = !rules.profiles.values().any(|it| it.includes(&stay.admission));
                    omissions.note(LeftOut::NoProfile, homeless.into());
                    omissions.note(LeftOut::NoBmi, stay.admission.bmi.is_none().into());
                    omissions.note(LeftOut::NoSeries, stay.samples.is_empty().into());
                    stay.left_out.iter().for_each(|(&why, &count)| omissions.note(why, count));
                    *found = true;
                    take(stay);
                }
            }
            Ok(())
        }
    })?;
    match shared.into_inner().expect("no thread panics while counting") {
        (_, omissions, _, true) => Ok(omissions),
        (_, Omissions { skipped: Some(file), .. }, ..) => {
            bail!("found no record: {file} lacks the header `Time,Parameter,Value`")
        }
        _ => bail!("found no files to learn from"),
    }
}

//! Holds a BSN's answers against those that an earlier version gave to the same inputs.

mod lanes;
mod trace;

use std::{ops::Range, sync::Arc};

use itertools::Itertools;
use serde_json::Value;

use self::lanes::{Pair, Parting};
use self::trace::BedTrace;
pub use self::trace::Trace;
use super::checks::{Check, Evidence, EvidenceLog, Witness, Written};
use crate::{
    core::Time,
    spec::{Demand, Sending, Spec, spell},
    stimulus::patient::Row,
    text,
};

/// With the inputs settled for less of a session than this, too little can be compared.
const LEAST_COMPARED: f64 = 0.1;
/// An example is chosen from the first so many of each output and kind, since noisy BSNs have millions.
const MOST_EXAMPLES: usize = 1000;

type Starts = foldhash::HashSet<(Check, Time)>;

/// A session beside an earlier one.
pub struct Versions {
    pub spec: Arc<Spec>,
    pub earlier: Arc<Trace>,
    pub present: Trace,
    pub beds: Vec<String>,
    pub timing: Timing,
    /// If not, the readings are the BSN's own work, and may differ.
    pub has_own_sensors: bool,
}

/// How far apart in time two equal hubs may answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// Both are simulated, and so in step.
    Exact,
    /// By a period of the hub's timer, and this much more.
    Timer(Time),
    /// By this much, as the user says.
    Within(Time),
}

pub struct Difference {
    pub check: Check,
    pub span: Range<Time>,
    pub sentence: String,
    /// The least makes the best example: an answer that lasts to the end of its scene, few vitals
    /// that are not normal, the first output, and round values.
    size: (bool, usize, usize, usize),
    /// A script that expects the earlier answer, if its scene alone is sure to give that.
    rows: Vec<Row>,
}

impl Versions {
    /// Notes the differences. Returns why the two cannot be compared, if so.
    pub fn conclude(&self, end: Time, log: &mut EvidenceLog) -> Option<String> {
        let note = |(difference, episodes): (Difference, u64)| {
            let Difference { check, span, sentence, rows, .. } = difference;
            let witnesses = vec![Witness { rows, ..log.witness(span.end) }];
            let evidence = Evidence::at(span.start, sentence);
            log.evidence.insert(
                check.into(),
                Evidence { count: episodes, episodes, witnesses, ..evidence },
            );
        };
        self.smallest(end).map(|it| it.into_iter().for_each(note)).err()
    }

    /// The smallest difference of each kind, with how many there are.
    pub fn smallest(&self, end: Time) -> Result<Vec<(Difference, u64)>, String> {
        let (differences, starts) = self.differences(end)?;
        let (kinds, episodes) = (
            differences.into_iter().into_group_map_by(|it| it.check),
            starts.into_iter().counts_by(|(check, _)| check),
        );
        let smallest = kinds.into_iter().filter_map(|(check, all)| {
            let size = |it: &Difference| (it.size, it.span.start);
            Some((all.into_iter().min_by_key(size)?, episodes[&check] as u64))
        });
        Ok(smallest.sorted_by_key(|(it, _)| it.check).collect())
    }

    /// The candidates for an example, and when each difference of each kind begins.
    fn differences(&self, end: Time) -> Result<(Vec<Difference>, Starts), String> {
        if self.earlier.is_full() || self.present.is_full() {
            let most = text::count(Trace::MOST as u64);
            return Err(format!("a session with over {most} messages is too long to compare"));
        }
        let (end, mut differences) = (end.min(self.earlier.end), Vec::new());
        let (mut least_compared, mut starts) = (end, Starts::default());
        for (bed, (old, new)) in self.earlier.beds.iter().zip(&self.present.beds).enumerate() {
            let changes = self.changes([old, new], end)?;
            for (position, (name, lane)) in new.lanes.iter().enumerate() {
                let Some(earlier) = old.lanes.get(name) else {
                    return Err(format!("the earlier session has no output {name}"));
                };
                let pair = self.pair([earlier, lane], name, old, end);
                let (partings, compared) = pair.partings(&changes);
                if position == 0 || !self.spec.is_sa_bsn() {
                    least_compared = least_compared.min(compared);
                }
                let prefix = self.beds.get(bed).filter(|_| self.beds.len() > 1);
                let prefix = prefix.map(|it| format!("in {it}, ")).unwrap_or_default();
                starts.extend(partings.iter().map(|it| (it.check(), it.span.start)));
                let kinds = partings.into_iter().into_group_map_by(Parting::check).into_values();
                let parted = kinds.flat_map(|all| all.into_iter().take(MOST_EXAMPLES));
                let parted = parted.map(|it| self.tell(it, name, new, position));
                let paced = pair.other_pace().map(|(span, [old, new])| Difference {
                    check: Check::Pace,
                    sentence: format!(
                        "from {} to {} the {name} was sent {}, and earlier {old}",
                        span.start,
                        span.end.whole_seconds(),
                        text::counted(new as u64, "time")
                    ),
                    span,
                    size: (false, 0, position, 0),
                    rows: Vec::new(),
                });
                starts.extend(paced.iter().map(|it| (it.check, it.span.start)));
                let told =
                    |it: Difference| Difference { sentence: prefix.clone() + &it.sentence, ..it };
                differences.extend(parted.chain(paced).map(told));
            }
        }
        let is_silent = |bed: &BedTrace| bed.lanes.values().all(|it| it.messages.is_empty());
        if differences.is_empty() && self.earlier.beds.iter().any(is_silent) {
            return Err("neither version gave an answer".into());
        }
        if differences.is_empty() && least_compared.secs() <= LEAST_COMPARED * end.secs() {
            return Err("the inputs seldom stood still for long enough to compare the answers; \
                        record the earlier version with --suite quick"
                .into());
        }
        Ok((differences, starts))
    }

    /// When an input of either version changed.
    fn changes(&self, beds: [&BedTrace; 2], end: Time) -> Result<Vec<Time>, String> {
        let inputs = self.spec.vitals.keys().zip(beds[0].inputs.iter().zip(&beds[1].inputs));
        for (name, (old, new)) in inputs.filter(|_| self.has_own_sensors) {
            let [old, new] = [old, new].map(|steps| {
                let sent = steps.0.iter().filter(|it| it.0 < end).filter_map(|it| it.1);
                sent.map(|bits| (f64::from_bits(bits) as f32).to_bits()).dedup().collect_vec()
            });
            if old.iter().zip(&new).any(|(old, new)| old != new)
                || old.len().abs_diff(new.len()) > 1
            {
                return Err(format!(
                    "the readings of {name} are not those of the earlier session; record that anew"
                ));
            }
        }
        let steps = beds.into_iter().flat_map(|bed| &bed.inputs);
        let rerated = beds.into_iter().flat_map(|bed| bed.rerated.iter().copied());
        Ok(steps.flat_map(|it| it.times()).chain(rerated).sorted().dedup().collect())
    }

    fn pair<'a>(
        &self,
        lanes: [&'a trace::Lane; 2],
        name: &str,
        old: &BedTrace,
        end: Time,
    ) -> Pair<'a> {
        let output = self.spec.outputs.get_index_of(name);
        let own = self.spec.requirements.values();
        let own = own.filter(|it| output.is_some_and(|output| it.outputs.contains(&output)));
        let is_prompt =
            own.clone().any(|it| matches!(it.demand, Demand::Sent(Sending::ForEachMessage)));
        // The fields of the SA-BSN's message come with its status.
        let timed = if lanes[0].messages.is_empty() { &old.lanes[0] } else { lanes[0] };
        let slack = match self.timing {
            Timing::Exact => Time::ZERO,
            Timing::Within(slack) => slack,
            Timing::Timer(margin) if is_prompt => margin,
            Timing::Timer(margin) => timed.period().unwrap_or(self.spec.period()) + margin,
        };
        let tolerance = own.filter_map(|it| Some(it.bounds()?.tolerance)).reduce(f64::min);
        Pair { lanes, slack, tolerance: tolerance.unwrap_or(0.0), end }
    }

    fn tell(&self, parting: Parting, name: &str, bed: &BedTrace, position: usize) -> Difference {
        let check = parting.check();
        let Parting { span, scene, answers: [old, new], slower } = parting;
        let row = self.row(bed, span.start);
        let faults = bed.faults.at(span.start).map_or(&[][..], |it| &it.1);
        let inputs = row.values.iter().map(|(name, &it)| self.spec.vitals[name].describe(name, it));
        let inputs = (inputs.chain(row.silent.iter().map(|name| format!("no {name}"))))
            .chain(row.nan.iter().map(|name| format!("{name} NaN")))
            .chain(faults.iter().filter_map(|(of, fault)| {
                let sensor = of.sensor_name(&self.spec.vitals);
                let whose = sensor.map_or("the hub", String::as_str);
                let is_told = sensor.is_some_and(|it| row.silent.contains(it));
                (!is_told).then(|| format!("the fault `{fault}` of {whose}"))
            }))
            .collect_vec();
        let digits = row.values.values().map(|it| it.to_string().len()).sum();
        let size = (span.end < scene.end, inputs.len(), position, digits);
        let inputs = if inputs.is_empty() { "a normal patient".into() } else { text::list(inputs) };

        let sentence = match slower {
            Some((side, delay)) => {
                let seconds = delay.secs();
                let digits = if seconds < 0.01 { 6 } else { 2 };
                let (answer, when) = if side == 1 { (&old, "later") } else { (&new, "sooner") };
                let answer = describe(answer);
                format!(
                    "with {inputs}, the {name} became {answer} {seconds:.digits$} s {when} than earlier"
                )
            }
            None => {
                let [old, new] = distinct([&old, &new]);
                format!("{inputs} gave the {name} {new}, and earlier {old}")
            }
        };
        let rows = match self.spec.outputs.contains_key(name)
            && check == Check::Changed
            && faults.is_empty()
        {
            true => self.script(bed, &span, &scene, (name, old)),
            false => Vec::new(),
        };
        Difference { check, span, sentence, size, rows }
    }

    /// The inputs at a time.
    fn row(&self, bed: &BedTrace, time: Time) -> Row {
        let mut row = Row::default();
        for ((name, sensor), steps) in self.spec.vitals.iter().zip(&bed.inputs) {
            match steps.at(time).and_then(|it| it.1).map(f64::from_bits) {
                None if sensor.enabled => row.silent.push(name.clone()),
                Some(value) if value.is_nan() => row.nan.push(name.clone()),
                Some(value) if value as f32 != sensor.normal as f32 => {
                    row.values.insert(name.clone(), Written::of(value).value());
                }
                _ => {}
            }
        }
        row
    }

    /// The scene until the answers part, and then with the earlier answer expected.
    fn script(
        &self,
        bed: &BedTrace,
        span: &Range<Time>,
        scene: &Range<Time>,
        (output, answer): (&str, Value),
    ) -> Vec<Row> {
        let (spec, row) = (&self.spec, self.row(bed, span.start));
        let hold = spec.settling() + spec.period();
        // Nobody can ask the earlier version what it would answer if the scene lasted longer.
        let has_no_timers =
            !spec.requirements.is_empty() && spec.settling() == spec.deadline() + spec.period() * 2;
        let is_whole = row.silent.is_empty() && row.nan.is_empty();
        let is_sure = span.end == scene.end && has_no_timers || span.end - span.start >= hold;
        if !is_sure || !is_whole || !self.has_own_sensors || answer.is_null() {
            return Vec::new();
        }
        let lead = Row { hold: (span.start - scene.start).whole_seconds(), ..row.clone() };
        let expecting = Row { hold, expect: [(output.into(), answer)].into(), ..row };
        [lead, expecting].into_iter().filter(|it| it.hold > Time::ZERO).collect()
    }
}

fn describe(answer: &Value) -> String {
    match answer {
        Value::Null => "nothing".into(),
        Value::String(name) => text::brief(name).into(),
        other => other.as_f64().map_or(other.to_string(), spell),
    }
}

/// With as many digits as it takes to tell them apart.
fn distinct(answers: [&Value; 2]) -> [String; 2] {
    let [one, other] = answers.map(describe);
    if one == other { answers.map(Value::to_string) } else { [one, other] }
}

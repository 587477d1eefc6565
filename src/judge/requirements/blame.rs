//! Puts a broken requirement into the user's own words, and names the vital behind it.

use itertools::Itertools;

use super::{
    bed::{Facts, Standing},
    scene::Scene,
};
use crate::{
    core::{SensorSet, Time},
    judge::checks::{Cause, Check, EvidenceLog, Example, Occurrence, Side, Witness},
    spec::{Memory, Recent, Variables},
    text,
};

/// One episode in which a requirement is broken.
pub struct Breach {
    cause: Cause,
    vitals: SensorSet,
    witness: Witness,
    pub sentence: String,
    scene: Option<Scene>,
    /// If a deadline passing began the episode: the answer that was required, and the vitals then.
    pub overdue: Option<([f64; 2], Vec<u64>)>,
    /// False if it goes on from an earlier one, which a moment of doubt cut short.
    pub is_new: bool,
    /// As the census has its beginning.
    pub occurrence: Occurrence,
}

impl Breach {
    pub fn new(
        time: Time,
        check: Check,
        requirement: usize,
        sentence: String,
        facts: &Facts,
        log: &EvidenceLog,
    ) -> Self {
        // The SA-BSN's requirements are named after its checks, and their findings are those checks'.
        let is_named = !facts.spec.is_sa_bsn() || facts.spec.is_expectation(requirement);
        let cause = Cause { check, requirement: is_named.then_some(requirement), vital: None };
        Self {
            cause,
            occurrence: Occurrence::of(cause, None, time),
            vitals: SensorSet::EMPTY,
            witness: log.witness(time),
            sentence: facts
                .name
                .iter()
                .map(|bed| format!("in {bed}, "))
                .chain([sentence])
                .collect(),
            scene: facts.history.scene(time),
            overdue: None,
            is_new: true,
        }
    }

    pub fn blame(&mut self, vital: usize) {
        if self.cause.requirement.is_some() {
            (self.cause.vital, self.vitals) = (Some(vital), SensorSet::only(vital));
        }
    }

    /// The right answer has come after all, with no change of the inputs.
    pub fn came_late(&mut self, now: Time, within: Time) {
        let late = now - self.witness.time + Time::from_nanos(1);
        self.sentence += &format!("; it came {:.1} s after its deadline of {within}", late.secs());
        if self.cause.check == Check::Wrong {
            (self.cause.check, self.cause.vital) = (Check::Overdue, None);
        }
    }

    /// As the example of a scene.
    pub fn example(&self) -> Example {
        let rows = self.scene.clone().map(Scene::rows).unwrap_or_default();
        let witness = Witness { rows, ..self.witness.clone() };
        Example { cause: self.cause, sentence: self.sentence.clone(), witness }
    }

    pub fn file(self, end: Time, log: &mut EvidenceLog) {
        let lasts = match self.cause.check {
            // It has lasted for as long as its inputs, and would have gone on.
            Check::Wrong => Time::NEVER,
            Check::Unasked => Time::ZERO,
            _ => end - self.witness.time,
        };
        log.count(Occurrence { lasts, ..self.occurrence }, |_| self.example());
        let Self { cause, vitals, witness, sentence, scene, is_new, .. } = self;
        if let Some(witness) = log.episode(witness, cause, vitals, is_new, sentence) {
            witness.rows = scene.map(Scene::rows).unwrap_or_default();
        }
    }
}

/// An answer that is wrong now, as the census counts it.
pub fn occurrence(
    began: Occurrence,
    (now, within): (Time, Time),
    (required, code): ([f64; 2], f64),
    facts: &Facts,
    view: &Recent,
    log: &EvidenceLog,
) -> Occurrence {
    let mut it = Occurrence { since: Some(now), ..began };
    (it.place.vital, it.off_by) = (None, 0.0);
    if it.place.check == Check::Wrong {
        let (side, off_by) = match required {
            _ if !code.is_finite() => (Side::Invalid, 0.0),
            [least, _] if code < least => (Side::TooLow, least - code),
            [_, most] => (Side::TooHigh, code - most),
        };
        (it.place.side, it.off_by) = (Some(side), off_by.max(0.0));
    }
    match &log.census {
        Some(census) if !facts.spec.is_sa_bsn() => {
            let values = (0..facts.spec.vitals.len()).map(|vital| (vital, view.value(vital)));
            let changed = facts.history.changed;
            census.among(values, Some(changed).filter(|&it| now >= it + within), it)
        }
        _ => log.among_values(within, it),
    }
}

/// The sentence, and the one vital to blame if there is one. `blamed` have been so before.
pub fn wrong_answer(
    now: Time,
    position: usize,
    required: [f64; 2],
    blamed: Variables,
    facts: &Facts,
    view: &Recent,
) -> (String, Option<usize>) {
    let (spec, requirement) = (&facts.spec, &facts.spec.requirements[position]);
    let (name, output) =
        (&spec.outputs.keys()[requirement.outputs[0]], &spec.outputs[requirement.outputs[0]]);
    let required = output.describe_range(required);
    let Standing::Given(answer, code) = &facts.standing[requirement.outputs[0]] else {
        let inputs = circumstances(requirement.variables(), facts, view);
        return (format!("no {name} came, and {required} is required{inputs}"), None);
    };
    let (culprit, named) = suspects(position, *code, blamed, facts, view);
    let is_timed = requirement.variables() >> (spec.vitals.len() + spec.parameters.len()) != 0
        && !spec.is_expectation(position);
    let needed = spec.closure(requirement.variables());
    let inputs = named.iter().map(|&vital| {
        let describe = |value| spec.vitals[vital].describe(&spec.vitals.keys()[vital], value);
        let input = describe(view.value(vital));
        let past = spec.remembered().filter_map(|(variable, memory)| match *memory {
            Memory::Ago { vital: of, time } if of == vital && needed >> variable & 1 == 1 => {
                Some(format!(" ({} {time} before)", describe(view.latest[variable])))
            }
            _ => None,
        });
        if is_timed {
            let [own, alike] =
                [view.unchanged_since(vital), view.since(vital)].map(|it| (now - it).secs());
            let band =
                if alike > own { format!(" ({alike:.1} s in its band)") } else { String::new() };
            format!("{input} for {own:.1} s{band}{}", past.format(""))
        } else {
            input
        }
    });
    let inputs = Some(text::list(inputs))
        .filter(|it| !it.is_empty())
        .unwrap_or("a patient with every risk low".into());
    let sentence =
        format!("{inputs} gave the {name} {}, and {required} is required", output.describe(answer));
    (sentence, culprit)
}

/// The one vital to blame, if there is one, and those that a reader has to know.
fn suspects(
    position: usize,
    code: f64,
    blamed: Variables,
    facts: &Facts,
    view: &Recent,
) -> (Option<usize>, Vec<usize>) {
    let (spec, requirement) = (&facts.spec, &facts.spec.requirements[position]);
    let all = spec.vitals_behind(position).collect_vec();
    let is_odd = |&vital: &usize| {
        let (sensor, value) = (&spec.vitals[vital], view.value(vital));
        if spec.is_sa_bsn() {
            !value.is_nan() && sensor.zone_of(value) != sensor.zone_of(sensor.normal)
        } else {
            value != sensor.normal
        }
    };
    let odd = all.iter().copied().filter(is_odd).collect_vec();
    let explains = |vital: usize, value: f64| {
        let mut values = view.latest.clone();
        values[vital] = value;
        requirement
            .demands(&values)
            .zip(requirement.bounds())
            .is_some_and(|(ends, it)| it.admit(ends, code))
    };
    let is_one_step_off = |&&vital: &&usize| {
        let (value, step) = (view.value(vital), spec.vitals[vital].step);
        explains(vital, value - step) || explains(vital, value + step)
    };
    let last_changed =
        |among: &[usize]| among.iter().copied().max_by_key(|&vital| view.since(vital));
    let has_timers = requirement.variables() >> (spec.vitals.len() + spec.parameters.len()) != 0;
    let (culprit, alone) = match odd[..] {
        [only] => (Some(only), true),
        [] if spec.is_sa_bsn() => (None, false),
        // The first readings are no change.
        [] => (last_changed(&all).filter(|&it| view.since(it) > spec.period()), true),
        _ if has_timers && !spec.is_expectation(position) && !spec.is_sa_bsn() => {
            (last_changed(&odd), false)
        }
        _ => {
            let known = odd.iter().find(|&&vital| blamed >> vital & 1 == 1);
            (known.or(odd.iter().filter(is_one_step_off).exactly_one().ok()).copied(), false)
        }
    };
    (
        culprit,
        match culprit {
            Some(only) if alone => vec![only],
            _ if odd.is_empty() && !spec.is_sa_bsn() => all,
            _ => odd,
        },
    )
}

/// Such as ", with pulse 90 bpm, no spo2".
pub fn circumstances(variables: Variables, facts: &Facts, view: &Recent) -> String {
    let spec = &facts.spec;
    let odd = spec.vitals_of(variables).filter(|&it| view.value(it) != spec.vitals[it].normal);
    let odd =
        text::list(odd.map(|it| spec.vitals[it].describe(&spec.vitals.keys()[it], view.value(it))));
    if odd.is_empty() { odd } else { format!(", with {odd}") }
}

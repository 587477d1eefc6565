//! Checks the hub's outcomes against each other, and against the inputs that they show.

use super::{Check, EvidenceLog, Tolerances, log::STEADY};
use crate::{
    core::{Input, InputSource, Outcome, SensorSet, Time},
    spec::sa_bsn::{Label, Labels, Level, Ranges},
    text,
};

#[derive(Clone, Default)]
struct Seen {
    inputs: Vec<Input>,
    status: f64,
}

pub struct HubWatch {
    vitals: Vec<(String, Ranges)>,
    previous: Seen,
    unchanged_since: Time,
    /// The latest outcome that was known to fit its inputs, since the BSN last changed.
    steady: Option<Seen>,
}

impl HubWatch {
    pub fn new(vitals: Vec<(String, Ranges)>) -> Self {
        Self { vitals, previous: Seen::default(), unchanged_since: Time::ZERO, steady: None }
    }

    /// The BSN has changed, and what it said before is no longer comparable.
    pub fn forget(&mut self) {
        (self.steady, self.previous.status) = (None, f64::NAN);
    }

    /// What one outcome says of itself.
    #[inline]
    pub fn check_alone(&self, outcome: &Outcome, sensors: SensorSet, log: &mut EvidenceLog) {
        let Outcome { status, level, .. } = *outcome;
        // A log prints six decimals, and may print no status at all.
        let fits = level == Level::of(status)
            || status.is_nan()
            || [-1e-6, 1e-6].iter().any(|it| level == Level::of(status + it));
        // The judge sees to a level off the scale.
        if !fits && level.is_some() {
            log.flag(Check::Level, SensorSet::EMPTY, || {
                format!("the status {status:.1} is {}", Level::name(level))
            });
        }
        if outcome.source == InputSource::LastReadings {
            return;
        }
        let inputs =
            || sensors.iter().map(|sensor| (&self.vitals[sensor], sensor, outcome.fused[sensor]));
        if let Some(((name, _), sensor, fused)) =
            inputs().find(|(_, sensor, it)| (it.risk - outcome.shown[*sensor].risk).abs() > 0.0)
        {
            let shown = outcome.shown[sensor].risk;
            log.flag(Check::Consistency, SensorSet::EMPTY, || {
                format!("it shows the risk {shown:.1} of {name}, and fused {:.1}", fused.risk)
            });
        }
    }

    /// Whether each value has its own risk. `trusted` are the sensors whose risks are right.
    #[inline]
    pub fn check_pairs(&self, outcome: &Outcome, trusted: SensorSet, log: &mut EvidenceLog) {
        for sensor in trusted.iter() {
            let ((name, ranges), Input { value, risk, .. }) =
                (&self.vitals[sensor], outcome.fused[sensor]);
            let seen = self
                .previous
                .inputs
                .get(sensor)
                .is_some_and(|it| it.value == value && it.risk == risk);
            // A message of the hub's may leave a value at 0 or -1 that it does not know.
            if !seen
                && value > 0.0
                && Label::of(risk).is_some_and(|label| !ranges.allows(value, label))
            {
                log.flag(Check::Pairing, SensorSet::only(sensor), || {
                    format!("{name} {value:.2} stands with the risk {risk:.1}")
                });
            }
        }
    }

    /// `on` is none while the BSN may be changing which sensors it fuses, or how.
    #[inline]
    pub fn check_among_others(
        &mut self,
        outcome: &Outcome,
        on: Option<SensorSet>,
        tolerances: &Tolerances,
        log: &mut EvidenceLog,
    ) {
        let (inputs, status) = (&outcome.fused, outcome.status);
        let same = inputs.len() == self.previous.inputs.len()
            && inputs.iter().zip(&self.previous.inputs).all(|(a, b)| a.risk == b.risk);
        let before = std::mem::replace(&mut self.previous.status, status);
        self.previous.inputs.clone_from(inputs);
        self.unchanged_since = if same { self.unchanged_since } else { log.now };
        let Some(on) = on else {
            self.steady = None;
            return;
        };
        if same
            && outcome.source != InputSource::LastReadings
            && (status - before).abs() > tolerances.status
        {
            log.flag(Check::Consistency, SensorSet::EMPTY, || {
                format!("the same inputs give {before:.1}, then {status:.1}")
            });
        }
        if outcome.source == InputSource::HubLog || log.now - self.unchanged_since >= STEADY {
            self.check_order(inputs, status, on, tolerances, log);
        }
    }

    #[inline]
    fn check_order(
        &mut self,
        inputs: &[Input],
        status: f64,
        on: SensorSet,
        tolerances: &Tolerances,
        log: &mut EvidenceLog,
    ) {
        let spell = |inputs: &[Input]| {
            text::list(on.iter().map(|sensor| format!("{:.0}", inputs[sensor].risk)))
        };
        let below_all = || on.iter().all(|sensor| status < inputs[sensor].risk - tolerances.status);
        if on.len() > 1 && below_all() && (Labels::of(inputs).high & on) == on {
            let least = on.iter().map(|sensor| inputs[sensor].risk).fold(f64::MAX, f64::min);
            log.flag_status(Check::Dilution, SensorSet::EMPTY, least - status, || {
                format!("the risks {} give {status:.1}", spell(inputs))
            });
        }
        let steady = self.steady.get_or_insert_with(|| Seen { inputs: inputs.into(), status });
        if (status - steady.status).abs() > tolerances.status {
            let mut pair = [(&steady.inputs[..], steady.status), (inputs, status)];
            pair.sort_by(|a, b| b.1.total_cmp(&a.1));
            let [(milder, higher), (sicker, lower)] = pair;
            if milder
                .iter()
                .zip(sicker)
                .all(|(milder, sicker)| milder.risk >= 0.0 && sicker.risk >= milder.risk)
            {
                let example = || {
                    format!(
                        "the risks {} give {higher:.1}, and {} only {lower:.1}",
                        spell(milder),
                        spell(sicker)
                    )
                };
                if let Some(witness) = log.flag(Check::Order, SensorSet::EMPTY, example) {
                    witness.values =
                        [milder, sicker].map(|inputs| inputs.iter().map(|it| it.value).collect());
                }
            }
        }
        steady.status = status;
        steady.inputs.copy_from_slice(inputs);
    }
}

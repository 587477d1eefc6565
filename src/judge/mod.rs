//! Decides which of the hub's outcomes are test cases and whether each passes, and checks the rest.

pub mod checks;
pub mod corridor;
mod disturbance;
mod lagging;
pub mod learned;
pub mod requirements;
mod strategy;
mod tally;
pub mod versions;
mod watchdog;

use std::collections::VecDeque;

use serde::Deserialize;

use self::{
    checks::{Check, EvidenceLog, Need, StageJudge, Translator},
    corridor::LoopJudge,
    disturbance::Disturbance,
    lagging::Lagging,
    learned::{Appraisal, Predictor},
    requirements::{Alarms, Requirements},
    strategy::Windows,
    versions::Versions,
};
pub use self::{
    tally::{Count, Rate, Tally},
    watchdog::{Silence, Watchdog},
};
use crate::{
    core::{
        Component, Fault, InputSource, Observation, Observer, OnUnknown, OracleKind, Outcome,
        SensorSet, Setup, Time,
    },
    spec::sa_bsn::{Labels, Level, Oracles, Rubric, Situation, Vitals},
    text,
};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub oracle: OracleKind,
    pub periodic: bool,
    pub window: Time,
    pub pause: Time,
    pub unknown: OnUnknown,
    pub tolerance: usize,
    pub silence: Time,
    pub thorough: bool,
    pub patience: Time,
}

impl Settings {
    /// The test before any adaptation.
    pub fn setup(&self) -> Setup {
        Setup {
            excluded: SensorSet::EMPTY,
            unknown: self.unknown,
            oracle: self.oracle,
            weight: 1.0,
            periodic: self.periodic,
            on_demand: false,
            always: false,
            steered: false,
        }
    }
}

/// One judged outcome.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Case {
    pub time: Time,
    pub status: f64,
    /// Whether it lies in a window of the periodic strategy, and so needed no demand.
    pub periodic: bool,
    pub situation: Situation,
}

/// The best source of the vitals' values that a session has shown.
#[derive(PartialEq)]
enum ValueSource {
    Patient,
    Sensors,
    Hub,
}

pub struct Judge {
    rubric: Rubric,
    names: Vec<String>,
    windows: Windows,
    /// Earlier setups, each with the time until which a hub may still act on it.
    settling: VecDeque<(Time, Setup)>,
    settle: Time,
    /// None where a hub answers in no time.
    lagging: Option<Lagging>,
    previous: Option<Situation>,
    /// While the tester delays the hub's outcomes, they answer an earlier test and are no cases.
    delays: Disturbance,
    values_from: ValueSource,
    /// None only where the SA-BSN's cases are all that is judged.
    pub requirements: Option<Box<Requirements>>,
    /// Given with the SA-BSN's requirements.
    translator: Option<Box<Translator>>,
    /// Whether the cases of a spec are kept for someone to take.
    pub keeps_cases: bool,
    pub stage_judge: Option<Box<StageJudge>>,
    pub loop_judge: Option<Box<LoopJudge>>,
    pub predictor: Option<Box<Predictor>>,
    pub versions: Option<Box<Versions>>,
    /// Why the session could not be held against the earlier one.
    pub incomparable: Option<String>,
    /// Whether a single session stands for all seeds.
    pub is_ensemble: bool,
    pub ran_one_way: bool,
    pub log: EvidenceLog,
    pub tally: Tally,
    pub watchdog: Watchdog,
}

impl Judge {
    /// A live hub learns of a change a little before or after the tester. For `settle` after an
    /// adaptation, an outcome that fits the test as it was also passes.
    pub fn new(
        settings: &Settings,
        oracles: &Oracles,
        vitals: &Vitals,
        settle: Time,
        stage_judge: Option<StageJudge>,
    ) -> Self {
        Self {
            rubric: Rubric::new(settings.setup(), settings.tolerance, oracles, vitals),
            names: vitals.keys().cloned().collect(),
            windows: Windows::new(settings.window, settings.pause),
            settling: VecDeque::new(),
            settle,
            lagging: (settle > Time::ZERO).then(|| Lagging::new(vitals.len(), settle)),
            previous: None,
            delays: Disturbance::default(),
            values_from: ValueSource::Hub,
            requirements: None,
            translator: None,
            keeps_cases: false,
            stage_judge: stage_judge.map(Box::new),
            loop_judge: None,
            predictor: None,
            versions: None,
            incomparable: None,
            is_ensemble: false,
            ran_one_way: false,
            log: EvidenceLog::new(vitals.len()),
            tally: Tally::default(),
            watchdog: Watchdog::new(settings.patience),
        }
    }

    pub fn require(&mut self, mut requirements: Requirements, translator: Option<Translator>) {
        translator.iter().for_each(|it| it.begin(&mut requirements, Time::ZERO, &mut self.log));
        (self.requirements, self.translator) =
            (Some(requirements.into()), translator.map(Box::new));
    }

    /// None if no alarm was judged.
    pub fn alarms(&self) -> Option<Alarms> {
        let is_seen = self.translator.is_none() || self.has(Need::Readings);
        let unwatched_seconds = self.stage_judge.as_ref().map_or(0.0, |it| it.unwatched_seconds);
        Some(Alarms {
            unwatched_seconds,
            ..self.requirements.as_ref().filter(|_| is_seen)?.alarms()?
        })
    }

    /// Counts on from a judge of an earlier session.
    pub fn succeed(&mut self, earlier: Self, start: Time) {
        (self.tally, self.log.evidence) = (earlier.tally, earlier.log.evidence);
        self.log.census = earlier.log.census;
        self.watchdog.remember(&earlier.watchdog);
        self.keeps_cases = earlier.keeps_cases;
        if let (Some(own), Some(earlier)) = (&mut self.requirements, &earlier.requirements) {
            own.succeed(earlier, start);
        }
        if let (Some(own), Some(earlier)) = (&mut self.predictor, earlier.predictor) {
            own.appraisal = earlier.appraisal;
        }
    }

    pub fn appraisal(&self) -> Option<&Appraisal> {
        self.predictor.as_ref()?.appraisal.as_ref()
    }

    /// Whether the session has shown what a check needs.
    pub fn has(&self, need: Need) -> bool {
        match &self.stage_judge {
            _ if need == Need::Cases => self.tally.source.is_some(),
            _ if need == Need::Prediction => {
                self.appraisal().is_some_and(|it| it.verdict.is_some())
            }
            _ if need == Need::EarlierVersion => self.versions.is_some(),
            _ if need == Need::OneWayTests => self.ran_one_way,
            _ if matches!(need, Need::LoopMessages | Need::Models) => {
                self.loop_judge.as_ref().is_some_and(|it| it.has(need))
            }
            Some(stage_judge) => stage_judge.has(need),
            None => self.tally.outcomes > 0,
        }
    }

    #[inline(always)]
    pub fn judge(&mut self, now: Time, observation: &Observation) -> Option<Case> {
        self.log.now = now;
        self.log.census.iter_mut().for_each(|it| it.observe(now, observation));
        self.versions.iter_mut().for_each(|it| it.present.observe(now, observation));
        match (&mut self.requirements, &mut self.translator) {
            (Some(requirements), Some(translator)) => {
                translator.observe(now, observation, requirements, &mut self.log)
            }
            (Some(_), None) => {
                self.judge_by_spec(now, observation);
                self.predictor.iter_mut().for_each(|it| it.observe(now, observation));
                return None;
            }
            _ => {}
        }
        self.watchdog.observe(now, observation);
        self.lagging.iter_mut().for_each(|it| it.observe(now, observation));
        let mut case = None;
        match *observation {
            Observation::Truth { sensor, value } => {
                self.log.note_value(sensor, value);
                self.values_from = ValueSource::Patient;
            }
            Observation::Reading { sensor, input } if self.values_from != ValueSource::Patient => {
                self.log.note_value(sensor, input.value);
                self.values_from = ValueSource::Sensors;
            }
            Observation::Profile(profile) => self.log.profile = Some(profile),
            Observation::Fault { component, fault, active } => {
                self.log.note_fault(component, fault, active);
                if let (Component::Hub, Fault::Delay(_)) = (component, fault) {
                    self.delays.follow(now, fault, active);
                }
            }
            Observation::Adaptation(ref adaptation) => {
                self.settling.push_back((now + self.settle, self.rubric.setup));
                while self.settling.pop_front_if(|(until, _)| *until <= now).is_some() {}
                self.rubric.setup = self.rubric.setup.with(adaptation.change);
                self.tally.adaptations[adaptation.change.object() as usize] += 1;
            }
            Observation::Outcome(ref outcome) => case = self.conclude(now, outcome),
            _ => {}
        }
        if let Some(stage_judge) = &mut self.stage_judge {
            stage_judge.observe(observation, &mut self.log);
        }
        if let Some(loop_judge) = &mut self.loop_judge {
            loop_judge.observe(observation, self.rubric.setup, &mut self.log);
        }
        if let Some(predictor) = &mut self.predictor {
            predictor.observe(now, observation);
        }
        case
    }

    /// All that there is to judge of a BSN whose sensors send only their values.
    #[inline]
    fn judge_by_spec(&mut self, now: Time, observation: &Observation) {
        match *observation {
            Observation::Profile(profile) => self.log.profile = Some(profile),
            Observation::Fault { component, fault, active } => {
                self.log.note_fault(component, fault, active)
            }
            Observation::Output { .. } => self.tally.outcomes += 1,
            Observation::Adaptation(ref adaptation) => {
                self.tally.adaptations[adaptation.change.object() as usize] += 1
            }
            _ => {}
        }
        let periodic = self.windows.admit(now);
        let Some(requirements) = &mut self.requirements else { return };
        let counted = requirements.cases.len();
        requirements.observe(now, observation, periodic, &mut self.log);
        for case in &requirements.cases[counted..] {
            self.tally.add_answer(self.log.profile, case.passed);
        }
        if !self.keeps_cases {
            requirements.cases.clear();
        }
    }

    #[inline]
    fn conclude(&mut self, now: Time, outcome: &Outcome) -> Option<Case> {
        self.tally.outcomes += 1;
        if self.values_from == ValueSource::Hub {
            outcome
                .fused
                .iter()
                .enumerate()
                .for_each(|(sensor, it)| self.log.note_value(sensor, it.value));
        }
        if outcome.level.is_none() {
            let example = || format!("the status {:.1} is off-scale", outcome.status);
            if !self.flag_malformed(example) {
                self.log.flag(Check::Level, SensorSet::EMPTY, example);
            }
        }
        let setup = self.rubric.setup;
        let periodic = self.windows.admit(now) && setup.periodic;
        if !(periodic || setup.is_demanded()) || now < self.delays.until(self.settle) {
            return None;
        }
        let lagging = self.lagging.as_ref().filter(|_| outcome.source == InputSource::LastReadings);
        if lagging.is_some_and(|it| !it.unseen.is_empty()) {
            return None;
        }
        let labels = Labels::of(&outcome.fused);
        let compare = |setup| self.rubric.compare(setup, labels, outcome.level, self.previous);
        let mut situation = compare(setup)?;
        if !situation.passed {
            let earlier = self.settling.iter().filter(|(until, _)| now < *until);
            let setups = earlier.map(|&(_, setup)| setup).chain([setup]);
            let setups = setups
                .flat_map(|setup| self.lagging.iter().flat_map(move |it| it.setups(now, setup)));
            let lagged = lagging.into_iter().flat_map(|it| it.choices(now));
            situation = (setups.filter_map(compare))
                .chain(lagged.filter_map(|it| self.rubric.compare(setup, it, outcome.level, None)))
                .find(|it| it.passed)
                .unwrap_or(situation);
        }
        if !situation.passed {
            self.blame(situation, labels, outcome);
        }
        self.previous = Some(situation);
        self.tally.add(self.log.profile, situation, outcome.source);
        Some(Case { time: now, status: outcome.status, periodic, situation })
    }

    /// Names the cause of a failed case.
    fn blame(
        &mut self,
        Situation { labels, expected, actual, .. }: Situation,
        all: Labels,
        outcome: &Outcome,
    ) {
        let everyone = Setup { excluded: SensorSet::EMPTY, ..self.rubric.setup };
        let left_out = self.rubric.setup.excluded & all.known();
        let explained =
            || self.rubric.compare(everyone, all, actual, None).is_some_and(|it| it.passed);
        let (check, sensors) = match actual {
            None => return,
            _ if !left_out.is_empty() && explained() => (Check::Stale, left_out),
            Some(actual) if actual > expected => (Check::Overrated, SensorSet::EMPTY),
            _ if labels.high.len() == 1 => (Check::Hidden, labels.high),
            _ => (Check::Underrated, SensorSet::EMPTY),
        };
        let status = outcome.status;
        self.log.flag_status(check, sensors, expected.distance(status), || {
            let risk =
                |sensor: usize| format!("{} {:.0}", self.names[sensor], outcome.fused[sensor].risk);
            let notable =
                if check == Check::Stale { left_out } else { labels.medium | labels.high };
            let risks = if notable.is_empty() {
                "every risk low".into()
            } else {
                format!("the risk of {}", text::list(notable.iter().map(risk)))
            };
            format!("{} where {expected} is due, with {risks}", Level::name(actual))
        });
    }

    /// Blames what has just gone wrong on malformed readings, if any were sent. Returns whether.
    fn flag_malformed(&mut self, example: impl FnOnce() -> String) -> bool {
        let sensor = self.log.recent_faults().find_map(|fault| match fault {
            (Component::Sensor(sensor), fault) if fault.is_malformed() => Some(sensor),
            _ => None,
        });
        sensor
            .map(|sensor| self.log.flag(Check::Malformed, SensorSet::only(sensor), example))
            .is_some()
    }

    /// Judges the deadlines that pass before the end.
    pub fn close_requirements(&mut self, end: Time) {
        if self.requirements.is_some() && end > self.log.now {
            self.judge(end - Time::from_nanos(1), &Observation::Tick);
        }
        self.requirements.iter_mut().for_each(|it| it.close(end, &mut self.log));
    }

    pub fn close_loop(&mut self) {
        if let Some(loop_judge) = &self.loop_judge {
            loop_judge.close(self.is_ensemble, &mut self.log);
        }
    }

    /// Notes what only the end of a session shows. `error` is why it could not go on, and is taken
    /// if the tester's own malformed readings brought the BSN down.
    pub fn close(&mut self, end: Time, error: &mut Option<String>) {
        self.close_requirements(end);
        error.take_if(|error| self.flag_malformed(|| format!("after one, {error}")));
        self.close_loop();
        self.incomparable = self.versions.as_ref().and_then(|it| it.conclude(end, &mut self.log));
        if let Some(Silence { from, length }) = self.watchdog.stall() {
            let example = || format!("no outcome for {:.0} s", length.secs());
            let crashed = self.watchdog.overdue() && self.flag_malformed(example);
            if !crashed && self.log.of(Check::Stall).is_none() {
                self.log.now = from + length;
                self.log.flag(Check::Stall, SensorSet::EMPTY, example);
            }
        }
    }
}

impl Observer for Judge {
    #[inline(always)]
    fn observe(&mut self, now: Time, observation: &Observation) {
        self.judge(now, observation);
    }
}

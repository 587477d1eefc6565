//! What someone else's recording shows, and so what a test can ask of it.

use std::ops::ControlFlow;

use anyhow::{Result, bail, ensure};
use indicatif::ProgressBar;
use itertools::Itertools;

use super::{
    Kind, Recording,
    bag::{Bag, Role, Route},
};
use crate::{
    config::Session,
    core::{Component, InputSource, Observation, Outcome, SensorSet, Time},
    link::wire::codec::{Codec, Topic},
    spec::sa_bsn::{Label, Labels},
    text::{self, count},
};

/// A log shows its form by then. Its vitals are looked for to its very end.
const OUTCOMES: usize = 5000;
const MOST_TOPICS: usize = 30;

/// What must be assumed of a recording, and what it lacks.
#[derive(Default)]
pub struct Fit {
    pub assumed: Vec<Observation>,
    /// Why it can show a fault, and not that there is none.
    pub doubt: Option<String>,
}

#[derive(Default)]
struct Survey {
    outcomes: usize,
    windowed: bool,
    events: bool,
    read: SensorSet,
    labelled: SensorSet,
}

/// Fits a session to a recording.
pub fn fit(recording: &Recording, session: &mut Session) -> Result<Fit> {
    let bag = recording.bag();
    let lack = bag.map(|bag| missing_topics(bag, session)).transpose()?.flatten();
    if !session.spec.is_sa_bsn() {
        ensure!(bag.is_some(), "it is no bag, and only a bag can be judged by this spec");
        return Ok(Fit { assumed: Vec::new(), doubt: lack });
    }
    let survey = Survey::of(recording, session)?;
    ensure!(
        survey.outcomes > 0,
        "found no outcome: it is neither a hub's log nor a bag with the topic {}",
        session.link.outcome.topic
    );
    if survey.windowed {
        session.test.pause = Time::ZERO;
    }
    let (enabled, seen) = (SensorSet::enabled(&session.vitals), survey.read | survey.labelled);
    let unseen = enabled - if survey.read.is_empty() { seen } else { survey.read };
    let doubt = (!unseen.is_empty()).then(|| {
        let names = unseen.iter().map(|sensor| session.vitals.keys()[sensor].clone()).collect_vec();
        let lack = lack.unwrap_or_else(|| format!("it shows no reading of {}", text::list(&names)));
        format!("{lack}. If the BSN has no such sensor, set vitals.{}.enabled to false", names[0])
    });
    if survey.read.is_empty() {
        session.test.silence = Time::NEVER;
    }
    if !(seen & enabled).is_empty() {
        for (sensor, vital) in session.vitals.values_mut().enumerate() {
            vital.enabled &= seen.contains(sensor);
        }
    }
    let is_mute = survey.read.is_empty() && !survey.events;
    let on =
        |sensor| Observation::Switch { component: Component::Sensor(sensor), on: true, rate: 0.0 };
    Ok(Fit { assumed: survey.labelled.iter().filter(|_| is_mute).map(on).collect(), doubt })
}

impl Survey {
    fn of(recording: &Recording, session: &Session) -> Result<Self> {
        let enabled = SensorSet::enabled(&session.vitals);
        let readable = match &recording.kind {
            Kind::Bag(bag) => {
                let routes = Route::all(session).into_iter().take(session.vitals.len());
                routes.map(|route| bag.has_messages_on(&route.topic)).collect()
            }
            Kind::Log => SensorSet::EMPTY,
            _ => enabled,
        };
        let mut survey = Self::default();
        let listener = |_, observation: &Observation| {
            match *observation {
                Observation::Reading { sensor, .. } => {
                    survey.read = survey.read | SensorSet::only(sensor);
                }
                Observation::Switch { component: Component::Sensor(_), .. } => survey.events = true,
                Observation::Outcome(ref outcome) => {
                    survey.labelled = survey.labelled | Labels::of(&outcome.fused).known();
                    survey.outcomes += 1;
                }
                Observation::Loop(_) => survey.outcomes = survey.outcomes.max(1),
                _ => {}
            }
            let unseen = enabled - survey.read - (survey.labelled - readable);
            let is_done = survey.outcomes >= OUTCOMES && unseen.is_empty();
            if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let about = recording.play(session, false, &ProgressBar::hidden(), listener)?;
        Ok(Self { windowed: about.windowed, ..survey })
    }
}

/// Counts the outcomes whose inputs no oracle can rate.
pub struct Legibility {
    enabled: SensorSet,
    outcomes: u64,
    with_nan: u64,
    unlabelled: u64,
}

impl Legibility {
    pub fn new(session: &Session) -> Self {
        Self {
            enabled: SensorSet::enabled(&session.vitals),
            outcomes: 0,
            with_nan: 0,
            unlabelled: 0,
        }
    }

    #[inline]
    pub fn add(&mut self, outcome: &Outcome) {
        let risks = || self.enabled.iter().map(|sensor| outcome.fused[sensor].risk);
        self.outcomes += 1;
        self.with_nan += u64::from(risks().any(f64::is_nan));
        self.unlabelled += u64::from(risks().all(|risk| Label::of(risk).is_none()));
    }

    pub fn doubt(&self) -> Option<String> {
        let share = |part| format!("{} of its {} outcomes", count(part), count(self.outcomes));
        match *self {
            Self { with_nan: 1.., .. } => {
                Some(format!("a risk is NaN in {}", share(self.with_nan)))
            }
            Self { unlabelled, outcomes, .. } => (unlabelled * 2 > outcomes)
                .then(|| format!("{} show no risk from 0 to 100", share(unlabelled))),
        }
    }
}

/// Says which topics a bag lacks. That is an error if nothing can be judged without them.
fn missing_topics(bag: &Bag, session: &Session) -> Result<Option<String>> {
    let routes = Route::all(session);
    let needed = routes.iter().filter(|route| match route.role {
        Role::SaBsn(Topic::Reading(sensor)) => session.vitals[sensor].enabled,
        Role::SaBsn(Topic::Outcome) => session.mape.watch.is_none(),
        Role::SaBsn(_) => false,
        Role::Vitals(_) | Role::Outputs(_) => true,
    });
    let (present, missing): (Vec<_>, Vec<_>) =
        needed.partition(|it| bag.has_messages_on(&it.topic));
    let Some(first) = missing.first() else { return Ok(None) };

    let names = text::list(missing.iter().map(|route| &route.topic).unique());
    let more = (bag.topics.len() > MOST_TOPICS).then_some("and more");
    let topics = text::list(bag.topics.iter().map(String::as_str).take(MOST_TOPICS).chain(more));
    let mut lack = format!("the bag has no message on {names}; its topics are {topics}");
    if bag.topics.is_empty() {
        lack = "the bag has no topic".into();
    }
    let namespaces = bag.topics.iter().filter_map(|it| it.strip_suffix(&first.topic));
    let namespaces = namespaces.filter(|it| !it.is_empty()).join(",");
    if !namespaces.is_empty() {
        lack += &format!("; try --namespace {namespaces}");
    }
    let can_judge = if session.spec.is_sa_bsn() {
        let shows_inputs = Codec::new(session).input_source() != InputSource::LastReadings;
        shows_inputs && !missing.iter().any(|it| matches!(it.role, Role::SaBsn(Topic::Outcome)))
    } else {
        present.iter().map(|it| matches!(it.role, Role::Outputs(_))).unique().count() == 2
    };
    if !can_judge {
        bail!(lack);
    }
    Ok(Some(lack))
}

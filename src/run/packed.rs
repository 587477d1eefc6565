//! An observation in the form of `adapta/msg/Observation`, for topics and recordings alike.

use std::rc::Rc;

use anyhow::{Context, Result, bail};

use crate::{
    config::Session,
    core::{Answer, Channel, Component, Input, InputSource, LoopEvent, Observation, Outcome},
    spec::sa_bsn::{Level, State},
};

pub struct Packed {
    pub kind: &'static str,
    pub subject: String,
    pub numbers: Vec<f64>,
}

pub fn pack(observation: &Observation, session: &Session) -> Packed {
    let vital = |sensor: usize| session.vitals.keys()[sensor].clone();
    let numbers = |input: &Input| [input.value, input.risk, input.battery];
    let (kind, subject, numbers) = match observation {
        Observation::Profile(profile) => {
            ("profile", session.profiles.keys()[*profile].clone(), vec![])
        }
        Observation::State { sensor, state } => {
            ("state", vital(*sensor), vec![f64::from(*state as u8)])
        }
        Observation::Truth { sensor, value } => ("truth", vital(*sensor), vec![*value]),
        Observation::Reading { sensor, input } => {
            ("reading", vital(*sensor), numbers(input).into())
        }
        Observation::Switch { component, on, rate } => {
            let subject = match component {
                Component::Sensor(sensor) => vital(*sensor),
                Component::Hub => String::new(),
            };
            ("switch", subject, vec![f64::from(*on), *rate])
        }
        Observation::Fault { component, fault, active } => {
            ("fault", serde_json::json!((component, fault)).to_string(), vec![f64::from(*active)])
        }
        Observation::Adaptation(adaptation) => {
            ("adaptation", serde_json::json!(**adaptation).to_string(), vec![])
        }
        Observation::Bed(bed) => ("bed", String::new(), vec![*bed as f64]),
        Observation::Tick => ("tick", String::new(), vec![]),
        Observation::Unseen(Channel::Vital(sensor)) => ("unseen", vital(*sensor), vec![0.0]),
        Observation::Unseen(Channel::Output(at)) => {
            ("unseen", session.spec.outputs.keys()[*at].clone(), vec![1.0])
        }
        Observation::Output { output, answer } => {
            pack_answer("output", *output, Some(answer), session)
        }
        Observation::Expected { output, answer } => {
            pack_answer("expected", *output, answer.as_ref(), session)
        }
        Observation::Loop(event) => ("loop", serde_json::json!(**event).to_string(), vec![]),
        Observation::Outcome(outcome) => {
            let head = [
                outcome.status,
                Level::number(outcome.level).into(),
                f64::from(outcome.source as u8),
            ];
            let inputs = outcome.shown.iter().chain(&outcome.fused).flat_map(numbers);
            ("outcome", String::new(), head.into_iter().chain(inputs).collect())
        }
    };
    Packed { kind, subject, numbers }
}

/// A name follows the output's after a line break. A second number says that the first is a truth.
fn pack_answer(
    kind: &'static str,
    output: usize,
    answer: Option<&Answer>,
    session: &Session,
) -> (&'static str, String, Vec<f64>) {
    let output = session.spec.outputs.keys()[output].clone();
    match answer {
        None => (kind, output, vec![]),
        Some(Answer::Number(number)) => (kind, output, vec![*number]),
        Some(Answer::Truth(truth)) => (kind, output, vec![f64::from(*truth), 1.0]),
        Some(Answer::Name(name)) => (kind, format!("{output}\n{name}"), vec![]),
    }
}

fn unpack_answer(
    subject: &str,
    numbers: &[f64],
    session: &Session,
) -> Option<(usize, Option<Answer>)> {
    let (output, answer) = match (subject.split_once('\n'), numbers) {
        (Some((output, name)), _) => (output, Some(Answer::Name(name.into()))),
        (None, &[truth, _]) => (subject, Some(Answer::Truth(truth != 0.0))),
        (None, numbers) => (subject, numbers.first().copied().map(Answer::Number)),
    };
    Some((session.spec.outputs.get_index_of(output)?, answer))
}

pub fn unpack(
    kind: &str,
    subject: &str,
    numbers: &[f64],
    session: &Session,
) -> Result<Observation> {
    let unknown = || format!("an observation of the unknown `{subject}`");
    let sensor = || session.vitals.get_index_of(subject).with_context(unknown);
    let input = |&[value, risk, battery]: &[f64; 3]| Input { value, risk, battery };
    Ok(match (kind, numbers) {
        ("profile", []) => {
            Observation::Profile(session.profiles.get_index_of(subject).with_context(unknown)?)
        }
        ("state", &[state]) => Observation::State {
            sensor: sensor()?,
            state: State::from_repr(state as usize).context("an unknown state")?,
        },
        ("truth", &[value]) => Observation::Truth { sensor: sensor()?, value },
        ("reading", &[value, risk, battery]) => {
            Observation::Reading { sensor: sensor()?, input: input(&[value, risk, battery]) }
        }
        ("switch", &[on, rate]) => {
            let component =
                if subject.is_empty() { Component::Hub } else { Component::Sensor(sensor()?) };
            Observation::Switch { component, on: on != 0.0, rate }
        }
        ("fault", &[active]) => {
            let (component, fault) = serde_json::from_str(subject)?;
            let known =
                !matches!(component, Component::Sensor(sensor) if sensor >= session.vitals.len());
            anyhow::ensure!(known, unknown());
            Observation::Fault { component, fault, active: active != 0.0 }
        }
        ("loop", []) => {
            let (event, sensors) = (serde_json::from_str(subject)?, session.vitals.len());
            let known = match &event {
                LoopEvent::Cycle { component, .. } | LoopEvent::Command { component, .. } => {
                    Component::all(sensors).any(|it| it == *component)
                }
                LoopEvent::Plan(targets) => targets.len() == sensors + 1,
                LoopEvent::Model(_, model) => model.sensors.len() == sensors,
            };
            anyhow::ensure!(known, unknown());
            Observation::Loop(Rc::new(event))
        }
        ("bed", &[bed]) if bed < session.beds() as f64 => Observation::Bed(bed as usize),
        ("tick", []) => Observation::Tick,
        ("unseen", [0.0]) => Observation::Unseen(Channel::Vital(sensor()?)),
        ("unseen", [1.0]) => Observation::Unseen(Channel::Output(
            session.spec.outputs.get_index_of(subject).with_context(unknown)?,
        )),
        ("output" | "expected", _) => match unpack_answer(subject, numbers, session)
            .with_context(unknown)?
        {
            (output, Some(answer)) if kind == "output" => Observation::Output { output, answer },
            (output, answer) => Observation::Expected { output, answer },
        },
        ("adaptation", []) => Observation::Adaptation(Rc::new(serde_json::from_str(subject)?)),
        ("outcome", &[status, level, source, ref inputs @ ..])
            if inputs.len() == 6 * session.vitals.len() =>
        {
            let mut shown: Vec<_> = inputs.as_chunks().0.iter().map(input).collect();
            let fused = shown.split_off(session.vitals.len());
            let source =
                InputSource::from_repr(source as usize).context("an unknown source of inputs")?;
            Observation::Outcome(Rc::new(Outcome {
                status,
                level: Level::from_repr(level as usize),
                shown,
                fused,
                source,
            }))
        }
        _ => bail!("an observation of the kind `{kind}` with {} numbers", numbers.len()),
    })
}

//! A user's program that says what to expect, where no formula does.

use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::dialogue::Dialogue;
use crate::{
    core::{Answer, Observation, Observer, Time},
    spec::{Recent, Spec},
    text,
};

pub struct OracleProgram {
    spec: Arc<Spec>,
    dialogue: Dialogue,
    inputs: Recent,
    /// What it was last asked about.
    asked: Vec<u64>,
    /// After the first, it is asked nothing more.
    pub error: Option<String>,
}

impl OracleProgram {
    pub fn start(command: &str, spec: &Arc<Spec>, timeout: Time) -> Result<Self> {
        let (dialogue, inputs) =
            (Dialogue::start(command, timeout)?, Recent::new(spec, Time::ZERO));
        Ok(Self { spec: spec.clone(), dialogue, inputs, asked: Vec::new(), error: None })
    }

    pub fn due(&self) -> Time {
        self.inputs.due()
    }

    pub fn observe(&mut self, now: Time, observation: &Observation) {
        match *observation {
            Observation::Reading { sensor, input } => self.inputs.read(now, sensor, input.value),
            Observation::Adaptation(ref adaptation) => self.inputs.adapt(now, adaptation.change),
            _ => {}
        }
    }

    /// Asks about the inputs if they have changed, and passes on what is expected.
    pub fn consult(&mut self, now: Time, observer: &mut impl Observer) {
        self.inputs.update(now);
        let values = &self.inputs.latest[..self.spec.vitals.len() + self.spec.parameters.len()];
        let bits: Vec<_> = values.iter().map(|it| it.to_bits()).collect();
        if self.error.is_some() || bits == std::mem::replace(&mut self.asked, bits.clone()) {
            return;
        }
        let answers = self.ask(now).unwrap_or_else(|error| {
            self.error = Some(format!("the program {error:#}"));
            self.spec.programmed().map(|output| (output, None)).collect()
        });
        for (output, answer) in answers {
            observer.observe(now, &Observation::Expected { output, answer });
        }
    }

    fn ask(&mut self, now: Time) -> Result<Vec<(usize, Option<Answer>)>> {
        let (spec, mut values) = (&self.spec, self.inputs.latest.iter().copied());
        let vitals = Value::from_iter(spec.vitals.keys().cloned().zip(&mut values));
        let parameters = Value::from_iter(spec.parameters.keys().cloned().zip(values));
        let line = self
            .dialogue
            .ask(&json!({ "time": now.secs(), "vitals": vitals, "parameters": parameters }))?;
        let printed = || format!("printed {:?}", text::brief(text::decode(&line).trim()));
        let answers: Map<String, Value> = serde_json::from_slice(&line).with_context(printed)?;
        let answers = spec.programmed().map(|output| {
            let name = &spec.outputs.keys()[output];
            let written = answers.get(name).with_context(|| format!("it has no `{name}`"))?;
            Ok((output, spec.outputs[output].read(written)?))
        });
        answers.collect::<Result<_>>().with_context(printed)
    }
}

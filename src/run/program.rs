//! A user's program in place of the loop's analyse and plan stages: one JSON model a line.

use anyhow::{Context, Result};

use serde::Serialize;

use super::dialogue::Dialogue;
use crate::{
    core::{Insight, RuntimeModel, Step, Time},
    exit::CouldNotTest,
    sim::sa_bsn::Probes,
    text,
};

pub struct Program {
    dialogue: Dialogue,
    insight: Insight,
    /// After the first, the program is asked nothing more.
    error: Option<String>,
}

#[derive(Serialize)]
struct Request<'a> {
    stage: &'static str,
    #[serde(flatten)]
    model: &'a RuntimeModel,
}

impl Program {
    pub fn start(command: &str, insight: Insight, timeout: Time) -> Result<Self> {
        Ok(Self { dialogue: Dialogue::start(command, timeout)?, insight, error: None })
    }

    pub fn check(&self) -> Result<()> {
        self.error.as_ref().map_or(Ok(()), |error| Err(CouldNotTest(error.clone()).into()))
    }

    fn ask(&mut self, stage: &'static str, model: &mut RuntimeModel) -> Result<()> {
        let line = self.dialogue.ask(&Request { stage, model })?;
        let parse = || {
            let mut answer: serde_json::Map<_, _> = serde_json::from_slice(&line)?;
            answer.shift_remove("stage");
            text::typed::<RuntimeModel>(serde_json::Value::from(answer))
        };
        let start = || text::decode(&line).trim().chars().take(60).collect::<String>();
        let answer =
            parse().with_context(|| format!("printed {:?}, which is no model", start()))?;
        // It may write only what its stages do.
        if stage != "plan" {
            (model.reliability, model.replan) = (answer.reliability, answer.replan);
        }
        let sensors = model.sensors.keys().map(|name| {
            answer.sensors.get(name).with_context(|| format!("left out the sensor `{name}`"))
        });
        let parts: Vec<_> = sensors.chain([Ok(&answer.hub)]).collect::<Result<_>>()?;
        for (part, answer) in model.parts_mut().zip(parts) {
            part.excluded = if stage == "plan" { part.excluded } else { answer.excluded };
            part.planned = answer.planned.filter(|_| stage != "analyse");
        }
        Ok(())
    }
}

impl Probes for Program {
    fn take_over(&mut self, step: Step, model: &mut RuntimeModel) -> bool {
        let stage = match (step, self.insight) {
            (Step::Monitor | Step::Execute, _) => return false,
            _ if self.error.is_some() => return true,
            (Step::Analyse, Insight::Grey) => "analyse",
            (Step::Plan, Insight::Grey) => "plan",
            (Step::Analyse, Insight::Black) => "analyse-plan",
            (Step::Plan, Insight::Black) => return true,
        };
        let error = self.ask(stage, model).err();
        self.error = error.map(|error| format!("asked to {stage}, the program {error:#}"));
        true
    }
}

//! The grey box: each stage's model against the one that it was given, so that the blame is its own.

use super::{LoopJudge, blame, settings::ROUNDING, solver};
use crate::{
    core::{RuntimeModel, Step},
    judge::checks::{Check, EvidenceLog},
};

impl LoopJudge {
    pub(super) fn inspect(&self, step: Step, model: &RuntimeModel, log: &mut EvidenceLog) {
        match (step, &self.model) {
            (Step::Monitor, _) => self.inspect_monitor(model, log),
            (Step::Analyse, Some(given)) => self.inspect_analysis(given, model, log),
            (Step::Plan, Some(given)) => self.inspect_plan(given, model, log),
            (Step::Execute, Some(given)) => self.inspect_execution(given, model, log),
            _ => {}
        }
    }

    fn inspect_monitor(&self, model: &RuntimeModel, log: &mut EvidenceLog) {
        for (seen, part) in self.view.parts.iter().zip(model.parts()) {
            let truth = self.view.reliability(seen, log.now);
            let [own, true_one] = [part.reliability, truth].map(|it| it.unwrap_or(-1.0));
            if (own - true_one).abs() > ROUNDING {
                let [own, truth] = [part.reliability, truth]
                    .map(|it| it.map_or("none".into(), |it| format!("{it:.3}")));
                blame(log, Check::Misread, seen, || {
                    format!("has the reliability {truth}, and the model says {own}")
                });
            }
            if seen.switched.is_some() && part.on != seen.on {
                let state = if seen.on == Some(true) { "on" } else { "off" };
                blame(log, Check::Misread, seen, || {
                    format!("is {state}, and the model does not say so")
                });
            }
        }
    }

    fn inspect_analysis(&self, given: &RuntimeModel, model: &RuntimeModel, log: &mut EvidenceLog) {
        let parts = || self.view.parts.iter().zip(given.parts());
        let due: f64 = parts().map(|(seen, part)| seen.factor(part.on, part.reliability)).product();
        if (model.reliability - due).abs() > ROUNDING {
            log.flag_loop(Check::Miscalculated, || {
                format!("{:.3} where its parts give {due:.3}", model.reliability)
            });
        }
        let (since, ripe) = (given.since_planning, given.since_planning >= self.corridor.period);
        let when = || format!("at a reliability of {due:.3}, {since} s after the last attempt");
        if model.replan && (!ripe || self.corridor.is_kept((due, due))) {
            log.flag_loop(Check::Needless, when);
        } else if !model.replan && ripe && self.corridor.is_broken((due, due)) {
            log.flag_loop(Check::Undetected, when);
        }
        for ((seen, part), analysed) in parts().zip(model.parts()) {
            if part.on == Some(analysed.excluded) {
                let wrong = if analysed.excluded {
                    "is on, and is left out"
                } else {
                    "is off, and is planned for"
                };
                blame(log, Check::Excluded, seen, || wrong.into());
            }
        }
    }

    fn inspect_plan(&self, given: &RuntimeModel, model: &RuntimeModel, log: &mut EvidenceLog) {
        let broken = self.corridor.is_broken((given.reliability, given.reliability));
        match (given.replan, model.plan()) {
            (false, Some(_)) => {
                log.flag_loop(Check::BadPlan, || "a plan that analysis did not ask for".into())
            }
            (true, Some(targets)) => {
                self.check_plan(&targets, given.parts().map(|it| it.excluded), log)
            }
            (true, None) if broken && given.reliability > 0.0 => {
                if let Some(targets) = solver::solve(&self.corridor, &self.view, log.now) {
                    log.flag_loop(Check::NoSolution, || {
                        format!("the targets {targets:.3?} would do")
                    });
                }
            }
            _ => {}
        }
    }

    fn inspect_execution(&self, given: &RuntimeModel, model: &RuntimeModel, log: &mut EvidenceLog) {
        for ((seen, before), after) in self.view.parts.iter().zip(given.parts()).zip(model.parts())
        {
            let due = before.planned.unwrap_or(before.target);
            if (after.target - due).abs() > ROUNDING {
                blame(log, Check::LostPlan, seen, || {
                    format!("has the target {:.3} in place of {due:.3}", after.target)
                });
            }
        }
    }
}

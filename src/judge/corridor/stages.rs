//! The grey box: each stage's model against the one that it was given, so that the blame is its own.

use super::{LoopJudge, blame, settings::ROUNDING, solver};
use crate::{
    core::{RuntimeModel, Step},
    judge::checks::{Book, Check},
};

impl LoopJudge {
    pub(super) fn inspect(&self, step: Step, model: &RuntimeModel, book: &mut Book) {
        match (step, &self.model) {
            (Step::Monitor, _) => self.inspect_monitor(model, book),
            (Step::Analyse, Some(given)) => self.inspect_analysis(given, model, book),
            (Step::Plan, Some(given)) => self.inspect_plan(given, model, book),
            (Step::Execute, Some(given)) => self.inspect_execution(given, model, book),
            _ => {}
        }
    }

    fn inspect_monitor(&self, model: &RuntimeModel, book: &mut Book) {
        for (seen, part) in self.view.parts.iter().zip(model.parts()) {
            let truth = self.view.reliability(seen, book.now);
            let [own, true_one] = [part.reliability, truth].map(|it| it.unwrap_or(-1.0));
            if (own - true_one).abs() > ROUNDING {
                let [own, truth] = [part.reliability, truth]
                    .map(|it| it.map_or("none".into(), |it| format!("{it:.3}")));
                blame(book, Check::Misread, seen, || {
                    format!("has the reliability {truth}, and the model says {own}")
                });
            }
            if seen.switched.is_some() && part.on != seen.on {
                let state = if seen.on == Some(true) { "on" } else { "off" };
                blame(book, Check::Misread, seen, || {
                    format!("is {state}, and the model does not say so")
                });
            }
        }
    }

    fn inspect_analysis(&self, given: &RuntimeModel, model: &RuntimeModel, book: &mut Book) {
        let parts = || self.view.parts.iter().zip(given.parts());
        let due: f64 = parts().map(|(seen, part)| seen.factor(part.on, part.reliability)).product();
        if (model.reliability - due).abs() > ROUNDING {
            book.flag_loop(Check::Miscalculated, || {
                format!("{:.3} where its parts give {due:.3}", model.reliability)
            });
        }
        let (since, ripe) = (given.since_planning, given.since_planning >= self.corridor.period);
        let when = || format!("at a reliability of {due:.3}, {since} s after the last attempt");
        if model.replan && (!ripe || self.corridor.is_kept((due, due))) {
            book.flag_loop(Check::Needless, when);
        } else if !model.replan && ripe && self.corridor.is_broken((due, due)) {
            book.flag_loop(Check::Undetected, when);
        }
        for ((seen, part), analysed) in parts().zip(model.parts()) {
            if part.on == Some(analysed.excluded) {
                let wrong = if analysed.excluded {
                    "is on, and is left out"
                } else {
                    "is off, and is planned for"
                };
                blame(book, Check::Excluded, seen, || wrong.into());
            }
        }
    }

    fn inspect_plan(&self, given: &RuntimeModel, model: &RuntimeModel, book: &mut Book) {
        let broken = self.corridor.is_broken((given.reliability, given.reliability));
        match (given.replan, model.plan()) {
            (false, Some(_)) => {
                book.flag_loop(Check::BadPlan, || "a plan that analysis did not ask for".into())
            }
            (true, Some(targets)) => {
                self.check_plan(&targets, given.parts().map(|it| it.excluded), book)
            }
            (true, None) if broken && given.reliability > 0.0 => {
                if let Some(targets) = solver::solve(&self.corridor, &self.view, book.now) {
                    book.flag_loop(Check::NoSolution, || {
                        format!("the targets {targets:.3?} would do")
                    });
                }
            }
            _ => {}
        }
    }

    fn inspect_execution(&self, given: &RuntimeModel, model: &RuntimeModel, book: &mut Book) {
        for ((seen, before), after) in self.view.parts.iter().zip(given.parts()).zip(model.parts())
        {
            let due = before.planned.unwrap_or(before.target);
            if (after.target - due).abs() > ROUNDING {
                blame(book, Check::LostPlan, seen, || {
                    format!("has the target {:.3} in place of {due:.3}", after.target)
                });
            }
        }
    }
}

//! One patient's inputs and one hub's answers, with a watch for each requirement.

use std::sync::Arc;

use super::{
    Alarms, Exercise, Outbox, alarms::AlarmCount, scene::History, sending::SendingWatch,
    value::ValueWatch,
};
use crate::{
    core::{Answer, Change, Fault, Setup, Time},
    judge::Disturbance,
    spec::{Demand, Recent, Spec, Variables},
};

pub struct Bed {
    facts: Facts,
    /// One for each different deadline.
    views: Vec<Recent>,
    values: Vec<ValueWatch>,
    sendings: Vec<SendingWatch>,
    /// For each output that is an alarm.
    alarms: Vec<Option<AlarmCount>>,
    is_watched: Vec<bool>,
    /// The tester's own faults of the hub.
    faults: Disturbance,
    setup: Setup,
    due: Time,
}

/// What all watches of a bed go by.
pub struct Facts {
    pub spec: Arc<Spec>,
    pub number: usize,
    /// Given if there are several beds.
    pub name: Option<String>,
    pub standing: Vec<Standing>,
    pub history: History,
    /// Whether answers are cases now. Alarms and paces count at all times.
    pub is_testing: bool,
    pub is_periodic: bool,
}

/// An output holds its value until the next one.
#[derive(Clone, Debug)]
pub enum Standing {
    /// Nothing has come since this time, from which the first deadline runs.
    Awaited(Time),
    Unseen,
    /// With its code.
    Given(Answer, f64),
}

impl Bed {
    pub(super) fn new(
        spec: &Arc<Spec>,
        number: usize,
        name: Option<String>,
        setup: Setup,
        slack: Time,
    ) -> Self {
        let (mut deadlines, mut values, mut sendings) = (Vec::new(), Vec::new(), Vec::new());
        for (position, requirement) in spec.requirements.values().enumerate() {
            for &output in &requirement.outputs {
                let within = requirement.within + slack;
                let view = deadlines.iter().position(|&it| it == within).unwrap_or_else(|| {
                    deadlines.push(within);
                    deadlines.len() - 1
                });
                match requirement.demand {
                    Demand::Value(_) => values.push(ValueWatch::new(spec, position, view, within)),
                    Demand::Sent(sending) => sendings
                        .push(SendingWatch::new(spec, position, output, view, sending, within)),
                    Demand::Checks(_) => {}
                }
            }
        }
        let standing = vec![Standing::Awaited(Time::ZERO); spec.outputs.len()];
        Self {
            views: deadlines.into_iter().map(|within| Recent::new(spec, within)).collect(),
            values,
            sendings,
            alarms: spec
                .outputs
                .values()
                .map(|it| it.is_alarm().then(AlarmCount::default))
                .collect(),
            is_watched: (0..spec.outputs.len())
                .map(|output| spec.requirements.values().any(|it| it.outputs.contains(&output)))
                .collect(),
            faults: Disturbance::default(),
            setup,
            due: Time::ZERO,
            facts: Facts {
                spec: spec.clone(),
                number,
                name,
                standing,
                history: History::new(spec),
                is_testing: true,
                is_periodic: true,
            },
        }
    }

    /// For a session whose time does not begin at zero.
    pub(super) fn begin_at(&mut self, start: Time) {
        self.facts.standing.fill(Standing::Awaited(start));
        self.sendings.iter_mut().for_each(|watch| watch.begin_at(start));
        self.views.iter_mut().for_each(|view| view.begin_at(start));
        self.due = start;
    }

    #[inline]
    pub(super) fn due(&self) -> Time {
        self.due
    }

    #[inline]
    pub fn read(&mut self, now: Time, vital: usize, value: f64) {
        self.facts.history.add(now, vital, value);
        self.change(|view| view.read(now, vital, value));
        for watch in &mut self.sendings {
            self.due = self.due.min(watch.read(now, vital));
        }
    }

    #[inline]
    pub fn is_present(&self, vital: usize) -> bool {
        self.views.first().is_some_and(|view| view.is_present(vital))
    }

    /// Changes a vital with no reading.
    pub fn revise(&mut self, now: Time, vital: usize, value: f64) {
        self.change(|view| view.revise(now, vital, value));
    }

    pub fn lose_vital(&mut self, now: Time, vital: usize) {
        self.change(|view| view.lose_sight(now, vital));
        self.sendings.iter_mut().for_each(|watch| watch.lose_count());
    }

    pub fn set(&mut self, now: Time, parameter: usize, value: f64) {
        self.change(|view| view.adapt(now, Change::Parameter(parameter, value)));
    }

    pub fn expect(&mut self, now: Time, output: usize, answer: Option<&Answer>) {
        self.change(|view| view.expect(now, output, answer));
    }

    #[inline]
    fn change(&mut self, change: impl Fn(&mut Recent)) {
        for view in &mut self.views {
            change(view);
            self.due = self.due.min(view.due());
        }
    }

    pub(super) fn adapt(
        &mut self,
        now: Time,
        change: Change,
        in_window: bool,
        outbox: &mut Outbox,
    ) {
        self.setup = self.setup.with(change);
        self.change(|view| view.adapt(now, change));
        self.test(now, in_window, outbox);
    }

    #[inline]
    pub(super) fn test(&mut self, now: Time, in_window: bool, outbox: &mut Outbox) {
        self.facts.is_periodic = in_window && self.setup.periodic;
        let is_testing = self.facts.is_periodic || self.setup.is_demanded();
        if std::mem::replace(&mut self.facts.is_testing, is_testing) != is_testing {
            self.judge(now, None, outbox);
        }
    }

    /// Takes a message of the hub.
    #[inline]
    pub fn hear(&mut self, now: Time, output: usize, answer: &Answer, outbox: &mut Outbox) {
        if !self.is_watched[output] || now < self.faults.until(Time::ZERO) {
            return;
        }
        let standing = &mut self.facts.standing[output];
        let is_repeat = matches!(standing, Standing::Given(before, _) if before == answer);
        if !is_repeat {
            let code = self.facts.spec.outputs[output].code(answer);
            *standing = Standing::Given(answer.clone(), code);
        }
        for watch in self.sendings.iter_mut().filter(|it| it.output == output) {
            watch.hear(now, is_repeat, &self.facts, &self.views[watch.view], outbox);
            self.due = self.due.min(watch.due());
        }
        self.judge(now, Some(output), outbox);
    }

    pub fn lose_output(&mut self, now: Time, output: usize, outbox: &mut Outbox) {
        self.stand(now, output, Standing::Unseen, outbox);
    }

    /// While the tester itself breaks the hub, nothing is known of its answers. Afterwards it has
    /// one deadline to give them again.
    pub fn disturb(&mut self, now: Time, fault: Fault, active: bool, outbox: &mut Outbox) {
        self.faults.follow(now, fault, active);
        let over = self.faults.until(Time::ZERO);
        let standing = if over == Time::NEVER { Standing::Unseen } else { Standing::Awaited(over) };
        (0..self.facts.standing.len()).for_each(|it| self.stand(now, it, standing.clone(), outbox));
    }

    fn stand(&mut self, now: Time, output: usize, standing: Standing, outbox: &mut Outbox) {
        for watch in self.sendings.iter_mut().filter(|it| it.output == output) {
            watch.restart(now, &standing, outbox);
        }
        self.facts.standing[output] = standing;
        self.judge(now, None, outbox);
        self.due = now;
    }

    pub(super) fn advance(&mut self, until: Time, outbox: &mut Outbox) {
        while self.due <= until {
            let now = self.due;
            for (at, view) in self.views.iter_mut().enumerate() {
                let changed: Variables = if view.due() <= now { view.update(now) } else { 0 };
                for watch in
                    self.values.iter_mut().filter(|it| it.view == at && it.follows(changed))
                {
                    watch.follow(&self.facts.spec, view);
                }
                for watch in self.sendings.iter_mut().filter(|it| it.view == at) {
                    watch.follow(now, changed, &self.facts, view, outbox);
                }
            }
            self.judge(now, None, outbox);
            let views = self.views.iter().map(Recent::due);
            let values = self.values.iter().map(|it| it.due(now, &self.facts));
            let dues = views.chain(values).chain(self.sendings.iter().map(SendingWatch::due));
            self.due = dues.fold(Time::NEVER, Time::min);
        }
    }

    /// Holds the standing answers against what is allowed now. `heard` has just had a message.
    #[inline]
    fn judge(&mut self, now: Time, heard: Option<usize>, outbox: &mut Outbox) {
        for at in 0..self.values.len() {
            let (earlier, [watch, ..]) = self.values.split_at_mut(at) else { continue };
            if heard.is_none_or(|output| output == watch.output) {
                let view = &self.views[watch.view];
                watch.judge(now, heard.is_some(), earlier, &self.facts, view, outbox);
            }
        }
        for (output, count) in self.alarms.iter_mut().enumerate() {
            if let Some(count) = count.as_mut().filter(|_| heard.is_none_or(|it| it == output)) {
                let watches = self.values.iter().filter(|it| it.output == output);
                count.follow(now, &self.facts.standing[output], watches);
            }
        }
    }

    pub(super) fn close(&mut self, end: Time, outbox: &mut Outbox) {
        self.advance(end - Time::from_nanos(1), outbox);
        self.values.iter_mut().for_each(|watch| watch.close(outbox));
        self.sendings.iter_mut().for_each(|watch| watch.close(end, outbox));
    }

    pub(super) fn exercise(&self, requirement: usize) -> impl Iterator<Item = Exercise> {
        let values = self.values.iter().filter(move |it| it.requirement == requirement);
        let sendings = self.sendings.iter().filter(move |it| it.requirement == requirement);
        values.map(|it| it.exercise(&self.facts.spec)).chain(sendings.map(SendingWatch::exercise))
    }

    pub(super) fn alarms(&self) -> impl Iterator<Item = Alarms> {
        self.alarms.iter().flatten().map(AlarmCount::total)
    }

    pub(super) fn undecided(&self) -> u64 {
        self.values.iter().map(|it| it.undecided).sum()
    }
}

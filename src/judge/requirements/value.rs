//! Watches that an output is what a requirement says.

use std::ops::ControlFlow;

use super::{
    Answered, Exercise, Outbox,
    bed::{Facts, Standing},
    blame::{self, Breach},
    memo::Memo,
};
use crate::{
    core::Time,
    judge::checks::Check,
    spec::{Bounds, Kind, Reach, Recent, Requirement, Spec, Variables, positions},
    text,
};

const ON: [f64; 2] = [1.0; 2];

pub struct ValueWatch {
    pub requirement: usize,
    pub output: usize,
    pub view: usize,
    within: Time,
    variables: Variables,
    revision: Option<u64>,
    memo: Memo,
    /// Whether the answer moves smoothly with a vital that has an accuracy, so that all between two
    /// right answers is right too.
    is_smooth: bool,
    /// What the choices of inputs demand, each as its least and greatest answer.
    allowed: Vec<[f64; 2]>,
    reach: Reach,
    /// Whether some choice demands nothing.
    is_free: bool,
    /// What a hub with no delay would answer.
    ideal: Option<[f64; 2]>,
    /// The last demand that left no choice, and whether it has been held against an answer.
    settled: Option<([f64; 2], bool)>,
    /// Since when the standing answer has not been the ideal one.
    behind_since: Option<Time>,
    /// While the answer is wrong: what to tell, unless an earlier requirement tells the same.
    episode: Option<Option<Breach>>,
    /// The check of the last breach, for as long as its cause lasts: an alarm that is due, or an
    /// output that has never come.
    lasting: Option<Check>,
    /// The vitals that have been blamed.
    blamed: Variables,
    /// Two different demands, or each of a few possible ones.
    demanded: Vec<f64>,
    exercise: Exercise,
    pub undecided: u64,
}

impl ValueWatch {
    pub fn new(spec: &Spec, position: usize, view: usize, within: Time) -> Self {
        let requirement = &spec.requirements[position];
        let (output, variables) = (requirement.outputs[0], requirement.variables());
        let mut sensors = positions(variables).filter_map(|it| spec.vitals.get_index(it));
        let is_smooth = spec.outputs[output].kind == Some(Kind::Number)
            && sensors.any(|(_, it)| !it.stepwise && it.accuracy != [0.0; 2]);
        Self {
            requirement: position,
            output,
            view,
            within,
            variables,
            revision: None,
            memo: Memo::new(spec, variables),
            is_smooth,
            allowed: Vec::new(),
            reach: Reach::Stopped,
            is_free: true,
            ideal: None,
            settled: None,
            behind_since: None,
            episode: None,
            lasting: None,
            blamed: 0,
            demanded: Vec::new(),
            exercise: Exercise::default(),
            undecided: 0,
        }
    }

    pub fn follows(&self, changed: Variables) -> bool {
        changed & self.variables != 0 || changed == Variables::MAX
    }

    /// Works out what is allowed, which only a change of the inputs makes necessary.
    pub fn follow(&mut self, spec: &Spec, view: &Recent) {
        let requirement = &spec.requirements[self.requirement];
        if view.has_other_choices(self.variables, &mut self.revision) {
            self.allow(requirement, view);
        }
        self.ideal = requirement.demands(&view.latest);
        self.lasting.take_if(|check| *check == Check::MissedAlarm && !self.allowed.contains(&ON));
        self.settled = match (&self.allowed[..], self.settled) {
            (&[only], Some((before, _))) if only == before && !self.is_free => self.settled,
            (&[only], _) if !self.is_free => Some((only, false)),
            _ => None,
        };
    }

    fn allow(&mut self, requirement: &Requirement, view: &Recent) {
        let mut is_free = false;
        self.allowed.clear();
        self.reach = view.choose(self.variables, |values| {
            match self.memo.demands(requirement, values) {
                Some(ends) if self.allowed.last() != Some(&ends) => self.allowed.push(ends),
                Some(_) => {}
                None => is_free = true,
            }
            ControlFlow::Continue(())
        });
        self.is_free = is_free || self.reach == Reach::Stopped;
        if self.is_smooth {
            let hull = self.allowed.drain(..).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
            self.allowed.extend(hull);
        }
    }

    /// When an output that has never come is overdue.
    pub fn due(&self, now: Time, facts: &Facts) -> Time {
        match facts.standing[self.output] {
            Standing::Awaited(since) if since + self.within >= now => {
                since + self.within + Time::from_nanos(1)
            }
            _ => Time::NEVER,
        }
    }

    #[inline]
    pub fn judge(
        &mut self,
        now: Time,
        is_message: bool,
        earlier: &[Self],
        facts: &Facts,
        view: &Recent,
        outbox: &mut Outbox,
    ) {
        let (spec, standing) = (&facts.spec, &facts.standing[self.output]);
        let counts = !self.is_free && (facts.is_testing || spec.outputs[self.output].is_alarm());
        let Some(bounds) = spec.requirements[self.requirement].bounds() else { return };
        let code = match *standing {
            Standing::Given(_, code) if counts => code,
            Standing::Awaited(since) if counts && now > since + self.within => f64::NAN,
            _ => {
                self.behind_since = None;
                return self.close(outbox);
            }
        };
        let passed = self.allowed.iter().any(|&ends| bounds.admit(ends, code));
        if !passed && self.reach == Reach::Some {
            self.undecided += u64::from(is_message);
            return;
        }
        let is_news = matches!(self.settled, Some((_, false))) || !passed && self.episode.is_none();
        if is_message || is_news {
            self.count(now, passed, code, facts, view, outbox);
        }
        if passed {
            self.end_breach(now, is_message, spec, view, outbox);
            self.time_answer(now, bounds, code);
        } else if self.episode.is_none() {
            let is_echo = earlier.iter().any(|it| it.tells_the_same(self, bounds));
            // The SA-BSN's outputs come in one message, whose absence its pace tells of.
            let is_told = spec.is_sa_bsn()
                && matches!(standing, Standing::Awaited(_))
                && !self.allowed.contains(&ON);
            self.episode = Some(
                (!is_echo && !is_told)
                    .then(|| self.breach(now, is_message, code, facts, view, outbox)),
            );
        } else if is_message || is_news {
            self.count_scene(now, code, facts, view, outbox);
        }
    }

    #[inline]
    fn count(
        &mut self,
        now: Time,
        passed: bool,
        code: f64,
        facts: &Facts,
        view: &Recent,
        outbox: &mut Outbox,
    ) {
        let standing = &facts.standing[self.output];
        let required = self.nearest(code);
        let is_sure = self.settled.as_mut().map(|(_, judged)| *judged = true).is_some()
            || self.reach == Reach::Some;
        let demand = if required[0].is_finite() { required[0] } else { required[1] };
        let most = facts.spec.outputs[self.output].values.len().max(2);
        if is_sure
            && self.demanded.len() < most
            && !self.demanded.contains(&demand)
            && matches!(standing, Standing::Given(..))
        {
            self.demanded.push(demand);
        }
        self.exercise.count(passed);
        if facts.is_testing && !facts.spec.is_sa_bsn() {
            outbox.cases.push(Answered {
                time: now,
                bed: facts.number,
                requirement: self.requirement,
                required,
                answer: if let Standing::Given(answer, _) = standing {
                    Some(answer.clone())
                } else {
                    None
                },
                passed,
                periodic: facts.is_periodic,
                values: (0..facts.spec.vitals.len()).map(|vital| view.value(vital)).collect(),
            });
        }
    }

    #[inline]
    fn end_breach(
        &mut self,
        now: Time,
        is_message: bool,
        spec: &Spec,
        view: &Recent,
        outbox: &mut Outbox,
    ) {
        if let Some(mut breach) = self.episode.take().flatten() {
            let unchanged = self.settled.map(|(ends, _)| (ends, self.vitals(spec, view)));
            if is_message && unchanged.is_some() && unchanged == breach.overdue {
                breach.came_late(now, self.within);
            }
            breach.file(now, outbox.log);
            self.behind_since = None;
        }
    }

    /// Notes how much of its deadline a right answer has left.
    #[inline]
    fn time_answer(&mut self, now: Time, bounds: &Bounds, code: f64) {
        let is_behind = self.ideal.is_some_and(|ends| !bounds.admit(ends, code));
        match self.behind_since {
            None if is_behind => self.behind_since = Some(now),
            Some(since) if !is_behind => {
                self.exercise.note_margin(self.within - (now - since));
                self.behind_since = None;
            }
            _ => {}
        }
    }

    #[cold]
    fn breach(
        &mut self,
        now: Time,
        is_message: bool,
        code: f64,
        facts: &Facts,
        view: &Recent,
        outbox: &mut Outbox,
    ) -> Breach {
        let (output, required) = (&facts.spec.outputs[self.output], self.nearest(code));
        let check = match facts.standing[self.output] {
            _ if output.is_alarm() && self.allowed.iter().all(|&it| it == ON) => Check::MissedAlarm,
            Standing::Awaited(_) => Check::Stall,
            _ if output.is_alarm() && code == 1.0 => Check::FalseAlarm,
            _ => Check::Wrong,
        };
        let (sentence, culprit) =
            blame::wrong_answer(now, self.requirement, required, self.blamed, facts, view);
        let mut breach = Breach::new(now, check, self.requirement, sentence, facts, outbox.log);
        if let Some(vital) = culprit {
            breach.blame(vital);
            self.blamed |= 1 << vital;
        }
        breach.overdue = (!is_message).then(|| (required, self.vitals(&facts.spec, view)));
        let (times, answers) = ((now, self.within), (required, code));
        breach.occurrence =
            blame::occurrence(breach.occurrence, times, answers, facts, view, outbox.log);
        outbox.log.count(breach.occurrence, |_| breach.example());
        breach.is_new = self.lasting != Some(check);
        self.lasting = Some(check).filter(|it| matches!(it, Check::MissedAlarm | Check::Stall));
        breach
    }

    /// An answer may stay wrong from one scene to the next.
    #[cold]
    fn count_scene(&self, now: Time, code: f64, facts: &Facts, view: &Recent, outbox: &mut Outbox) {
        let (Some(Some(began)), Some(_)) = (&self.episode, &outbox.log.census) else { return };
        let (required, position) = (self.nearest(code), self.requirement);
        let (times, answers) = ((now, self.within), (required, code));
        let occurrence =
            blame::occurrence(began.occurrence, times, answers, facts, view, outbox.log);
        if !occurrence.place.scene.is_settled() {
            return;
        }
        outbox.log.count(occurrence, |log| {
            let (sentence, culprit) = blame::wrong_answer(now, position, required, 0, facts, view);
            let mut breach =
                Breach::new(now, occurrence.place.check, position, sentence, facts, log);
            culprit.into_iter().for_each(|vital| breach.blame(vital));
            breach.example()
        });
    }

    /// The values of the vitals that the answer depends on.
    fn vitals(&self, spec: &Spec, view: &Recent) -> Vec<u64> {
        spec.vitals_behind(self.requirement).map(|vital| view.value(vital).to_bits()).collect()
    }

    fn nearest(&self, code: f64) -> [f64; 2] {
        let distance = |[least, most]: [f64; 2]| (least - code).max(code - most).max(0.0);
        let ideal = self.ideal.filter(|it| self.allowed.contains(it));
        let all = ideal.into_iter().chain(self.allowed.iter().copied());
        all.min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or([f64::NAN; 2])
    }

    /// Where two requirements demand the same answer, the first is the one that is named.
    fn tells_the_same(&self, later: &Self, bounds: &Bounds) -> bool {
        let among = |own: &[[f64; 2]], others: &[[f64; 2]]| {
            own.iter().all(|&[least, most]| {
                others.iter().any(|&it| bounds.admit(it, least) && bounds.admit(it, most))
            })
        };
        self.output == later.output
            && self.episode.is_some()
            && among(&self.allowed, &later.allowed)
            && among(&later.allowed, &self.allowed)
    }

    pub fn close(&mut self, outbox: &mut Outbox) {
        self.episode
            .take()
            .flatten()
            .into_iter()
            .for_each(|it| it.file(outbox.log.now, outbox.log));
    }

    /// Whether a hub with no delay would have its alarm on, and whether some choice demands that.
    pub fn demands_alarm(&self) -> [bool; 2] {
        [self.ideal == Some(ON), self.allowed.contains(&ON)]
    }

    /// Whether the alarm is wrong now, and if so whether it should be on.
    pub fn misses_alarm(&self) -> Option<bool> {
        self.episode.as_ref().map(|_| self.allowed.contains(&ON))
    }

    pub fn exercise(&self, spec: &Spec) -> Exercise {
        let (requirement, output) =
            (&spec.requirements[self.requirement], &spec.outputs[self.output]);
        let expression = requirement.expressions().next();
        let is_expectation = spec.is_expectation(self.requirement);
        let results =
            expression.and_then(|it| it.results()).filter(|_| output.kind != Some(Kind::Number));
        let answers = results
            .or((output.kind == Some(Kind::Truth) && !is_expectation).then(|| vec![0.0, 1.0]));
        let mut left = answers.clone().unwrap_or_default();
        left.retain(|it| !self.demanded.contains(it));
        left.dedup();
        let varies = answers.is_none()
            && !is_expectation
            && expression.is_some_and(|it| it.variables() != 0);
        let name = &spec.outputs.keys()[self.output];
        let lacks = match self.demanded.len() {
            _ if !left.is_empty() => {
                let left = left.iter().map(|&code| output.describe(&output.answer(code)));
                Some(format!("no answer of {name} had to be {}", text::list(left)))
            }
            0 => Some(format!("no answer of {name} was judged")),
            1 if varies => Some(format!("only one value of {name} was ever required")),
            _ => None,
        };
        Exercise { lacks, ..self.exercise.clone() }
    }
}

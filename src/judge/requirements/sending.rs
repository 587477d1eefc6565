//! Watches when an output is sent.

use std::collections::VecDeque;

use super::{
    Exercise, Outbox,
    bed::{Facts, Standing},
    blame::{Breach, circumstances},
};
use crate::{
    core::Time,
    judge::checks::Check,
    spec::{Recent, Sending, Spec, Variables},
};

const INSTANT: Time = Time::from_nanos(1);

pub struct SendingWatch {
    pub requirement: usize,
    pub output: usize,
    pub view: usize,
    sending: Sending,
    within: Time,
    variables: Variables,
    revision: Option<u64>,
    start: Time,
    /// Since when every choice of inputs has made the requirement apply.
    applies_since: Option<Time>,
    /// Of the latest message, or of a new start. None while messages may pass unseen.
    last: Option<Time>,
    /// For each vital, whether its reading completes a message that is to be answered.
    prompts: Vec<bool>,
    /// Messages that have been sent this instant, and earlier ones that still lack their answer.
    sent: Vec<Time>,
    unanswered: VecDeque<Time>,
    /// Those that may still lack it, if what came after a loss answered messages that were not seen.
    unclaimed: VecDeque<Time>,
    /// Until when an answer may be to a message that was not counted.
    uncounted_until: Time,
    /// With when the silence began, if it is one.
    episode: Option<(Breach, Option<Time>)>,
    exercise: Exercise,
}

impl SendingWatch {
    pub fn new(
        spec: &Spec,
        requirement: usize,
        output: usize,
        view: usize,
        sending: Sending,
        within: Time,
    ) -> Self {
        let prompts = |vital| sending == Sending::ForEachMessage && spec.ends_message(vital);
        Self {
            requirement,
            output,
            view,
            sending,
            within,
            variables: spec.requirements[requirement].when.variables(),
            revision: None,
            start: Time::ZERO,
            applies_since: None,
            last: Some(Time::ZERO),
            prompts: (0..spec.vitals.len()).map(prompts).collect(),
            sent: Vec::new(),
            unanswered: VecDeque::new(),
            unclaimed: VecDeque::new(),
            uncounted_until: Time::ZERO,
            episode: None,
            exercise: Exercise::default(),
        }
    }

    pub fn begin_at(&mut self, start: Time) {
        (self.start, self.last) = (start, Some(start));
    }

    /// Returns when it has to look at the reading.
    #[inline]
    pub fn read(&mut self, now: Time, vital: usize) -> Time {
        if !self.prompts[vital] {
            return Time::NEVER;
        }
        if self.uncounted_until == Time::NEVER {
            self.uncounted_until = now + self.within + INSTANT;
        }
        self.sent.push(now);
        now
    }

    /// Messages may have passed unseen, so no answer can be matched with its cause for a while.
    pub fn lose_count(&mut self) {
        self.unanswered.clear();
        self.uncounted_until = Time::NEVER;
    }

    pub fn restart(&mut self, now: Time, standing: &Standing, outbox: &mut Outbox) {
        self.close(now, outbox);
        self.lose_count();
        self.last = if let Standing::Awaited(since) = *standing { Some(since) } else { None };
    }

    pub fn follow(
        &mut self,
        now: Time,
        changed: Variables,
        facts: &Facts,
        view: &Recent,
        outbox: &mut Outbox,
    ) {
        let when = &facts.spec.requirements[self.requirement].when;
        if changed & self.variables != 0 || changed == Variables::MAX {
            let applies = match view.has_other_choices(self.variables, &mut self.revision) {
                true => !view.can_be(when)[0],
                false => self.applies_since.is_some(),
            };
            if !applies {
                self.close(now, outbox);
            }
            self.applies_since = applies.then(|| self.applies_since.unwrap_or(now));
        }
        let counts = self.last.is_some_and(|last| last <= now) && when.holds(&view.latest);
        if self.uncounted_until > Time::ZERO && when.holds(&view.latest) {
            while self.unclaimed.pop_front_if(|sent| *sent + self.within < now).is_some() {}
            self.unclaimed.extend(&self.sent);
        }
        self.unanswered.extend(self.sent.drain(..).filter(|_| counts));
        if self.due() > now {
            return;
        }
        let name = &facts.spec.outputs.keys()[self.output];
        match (self.sending, self.unanswered.pop_front()) {
            // It may have been answered by what was taken for an answer to an uncounted one.
            (_, Some(sent)) if sent < self.uncounted_until => {}
            (Sending::AtLeastEvery(_), _) => {
                let sentence = format!("no {name} came for ");
                self.fail(now, Check::Stall, sentence, facts, outbox);
            }
            _ => {
                let sentence = format!("a message got no {name} within {}", self.within);
                self.fail(now, Check::Stall, sentence, facts, outbox);
            }
        }
    }

    /// When the next message is overdue.
    #[inline]
    pub fn due(&self) -> Time {
        let last_moment = match self.sending {
            Sending::AtLeastEvery(pace) if self.episode.is_none() => self
                .silent_since()
                .zip(self.applies_since)
                .map(|(since, applies)| applies.max(since + pace)),
            _ => self.unanswered.front().map(|&sent| sent + self.within),
        };
        last_moment.unwrap_or(Time::NEVER) + INSTANT
    }

    /// A hub may take its whole deadline to notice that it has to send.
    #[inline]
    fn silent_since(&self) -> Option<Time> {
        let pace = if let Sending::AtLeastEvery(pace) = self.sending { pace } else { Time::ZERO };
        let began =
            if self.variables == 0 { self.start } else { self.applies_since? - self.within };
        Some(self.last?.max(began + (self.within - pace)).max(began))
    }

    #[inline]
    pub fn hear(
        &mut self,
        now: Time,
        is_repeat: bool,
        facts: &Facts,
        view: &Recent,
        outbox: &mut Outbox,
    ) {
        let (applies, name) =
            (self.applies_since.is_some(), &facts.spec.outputs.keys()[self.output]);
        let fault = match self.sending {
            Sending::AtLeastEvery(pace) => {
                if let (Some(last), Some(since), None) =
                    (self.last, self.applies_since, &self.episode)
                    && last >= since
                {
                    self.exercise.count(true);
                    self.exercise.note_margin(pace - (now - last));
                }
                None
            }
            Sending::Never => applies.then(|| format!("{name} was sent")),
            Sending::OnChange if applies && is_repeat => {
                Some(format!("{name} was sent again with no change"))
            }
            Sending::OnChange => {
                self.exercise.cases += u64::from(applies && self.last.is_some());
                None
            }
            Sending::ForEachMessage => match (self.may_answer(now), self.unanswered.pop_front()) {
                (_, Some(sent)) => {
                    self.exercise.count(true);
                    self.exercise.note_margin(self.within - (now - sent));
                    None
                }
                // A latched answer from before the start is no answer too many.
                (may_answer, None) if may_answer || now == self.start => None,
                _ => Some(format!("{name} was sent with no message to answer")),
            },
        };
        match fault {
            Some(sentence) => self.fail(
                now,
                Check::Unasked,
                sentence + &circumstances(self.variables, facts, view),
                facts,
                outbox,
            ),
            None => self.close(now, outbox),
        }
        self.last = Some(now);
    }

    /// Whether an answer may be to a message that a loss has put out of the count.
    fn may_answer(&mut self, now: Time) -> bool {
        while self.unclaimed.pop_front_if(|sent| *sent + self.within < now).is_some() {}
        self.uncounted_until > Time::ZERO
            && (now < self.uncounted_until + self.within || self.unclaimed.pop_front().is_some())
    }

    #[cold]
    fn fail(&mut self, now: Time, check: Check, sentence: String, facts: &Facts, outbox: &Outbox) {
        self.exercise.count(false);
        let silence =
            self.silent_since().filter(|_| matches!(self.sending, Sending::AtLeastEvery(_)));
        self.episode.get_or_insert_with(|| {
            (Breach::new(now, check, self.requirement, sentence, facts, outbox.log), silence)
        });
    }

    #[inline]
    pub fn close(&mut self, now: Time, outbox: &mut Outbox) {
        let has_applied = self.applies_since.is_some_and(|since| now > since);
        if self.sending == Sending::Never && self.last.is_some() && has_applied {
            self.exercise.count(true);
        }
        if let Some((mut breach, silence)) = self.episode.take() {
            breach.sentence.extend(silence.map(|since| format!("{:.1} s", (now - since).secs())));
            breach.file(now, outbox.log);
        }
    }

    pub fn exercise(&self) -> Exercise {
        let lacks = (self.exercise.cases == 0).then(|| "it never applied".into());
        Exercise { lacks, ..self.exercise.clone() }
    }
}

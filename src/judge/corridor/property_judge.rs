//! Judges one property on the samples of its signal, and keeps its margin.

use std::collections::VecDeque;

use super::{
    mean::Mean,
    property::{Manner, Margin, Property},
    sample::{Sample, Span},
};
use crate::core::Time;

/// How far back a steady signal's reversals are counted.
const MINUTE: Time = Time::from_secs(60);

pub struct PropertyJudge {
    pub name: String,
    pub property: Property,
    /// For each sensor, or only the first for a signal of the whole system.
    histories: Vec<History>,
    least_margin: Option<f64>,
    first_sample: Option<Time>,
    /// Whether the samples have gone on for long enough to break it.
    exercised: bool,
    /// Of the least, and of the most, that the signal may have been.
    means: [Mean; 2],
    /// How long a plan may take to have its effect.
    settling: Time,
}

#[derive(Clone, Default)]
struct History {
    /// The samples since the last that fitted the bounds by itself, as far as they still count.
    outside: VecDeque<(Time, Sample)>,
    is_broken: bool,
    /// The furthest point of the current swing, and whether that rises.
    extreme: Option<(f64, bool)>,
    reversals: VecDeque<Time>,
}

impl PropertyJudge {
    pub fn new(name: &str, property: &Property, sensors: usize, settling: Time) -> Self {
        Self {
            name: name.into(),
            property: property.clone(),
            histories: vec![History::default(); sensors],
            least_margin: None,
            first_sample: None,
            exercised: false,
            means: Default::default(),
            settling,
        }
    }

    /// For how long after an injected fault its part stays in doubt. None if the property has to
    /// hold under faults too.
    pub fn aftermath(&self) -> Option<Time> {
        match self.property.holds {
            Manner::Always | Manner::Reversals(_) => None,
            Manner::RestoredWithin(_) => Some(Time::ZERO),
            Manner::OnAverage => Some(self.settling),
        }
    }

    /// Takes a second's samples, one for each sensor or a single one. Returns the position of each
    /// with which the property breaks, and the figure that breaks it.
    pub fn sample(&mut self, now: Time, samples: Vec<Option<Sample>>) -> Vec<(usize, f64)> {
        if self.property.holds == Manner::OnAverage {
            self.average(now, &samples);
            return Vec::new();
        }
        let breaks = |(at, sample)| Some((at, self.follow(now, at, sample)?));
        samples.into_iter().enumerate().filter_map(breaks).collect()
    }

    fn follow(&mut self, now: Time, at: usize, sample: Option<Sample>) -> Option<f64> {
        let (history, property) = (&mut self.histories[at], &self.property);
        let Some(sample) = sample else {
            *history = History::default();
            return None;
        };
        let mut span = sample.span();
        if let Manner::Reversals(swing) = property.holds {
            span = history.reversals(now, span.most, swing).into();
        }
        let margin = if let Manner::RestoredWithin(limit) = property.holds {
            if span != Span::ANY {
                self.exercised |= now > *self.first_sample.get_or_insert(now) + limit;
            }
            limit.secs() - history.time_outside(now, sample, limit, property).secs()
        } else {
            self.exercised = true;
            property.margin(span)
        };
        self.least_margin = Some(self.least_margin.map_or(margin, |it| it.min(margin)));
        let was_broken = std::mem::replace(&mut history.is_broken, margin < 0.0);
        (history.is_broken && !was_broken).then(|| property.nearest(span))
    }

    fn average(&mut self, now: Time, samples: &[Option<Sample>]) {
        let known = || samples.iter().flatten().map(Sample::span).filter(|&it| it != Span::ANY);
        let count = known().count() as f64;
        if now >= self.settling && count > 0.0 {
            self.means[0].add(known().map(|span| span.least).sum::<f64>() / count);
            self.means[1].add(known().map(|span| span.most).sum::<f64>() / count);
        }
    }

    fn mean(&self) -> Option<Span> {
        let [least, most] = self.means.map(|mean| mean.value());
        Some(Span { least: least?, most: most? })
    }

    /// The session's mean, if that is out of bounds. Unless the session `stands_for_all` seeds, the
    /// whole of its interval has to be.
    pub fn failing_mean(&self, stands_for_all: bool) -> Option<f64> {
        let mean = self.mean()?;
        let [below, above] =
            self.means.map(|it| if stands_for_all { Some(0.0) } else { it.doubt() });
        let widened = Span { least: mean.least - below?, most: mean.most + above? };
        (self.property.margin(widened) < 0.0).then(|| self.property.nearest(mean))
    }

    pub fn margin(&self) -> Margin {
        let (kind, unit) = match self.property.holds {
            Manner::Always => ("state", ""),
            Manner::RestoredWithin(_) => ("sequence", "s"),
            Manner::Reversals(_) => ("sequence", "a minute"),
            Manner::OnAverage => (Margin::ENSEMBLE, ""),
        };
        let of_mean = self.mean().filter(|_| self.means[0].doubt().is_some());
        let of_mean = of_mean.map(|mean| self.property.margin(mean));
        Margin {
            property: self.name.clone(),
            kind,
            margin: self.least_margin.filter(|_| self.exercised).or(of_mean),
            unit,
            requires: self.property.to_string(),
            check: self.property.check(),
        }
    }
}

impl History {
    /// For how long no choice among the parts' values has fitted the bounds.
    fn time_outside(&mut self, now: Time, sample: Sample, limit: Time, of: &Property) -> Time {
        if of.margin(sample.span()) >= 0.0 {
            self.outside.clear();
            return Time::ZERO;
        }
        // Past the limit, only where the outage began matters.
        while self.outside.get(2).is_some_and(|(time, _)| *time + limit < now) {
            self.outside.remove(1);
        }
        let mut choices = sample.clone();
        self.outside.push_back((now, sample));
        let unexplained = self.outside.iter().rev().take_while(|(_, earlier)| {
            choices.allow(earlier);
            // A lone value that jumps across its bounds was never inside them.
            choices.0.len() == 1 || of.margin(choices.span()) < 0.0
        });
        unexplained.last().map_or(Time::ZERO, |(since, _)| now - *since)
    }

    fn reversals(&mut self, now: Time, value: f64, swing: f64) -> f64 {
        let (extreme, rising) = self.extreme.unwrap_or((value, true));
        let back = if rising { extreme - value } else { value - extreme };
        self.extreme = Some(if back > swing {
            (value, !rising)
        } else {
            (if back < 0.0 { value } else { extreme }, rising)
        });
        self.reversals.extend((back > swing).then_some(now));
        while self.reversals.pop_front_if(|time| *time + MINUTE < now).is_some() {}
        self.reversals.len() as f64
    }
}

//! Where two versions' answers on one output part.

use std::ops::Range;

use itertools::Itertools;
use serde_json::Value;

use super::trace::Lane;
use crate::{core::Time, judge::checks::Check};

/// Messages are counted in windows this long, and over the whole session.
const WINDOW: Time = Time::from_secs(20);

/// One output of the earlier version, and of the present one.
pub struct Pair<'a> {
    pub lanes: [&'a Lane; 2],
    /// For how long equal hubs may disagree, since their timers are not in step.
    pub slack: Time,
    pub tolerance: f64,
    pub end: Time,
}

/// A stretch in which the inputs stand still and the answers differ.
#[derive(Clone, Debug)]
pub struct Parting {
    pub span: Range<Time>,
    /// For which the inputs stand.
    pub scene: Range<Time>,
    /// Null if a version has not answered yet.
    pub answers: [Value; 2],
    /// The version that gave the other's answer at the end, and how long after it.
    pub slower: Option<(usize, Time)>,
}

impl Parting {
    pub fn check(&self) -> Check {
        if self.slower.is_some() { Check::Retimed } else { Check::Changed }
    }
}

impl Pair<'_> {
    /// None while it is unknown.
    fn answers(&self, time: Time) -> Option<[&Value; 2]> {
        let [old, new] =
            self.lanes.map(|it| it.answers.at(time).map_or(Some(&Value::Null), |it| it.1.as_ref()));
        Some([old?, new?])
    }

    fn is_apart(&self, time: Time) -> bool {
        self.answers(time).is_some_and(|[old, new]| match (old.as_f64(), new.as_f64()) {
            (Some(old), Some(new)) => (old - new).abs() > self.tolerance + ROUNDING * old.abs(),
            _ => old != new,
        })
    }

    /// `changes` are those of the inputs, in order. It also gives the time that could be compared.
    pub fn partings(&self, changes: &[Time]) -> (Vec<Parting>, Time) {
        let moments = self.lanes.iter().map(|it| it.answers.times()).kmerge().dedup().collect_vec();
        let (mut partings, mut compared) = (Vec::new(), Time::ZERO);
        let bounds = [Time::ZERO].into_iter().chain(changes.iter().copied());
        let bounds = bounds.take_while(|&it| it < self.end).chain([self.end]);
        for (start, end) in bounds.tuple_windows().filter(|&(start, end)| end - start > self.slack)
        {
            let [first, last] = [start, end].map(|time| moments.partition_point(|&it| it < time));
            let times =
                [start].into_iter().chain(moments[first..last].iter().copied()).chain([end]);
            let pieces =
                times.dedup().tuple_windows().filter(|&(from, _)| self.answers(from).is_some());
            let pieces = pieces.inspect(|&(from, until)| compared = compared + (until - from));
            let apart = pieces.filter(|&(from, _)| self.is_apart(from));
            let apart =
                apart.coalesce(|a, b| if a.1 == b.0 { Ok((a.0, b.1)) } else { Err((a, b)) });
            // How long a hub takes to come up has no part in its first answer's delay.
            let is_starting =
                |from| self.answers(from).is_some_and(|it| it.contains(&&Value::Null));
            let slack = |from| self.slack * if is_starting(from) { 3 } else { 1 };
            let long = apart.filter(|&(from, until)| until - from > slack(from));
            partings.extend(long.filter_map(|(from, until)| self.parting(from..until, start..end)));
        }
        // What is over within a delay that the output has elsewhere is that delay again.
        let delay = partings.iter().filter_map(|it| it.slower).map(|it| it.1).max();
        partings.retain(|it| it.slower.is_some() || Some(it.span.end - it.span.start) > delay);
        (partings, compared)
    }

    fn parting(&self, span: Range<Time>, scene: Range<Time>) -> Option<Parting> {
        let last = span.end - Time::from_nanos(1);
        let step = |side: usize, time: Time| self.lanes[side].answers.at(time);
        let delay = |side: usize| {
            let (since, _) =
                step(1 - side, last).filter(|&it| Some(it) == step(1 - side, span.end))?;
            let stood = step(side, span.start - Time::from_nanos(1)) == step(side, last);
            (*since >= scene.start && span.end < scene.end && stood)
                .then_some((side, span.end - *since))
        };
        let answers = self.answers(last)?.map(Value::clone);
        Some(Parting { slower: (0..2).find_map(delay), span, scene, answers })
    }

    /// The first window in which the versions sent other numbers of messages, with those numbers.
    pub fn other_pace(&self) -> Option<(Range<Time>, [usize; 2])> {
        let starts = (0..).map(|at| WINDOW * at).take_while(|&it| it < self.end);
        let windows = starts.map(|start| (start..self.end.min(start + WINDOW), 20));
        windows.chain([(Time::ZERO..self.end, 100)]).find_map(|(span, one_in)| {
            let count = |times: &[Time]| {
                let before = |end: Time| times.partition_point(|&it| it < end);
                before(span.end) - before(span.start)
            };
            let is_lossy = |lane: &&Lane| {
                let steps = &lane.answers.0;
                let last = steps.partition_point(|it| it.0 < span.end);
                let first = steps.partition_point(|it| it.0 < span.start).saturating_sub(1);
                steps[first..last].iter().any(|it| it.1.is_none())
            };
            let [old, new] = self.lanes.map(|it| count(&it.messages));
            // A message at either end may fall on the other side.
            let allowed = if self.slack == Time::ZERO { 0 } else { 2 + old / one_in };
            (old.abs_diff(new) > allowed && !self.lanes.iter().any(is_lossy))
                .then_some((span, [old, new]))
        })
    }
}

/// What reordering a sum of 32-bit numbers can change.
const ROUNDING: f64 = 4.0 * f32::EPSILON as f64;

impl Lane {
    /// The usual time between two messages, if it repeats its answers as a timer would.
    pub fn period(&self) -> Option<Time> {
        let gaps = self.messages.iter().tuple_windows().map(|(&one, &next)| next - one);
        let gaps = gaps.sorted().collect_vec();
        (self.messages.len() > self.answers.0.len()).then(|| gaps.get(gaps.len() / 2).copied())?
    }
}

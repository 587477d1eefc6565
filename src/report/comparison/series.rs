//! One answer of two hubs over time, and the stretches in which they give different ones.

use std::{cmp::Ordering, ops::Range};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    run::timeline::{OutputLane, Timeline},
    spec::{sa_bsn::Level, spell},
};

/// The least and the greatest answer in a window, or none if the hub gave none.
type Answers = Option<[f64; 2]>;

pub struct Series {
    pub lane: OutputLane,
    /// The SA-BSN's level changes with each reading, so its mean stands for a window.
    is_mean: bool,
    windows: Vec<[Answers; 2]>,
}

/// How two hubs differ in a window.
#[derive(PartialEq)]
enum Parting {
    Greater(usize),
    Silent(usize),
}

impl Series {
    /// Each answer that both sessions have, in these windows of time.
    pub fn all(sides: [&Timeline; 2], windows: &[Range<f64>]) -> Vec<Self> {
        let over_time = |answers: &dyn Fn(usize, Range<f64>) -> Answers| {
            windows.iter().map(|window| [0, 1].map(|side| answers(side, window.clone()))).collect()
        };
        if sides.iter().all(|side| side.outputs.is_empty()) {
            let windows = over_time(&|side, span| sides[side].mean_level(span).map(|it| [it; 2]));
            return vec![Self { lane: OutputLane::of_levels(), is_mean: true, windows }];
        }
        let shared = sides[0].outputs.iter().enumerate().filter_map(|(first, lane)| {
            let positions = [first, sides[1].outputs.iter().position(|it| it == lane)?];
            let windows = over_time(&|side, span| sides[side].answers(positions[side], span));
            Some(Self { lane: lane.clone(), is_mean: false, windows })
        });
        shared.collect()
    }

    fn parting(&self, pair: &[Answers; 2]) -> Option<Parting> {
        let exceeds =
            |a: [f64; 2], b: [f64; 2]| if self.is_mean { a[0] - b[1] >= 1.0 } else { a[0] > b[1] };
        match *pair {
            [Some(a), Some(b)] if exceeds(a, b) => Some(Parting::Greater(0)),
            [Some(a), Some(b)] if exceeds(b, a) => Some(Parting::Greater(1)),
            [None, Some(_)] => Some(Parting::Silent(0)),
            [Some(_), None] => Some(Parting::Silent(1)),
            _ => None,
        }
    }

    /// The runs of windows in which the hubs differ in the same way, so that each run's own figures
    /// differ too.
    pub fn stretches(&self) -> Vec<Range<usize>> {
        let (mut stretches, mut start) = (Vec::new(), 0);
        for run in self.windows.chunk_by(|a, b| self.parting(a) == self.parting(b)) {
            stretches.extend(self.parting(&run[0]).map(|_| start..start + run.len()));
            start += run.len();
        }
        stretches
    }

    pub fn describe(&self, stretch: &Range<usize>, side: usize) -> String {
        let all = self.windows[stretch.clone()].iter().filter_map(|pair| pair[side]).flatten();
        let Some((least, most)) = all.clone().minmax().into_option() else {
            return "silent".into();
        };
        if self.is_mean {
            let mean = all.sum::<f64>() / (2 * stretch.len()) as f64;
            return format!("{} ({mean:.1})", Level::name(Level::from_repr(mean.round() as usize)));
        }
        [least, most].map(|code| self.name(code)).iter().dedup().join(" to ")
    }

    fn name(&self, code: f64) -> String {
        let named = self.lane.names.iter().find(|it| it.0 == code);
        named.map_or_else(
            || format!("{} {}", spell(code), self.lane.unit).trim().into(),
            |it| it.1.clone(),
        )
    }

    /// Its lines and its scale, in a box from 0 to 100 both ways.
    pub fn plot(&self) -> Value {
        let codes = self.lane.names.iter().map(|it| it.0);
        let all = codes.clone().chain(self.windows.iter().flatten().flatten().flatten().copied());
        let (least, most) = all.minmax().into_option().unwrap_or_default();
        let y = |code: f64| match most.total_cmp(&least) {
            Ordering::Greater => (1000.0 * (most - code) / (most - least)).round() / 10.0,
            _ => 50.0,
        };
        let ticks = if self.lane.names.is_empty() { vec![least, most] } else { codes.collect() };
        let width = 100.0 / self.windows.len() as f64;
        let line = |side: usize| {
            let steps = self.windows.iter().enumerate().filter_map(|(at, pair)| {
                let [low, high] = pair[side]?;
                let goes_on = at > 0 && self.windows[at - 1][side].is_some();
                let (pen, x) = (if goes_on { 'L' } else { 'M' }, width * at as f64);
                Some(format!("{pen}{x:.2} {}h{width:.3}", y(low.midpoint(high))))
            });
            steps.collect::<String>()
        };
        json!({
            "name": self.lane.name,
            "ticks": ticks.into_iter().dedup().map(|it| (y(it), self.name(it))).collect_vec(),
            "lines": [line(0), line(1)],
        })
    }
}

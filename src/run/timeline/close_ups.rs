//! The moments of findings in fine bins, however long the session.

use std::ops::Range;

use super::{
    bin::{Bin, Latest, Mark},
    strip::{Binner, Strip},
};
use crate::{core::Time, spec::Spec};

/// A finding may be filed long after it began, so between one and two times as many are kept.
const MARKS_IN_A_CHUNK: usize = 1 << 15;
const MOST_CLOSE_UPS: usize = 32;
const MOST_BINS: usize = 128;
/// Bins times lanes, in each.
const MOST_CELLS: usize = 1_100;

pub struct CloseUps {
    reach: Reach,
    most_bins: usize,
    /// The older and the newer.
    chunks: [Chunk; 2],
    /// Each scene that was asked for, and whether it has been taken.
    scenes: Vec<(Range<Time>, bool)>,
    due: Time,
    strips: Vec<Strip>,
}

#[derive(Clone)]
struct Chunk {
    start: Time,
    before: Latest,
    marks: Vec<(Time, Mark)>,
}

/// How much of the time before a finding, and after it, makes its scene.
#[derive(Clone, Copy)]
pub struct Reach {
    before: Time,
    after: Time,
}

impl Reach {
    /// Far enough back to show how the spec's timers started, and how a sensor fell silent.
    pub fn of(spec: &Spec) -> Self {
        let lasts = spec.vitals.values().map(|it| it.lasts).filter(|&it| it < Time::NEVER);
        let before = spec.settling() + lasts.max().unwrap_or_default() + Time::from_secs(2);
        Self { before, after: before / 3 + Time::from_secs(2) }
    }

    /// In whole seconds.
    pub fn around(self, moment: Time) -> Range<Time> {
        (moment - self.before).whole_seconds()..(moment + self.after).whole_seconds()
    }
}

impl CloseUps {
    pub fn new(reach: Reach, lanes: usize, before: Latest) -> Self {
        let chunk = Chunk { start: Time::ZERO, before, marks: Vec::new() };
        let (scenes, strips) = Default::default();
        let most_bins = MOST_BINS.min(MOST_CELLS / lanes).max(16);
        Self { reach, most_bins, chunks: [chunk.clone(), chunk], scenes, due: Time::NEVER, strips }
    }

    /// `before` is what stood before this mark.
    #[inline(always)]
    pub fn add(&mut self, now: Time, mark: Mark, before: &Latest) {
        if now >= self.due || self.chunks[1].marks.len() == MARKS_IN_A_CHUNK {
            self.catch_up(now, before);
        }
        self.chunks[1].marks.push((now, mark));
    }

    pub fn ask_for(&mut self, moment: Time) {
        let scene = self.reach.around(moment);
        if self.scenes.len() < MOST_CLOSE_UPS && self.scenes.iter().all(|it| it.0 != scene) {
            self.due = self.due.min(scene.end);
            self.scenes.push((scene, false));
        }
    }

    /// Those that show more than bins of this width, in seconds.
    pub fn finish(mut self, end: Time, width: f64) -> Vec<Strip> {
        self.scenes.iter_mut().for_each(|(scene, _)| scene.end = scene.end.min(end));
        self.take_scenes(Time::NEVER);
        self.strips.retain(|it| it.width < width);
        self.strips
    }

    #[cold]
    fn catch_up(&mut self, now: Time, before: &Latest) {
        self.take_scenes(now);
        if self.chunks[1].marks.len() == MARKS_IN_A_CHUNK {
            self.chunks.swap(0, 1);
            let chunk = &mut self.chunks[1];
            (chunk.start, chunk.before) = (now, before.clone());
            chunk.marks.clear();
        }
    }

    fn take_scenes(&mut self, now: Time) {
        let [older, newer] = &self.chunks;
        for (scene, taken) in self.scenes.iter_mut().filter(|it| !it.1 && it.0.end <= now) {
            *taken = true;
            // What has been forgotten shows only in the whole.
            if scene.start < older.start {
                continue;
            }
            let mut marks = older.marks.iter().chain(&newer.marks).peekable();
            let (mut latest, mut earlier) = (older.before.clone(), Bin::after(&older.before));
            while let Some(&(_, mark)) = marks.next_if(|it| it.0 < scene.start) {
                earlier.add(mark, &mut latest);
            }
            let mut binner = Binner::new(scene.start, self.most_bins, latest);
            marks.filter(|it| it.0 < scene.end).for_each(|&(time, mark)| binner.add(time, mark));
            self.strips.push(binner.finish(scene.end));
        }
        let waiting = self.scenes.iter().filter(|it| !it.1);
        self.due = waiting.map(|it| it.0.end).fold(Time::NEVER, Time::min);
    }
}

//! The messages of a bag that a session needs, topic by topic and in order of time.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;
use indicatif::ProgressBar;

use super::{
    Message, Route, Sink, Topic,
    spool::{Reader, Spool, Tape},
};
use crate::{
    core::Time,
    link::{
        recording::input::ZSTD,
        wire::{extract::Extract, fields::MAX_RECORD},
    },
};

/// If even a topic's quickest message took longer to the recorder, the two have different clocks.
const LONGEST_DELAY: Time = Time::from_secs(10);
/// A file continues another if it begins no more than this before or after that one's end.
const SEAM: Time = Time::from_secs(5);
const MAX_TRACKS: usize = 10_000;

pub struct Bag {
    spool: Arc<Spool>,
    pub(super) tracks: Vec<Track>,
    /// Also those that the session does not need.
    pub topics: BTreeSet<String>,
    /// When its first and its last message were logged.
    pub(super) span: [Time; 2],
    pub(super) cut_off: bool,
    /// Whether its files hold their messages roughly as they were logged.
    pub(super) in_order: bool,
    /// Whether the bag's own numbers count the messages of each topic, and not all together.
    pub(super) numbers_each_topic: bool,
}

/// The messages on one topic, or those of one source on it.
pub struct Track {
    pub topic: Topic,
    pub source: String,
    tape: Tape,
    /// Each by the recorder's clock, and by the publisher's.
    first: [Time; 2],
    last: [Time; 2],
    in_order: [bool; 2],
    /// From publishing to logging. None if a message seems to have been logged first.
    least_delay: Option<Time>,
    has_publish_times: bool,
}

impl Bag {
    /// Reads one file.
    pub fn load(
        path: &Path,
        routes: &[Route],
        spool: &Arc<Spool>,
        progress: &ProgressBar,
    ) -> Result<Self> {
        let mut collector = Collector {
            bag: Self {
                spool: spool.clone(),
                tracks: Vec::new(),
                topics: BTreeSet::new(),
                span: [Time::NEVER, Time::ZERO],
                cut_off: false,
                in_order: true,
                numbers_each_topic: false,
            },
            routes,
            channels: HashMap::default(),
            unpacker: zstd::bulk::Decompressor::new()?,
            unpacked: Vec::new(),
            number: 0,
            unstamped: 0,
        };
        let cut_off = super::read(path, progress, &mut collector)?;
        let mut bag = Self { cut_off, ..collector.bag };
        bag.numbers_each_topic |= bag.tracks.len() == 1;
        bag.tracks.iter_mut().try_for_each(|track| spool.finish(&mut track.tape))?;
        Ok(bag)
    }

    pub fn start(&self) -> Time {
        self.span[0]
    }

    /// Whether a file takes up where this ends, as those of a split recording do.
    pub fn is_continued_by(&self, next: &Self) -> bool {
        let ([start, end], [next_start, next_end]) = (self.span, next.span);
        let is_later = next_start > start && next_end >= end;
        let overlap = SEAM.min((end - start) / 4);
        // A recorder that stops right after a split leaves a file with no message.
        next_start == Time::NEVER || is_later && (end - overlap..=end + SEAM).contains(&next_start)
    }

    pub fn join(mut self, next: Self) -> Self {
        for track in next.tracks {
            match self.tracks.iter_mut().find(|it| it.is(&track.topic, &track.source)) {
                Some(earlier) => earlier.join(track),
                None => self.tracks.push(track),
            }
        }
        self.topics.extend(next.topics);
        self.span = [self.span[0].min(next.span[0]), self.span[1].max(next.span[1])];
        self.cut_off |= next.cut_off;
        self.in_order &= next.in_order;
        self.numbers_each_topic |= next.numbers_each_topic;
        self
    }

    /// Only then can it be played.
    pub fn sort(&mut self) -> Result<()> {
        for track in &mut self.tracks {
            let clock = usize::from(track.delay().is_some());
            if !track.in_order[clock] {
                let key = |it: &Message| ([it.logged, it.published][clock], it.number);
                track.tape = self.spool.sort(&track.tape, key)?;
            }
        }
        Ok(())
    }

    pub fn has_messages_on(&self, topic: &str) -> bool {
        self.tracks.iter().any(|track| track.topic.name == topic)
    }

    pub(super) fn read<'a>(&'a self, track: &'a Track) -> Result<Reader<'a>> {
        self.spool.read(&track.tape)
    }
}

impl Track {
    fn new(topic: Topic, source: String) -> Self {
        Self {
            topic,
            source,
            tape: Tape::default(),
            first: [Time::NEVER; 2],
            last: [Time::ZERO; 2],
            in_order: [true; 2],
            least_delay: Some(Time::NEVER),
            has_publish_times: false,
        }
    }

    fn is(&self, topic: &Topic, source: &str) -> bool {
        self.source == source && self.topic == *topic
    }

    /// The least time from publishing to logging. None if the publish times are of no use.
    pub fn delay(&self) -> Option<Time> {
        self.least_delay.filter(|&delay| self.has_publish_times && delay <= LONGEST_DELAY)
    }

    #[inline]
    fn note(&mut self, Message { logged, published, .. }: Message) {
        for (clock, time) in [logged, published].into_iter().enumerate() {
            self.in_order[clock] &= time >= self.last[clock];
            (self.first[clock], self.last[clock]) = (self.first[clock].min(time), time);
        }
        let delay = (logged >= published).then(|| logged - published);
        self.least_delay = self.least_delay.min(delay);
        self.has_publish_times |= logged != published;
    }

    fn join(&mut self, later: Self) {
        for clock in 0..2 {
            self.in_order[clock] &= later.in_order[clock] && later.first[clock] >= self.last[clock];
        }
        self.last = later.last;
        self.least_delay = self.least_delay.min(later.least_delay);
        self.has_publish_times |= later.has_publish_times;
        self.tape.append(later.tape);
    }
}

struct Collector<'a> {
    bag: Bag,
    routes: &'a [Route],
    /// None for one that is not needed.
    channels: HashMap<u32, Option<Channel>>,
    unpacker: zstd::bulk::Decompressor<'static>,
    unpacked: Vec<u8>,
    /// Of the latest message.
    number: u32,
    /// How many messages had the time zero.
    unstamped: u64,
}

struct Channel {
    topic: Topic,
    splits_by: Option<String>,
    source: Option<Extract>,
    /// That of its latest message.
    track: Option<usize>,
}

impl Sink for Collector<'_> {
    fn declare(&mut self, channel: u32, topic: Topic) -> Result<bool> {
        self.bag.topics.insert(topic.name.clone());
        let route = self.routes.iter().find(|route| route.topic == topic.name);
        let known = route.map(|it| Channel {
            topic,
            splits_by: it.source.clone(),
            source: None,
            track: None,
        });
        Ok(self.channels.entry(channel).or_insert(known).is_some())
    }

    #[inline]
    fn take(&mut self, channel: u32, message: Message) -> Result<()> {
        let (bag, mut message) = (&mut self.bag, message);
        if message.published == Time::ZERO {
            message.published = message.logged;
        }
        // A recorder on simulated time stamps zero until it hears the clock. This keeps the order.
        if message.logged == Time::ZERO {
            let time = Time::from_nanos(self.unstamped);
            (message.logged, message.published, self.unstamped) = (time, time, self.unstamped + 1);
        }
        bag.in_order &= message.logged + SEAM >= bag.span[1];
        bag.span = [bag.span[0].min(message.logged), bag.span[1].max(message.logged)];
        let channel = self.channels.get_mut(&channel);
        let Some(channel) = channel.context("a message comes before its topic is declared")? else {
            return Ok(());
        };
        bag.numbers_each_topic |=
            message.number <= std::mem::replace(&mut self.number, message.number);

        // CDR begins with a zero, so nothing else looks like `--compression-mode message`.
        if message.bytes.starts_with(&ZSTD) && channel.topic.encoding == "cdr" {
            unpack(&mut self.unpacker, message.bytes, &mut self.unpacked)
                .with_context(|| format!("a compressed message on {}", channel.topic.name))?;
            message = Message { bytes: &self.unpacked, ..message };
        }
        let track = match channel.track {
            Some(track) if channel.splits_by.is_none() => track,
            _ => channel.find_track(message.bytes, &mut bag.tracks)?,
        };
        bag.tracks[track].note(message);
        bag.spool.push(&mut bag.tracks[track].tape, message)
    }
}

impl Channel {
    fn find_track(&mut self, message: &[u8], tracks: &mut Vec<Track>) -> Result<usize> {
        let place = || format!("a message on {}", self.topic.name);
        if let (Some(field), None) = (&self.splits_by, &self.source) {
            self.source = Some(Extract::new(&self.topic.schema()?, &[field]).with_context(place)?);
        }
        self.source.iter_mut().try_for_each(|it| it.read(message)).with_context(place)?;
        let source = self.source.as_ref().map_or("", |it| it.text(0));
        let track = tracks.iter().position(|it| it.is(&self.topic, source)).unwrap_or_else(|| {
            tracks.push(Track::new(self.topic.clone(), source.into()));
            tracks.len() - 1
        });
        ensure!(
            track < MAX_TRACKS,
            "it has more topics and sources than the limit of {MAX_TRACKS}"
        );
        Ok(*self.track.insert(track))
    }
}

fn unpack(
    unpacker: &mut zstd::bulk::Decompressor,
    packed: &[u8],
    plain: &mut Vec<u8>,
) -> Result<()> {
    let size = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten();
    plain.clear();
    plain.reserve(size.unwrap_or(u64::MAX).min(MAX_RECORD as u64) as usize);
    Ok(unpacker.decompress_to_buffer(packed, plain).map(drop)?)
}

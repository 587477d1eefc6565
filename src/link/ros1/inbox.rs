//! All that comes to the tester. It reads the publishers' sockets itself, so a message that has
//! been sent is never on its way between two threads.

use std::{
    collections::VecDeque,
    ffi::{c_int, c_long, c_short, c_ulong, c_void},
    io::{self, Read, Write},
    os::{fd::AsRawFd, unix::net::UnixStream},
    ptr,
    sync::mpsc,
    time::Duration,
};

use super::{News, QUEUE, node::Source};
use crate::link::wire::codec::Topic;

const READABLE: c_short = 1;

/// A `pollfd`.
#[repr(C)]
struct Watch {
    file: c_int,
    wanted: c_short,
    found: c_short,
}

unsafe extern "C" {
    fn ppoll(all: *mut Watch, count: c_ulong, wait: &[c_long; 2], mask: *const c_void) -> c_int;
}

pub struct Inbox {
    /// The outcomes come first.
    sources: Vec<Source>,
    /// From the node's other threads, which then ring the bell.
    letters: mpsc::Receiver<Letter>,
    bell: UnixStream,
    unread: VecDeque<News>,
}

pub enum Letter {
    News(News),
    Source(Source),
}

/// The end for the other threads.
pub struct Post {
    letters: mpsc::SyncSender<Letter>,
    bell: UnixStream,
}

impl Post {
    /// Whether anyone still listens.
    pub fn send(&self, letter: Letter) -> bool {
        let sent = self.letters.send(letter).is_ok();
        // A bell that is full rings already.
        _ = (&self.bell).write(&[0]);
        sent
    }
}

impl Inbox {
    pub fn new() -> io::Result<(Post, Self)> {
        let ((sender, letters), (rope, bell)) = (mpsc::sync_channel(QUEUE), UnixStream::pair()?);
        rope.set_nonblocking(true)?;
        let inbox = Self { sources: Vec::new(), letters, bell, unread: VecDeque::new() };
        Ok((Post { letters: sender, bell: rope }, inbox))
    }

    /// It may give up before the time is over.
    pub fn next(&mut self, wait: Duration) -> Option<News> {
        if self.unread.is_empty() {
            self.fetch(wait);
        }
        self.unread.pop_front()
    }

    fn fetch(&mut self, wait: Duration) {
        let files = self.sources.iter().map(AsRawFd::as_raw_fd).chain([self.bell.as_raw_fd()]);
        let mut watches: Vec<_> =
            files.map(|file| Watch { file, wanted: READABLE, found: 0 }).collect();
        let wait = [wait.as_secs() as c_long, wait.subsec_nanos() as c_long];
        // SAFETY: it writes only to the watches, and a timespec is two longs.
        unsafe { ppoll(watches.as_mut_ptr(), watches.len() as c_ulong, &wait, ptr::null()) };
        // The outcomes are looked at first and read last, so none overtakes what led to it.
        for at in (0..self.sources.len()).rev() {
            if watches[at].found != 0 && self.sources[at].read(&mut self.unread).is_err() {
                // Whether a publisher that has left matters is for the look at the graph to say.
                self.sources.remove(at);
            }
        }
        if watches.last().is_some_and(|bell| bell.found != 0) {
            _ = self.bell.read(&mut [0; 256]);
            self.open_letters();
        }
    }

    fn open_letters(&mut self) {
        for letter in self.letters.try_iter().take(QUEUE) {
            match letter {
                Letter::News(news) => self.unread.push_back(news),
                Letter::Source(source) => {
                    source.stand();
                    self.sources.push(source);
                    self.sources.sort_by_key(|it| it.topic() != Topic::Outcome);
                }
            }
        }
    }
}

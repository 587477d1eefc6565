//! Asks the kernel whether some processes have finished all that they were given.
//!
//! A message on loopback wakes its receiver before the sender's call returns, and each thread
//! wakes the next before it sleeps. So some thread is runnable until the work is done, however
//! long a loaded machine keeps it waiting. No thread can be left out: one that only keeps house may
//! hold a lock that the others wait for.

use std::{
    ffi::{c_int, c_long},
    fs::{self, File},
    os::unix::fs::FileExt,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, getpid};

/// A thread that sleeps by the clock is in the middle of some work, unless it has done nothing
/// else for this long.
const LONGEST_NAP: Duration = Duration::from_secs(2);
/// The longest that `wait` takes.
const A_WHILE: Duration = Duration::from_millis(100);
const LONGEST_USUAL: Duration = Duration::from_micros(150);

unsafe extern "C" {
    fn clock_getcpuclockid(process: c_int, clock: &mut c_int) -> c_int;
    fn clock_gettime(clock: c_int, time: &mut [c_long; 2]) -> c_int;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doing {
    Nothing,
    Work,
    /// By a signal or a debugger.
    Stopped,
    /// All of them.
    Ended,
}

#[derive(Default)]
pub struct Processes {
    all: Vec<Process>,
    /// How long `wait` sleeps before its first look.
    usual: Duration,
}

struct Process {
    id: Pid,
    /// Of its CPU time. This process runs while it looks, so it goes by those of its other threads.
    clock: Option<c_int>,
    naps_are_work: bool,
    /// Whether the kernel has ever said where one of its threads sleeps.
    is_told: bool,
    /// The one that was last seen at work comes first.
    threads: Vec<Thread>,
    /// How many there were when they were listed.
    count: usize,
}

struct Thread {
    stat: File,
    /// Names the kernel function in which it sleeps. The middleware's threads take no naps.
    wchan: Option<File>,
    napping_since: Option<Instant>,
    /// Of its CPU time, which only its own process can read.
    clock: c_int,
}

impl Processes {
    /// It leaves out those that it cannot see.
    pub fn new(ids: impl IntoIterator<Item = Pid>) -> Self {
        Self::of(ids.into_iter().filter_map(|id| Process::open(id, id != getpid())))
    }

    /// For ROS 1, whose nodes wait for the clock in naps, so that a nap is no work.
    pub fn polling(id: Pid) -> Self {
        Self::of(Process::open(id, false))
    }

    fn of(all: impl IntoIterator<Item = Process>) -> Self {
        Self { all: all.into_iter().collect(), usual: Duration::ZERO }
    }

    /// The other threads of this process.
    pub fn own() -> Self {
        Self::new([getpid()])
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn cpu_time(&self) -> Duration {
        self.all.iter().filter_map(Process::cpu_time).sum()
    }

    pub fn look(&mut self) -> Doing {
        let before = self.cpu_time();
        let mut all = Doing::Ended;
        for at in 0..self.all.len() {
            match self.all[at].look() {
                Doing::Ended => {}
                Doing::Nothing => all = Doing::Nothing,
                busy => {
                    self.all.swap(0, at);
                    return busy;
                }
            }
        }
        // A thread that ran meanwhile may have woken one that was already looked at.
        if self.cpu_time() == before { all } else { Doing::Work }
    }

    /// The same as `wait`, for work that was just given. A look takes time from the work, so the
    /// first comes when about half of such waits are over.
    pub fn wait_as_usual(&mut self) -> Doing {
        thread::sleep(self.usual);
        if self.look() == Doing::Nothing {
            self.usual = self.usual * 15 / 16;
            return Doing::Nothing;
        }
        self.usual = (self.usual * 17 / 16 + Duration::from_micros(1)).min(LONGEST_USUAL);
        nap(Instant::now());
        self.wait()
    }

    /// Waits a while for the work to end, and says what they are doing then.
    pub fn wait(&mut self) -> Doing {
        let since = Instant::now();
        loop {
            match self.look() {
                Doing::Work | Doing::Stopped if since.elapsed() < A_WHILE => nap(since),
                doing => return doing,
            }
        }
    }
}

pub fn is_alive(id: Pid) -> bool {
    let main = Thread::open(Path::new(&format!("/proc/{id}")), false)
        .and_then(|mut it| it.look(&mut false, None));
    main.is_some_and(|doing| doing != Doing::Ended)
}

/// Sleeps between two looks, for longer as the wait goes on.
pub fn nap(since: Instant) {
    thread::sleep((since.elapsed() / 4).min(Duration::from_millis(5)) + Duration::from_micros(10));
}

impl Process {
    fn open(id: Pid, naps_are_work: bool) -> Option<Self> {
        let mut clock = 0;
        // SAFETY: it only writes the number.
        let known = unsafe { clock_getcpuclockid(id.as_raw_pid(), &mut clock) } == 0;
        let clock = (id != getpid()).then_some(clock);
        let mut process =
            Self { id, clock, naps_are_work, is_told: false, threads: Vec::new(), count: 0 };
        (known && process.list_threads().is_some()).then_some(process)
    }

    fn list_threads(&mut self) -> Option<()> {
        let this = fs::canonicalize("/proc/thread-self").ok()?;
        let tasks = fs::read_dir(format!("/proc/{}/task", self.id)).ok()?;
        let tasks: Vec<_> = tasks.flatten().map(|task| task.path()).collect();
        let others = tasks.iter().filter(|task| **task != this);
        self.threads = others.filter_map(|it| Thread::open(it, self.naps_are_work)).collect();
        self.count = tasks.len();
        Some(())
    }

    fn cpu_time(&self) -> Option<Duration> {
        match self.clock {
            Some(clock) => read_clock(clock),
            None => Some(self.threads.iter().filter_map(|it| read_clock(it.clock)).sum()),
        }
    }

    fn look(&mut self) -> Doing {
        let (mut all, mut changed, mut count) = (Doing::Ended, false, self.count);
        for at in 0..self.threads.len() {
            let is_last = at + 1 == self.threads.len();
            let Some(doing) =
                self.threads[at].look(&mut self.is_told, is_last.then_some(&mut count))
            else {
                changed = true;
                continue;
            };
            match doing {
                Doing::Ended => {}
                Doing::Nothing => all = Doing::Nothing,
                busy => {
                    self.threads.swap(0, at);
                    return busy;
                }
            }
        }
        changed |= count != self.count;
        if changed && self.list_threads().is_some() { Doing::Work } else { all }
    }
}

impl Thread {
    fn open(task: &Path, may_nap: bool) -> Option<Self> {
        let name = fs::read(task.join("comm")).ok()?;
        let may_nap = may_nap && !name.starts_with(b"dds.");
        // As Linux numbers the clock of a thread's time on a core.
        let clock = !task.file_name()?.to_str()?.parse::<c_int>().ok()? << 3 | 6;
        let wchan = may_nap.then(|| File::open(task.join("wchan")).ok()).flatten();
        Some(Self { stat: File::open(task.join("stat")).ok()?, wchan, napping_since: None, clock })
    }

    /// It can also tell the `count` of the threads in its process.
    fn look(&mut self, is_told: &mut bool, count: Option<&mut usize>) -> Option<Doing> {
        let mut buffer = [0; 512];
        let stat = read(&self.stat, &mut buffer)?;
        let fields = stat.get(memchr::memrchr(b')', stat)? + 2..)?;
        if let Some(count) = count {
            *count = str::from_utf8(fields).ok()?.split(' ').nth(17)?.parse().ok()?;
        }
        Some(match fields.first()? {
            b'S' if self.may_nap(is_told) => Doing::Work,
            b'S' => Doing::Nothing,
            b'T' | b't' => Doing::Stopped,
            b'Z' | b'X' => Doing::Ended,
            _ => Doing::Work,
        })
    }

    fn may_nap(&mut self, is_told: &mut bool) -> bool {
        let mut buffer = [0; 64];
        let function = match self.wchan.as_ref().and_then(|it| read(it, &mut buffer)) {
            None => return false,
            // It is still on the queue of a core, where a busy machine leaves it for a while.
            Some(b"0") => return *is_told,
            Some(function) => function,
        };
        *is_told = true;
        if memchr::memmem::find(function, b"nanosleep").is_none() {
            self.napping_since = None;
            return false;
        }
        self.napping_since.get_or_insert_with(Instant::now).elapsed() < LONGEST_NAP
    }
}

fn read_clock(clock: c_int) -> Option<Duration> {
    let mut time = [0; 2];
    // SAFETY: a timespec is two longs.
    let known = unsafe { clock_gettime(clock, &mut time) } == 0;
    known.then(|| Duration::new(time[0] as u64, time[1] as u32))
}

fn read<'a>(file: &File, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let length = file.read_at(buffer, 0).ok()?;
    Some(&buffer[..length])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_of_this_process_counts_whatever_its_name_and_so_does_its_time() {
        let (stop, stopped) = std::sync::mpsc::channel::<()>();
        let (start, started) = std::sync::mpsc::channel();
        let housekeeper = thread::Builder::new().name("dds.ev.0".into()).spawn(move || {
            _ = start.send(fs::canonicalize("/proc/thread-self").unwrap());
            while stopped.try_recv().is_err() {}
        });
        let mut thread = Thread::open(&started.recv().unwrap(), true).unwrap();
        assert_eq!(thread.look(&mut false, None), Some(Doing::Work));
        assert!(read_clock(thread.clock).unwrap() > Duration::ZERO);
        stop.send(()).unwrap();
        housekeeper.unwrap().join().unwrap();
    }
}

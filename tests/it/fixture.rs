//! What the tests share: a session in memory, and the program in a folder of its own.

use std::{
    env, fs,
    io::Write,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicU16, Ordering},
    thread,
    time::{Duration, Instant},
};

use adapta::{
    config::{Layers, Session},
    core::{Input, InputSource, Observation, Outcome, Time},
    judge::{Case, Judge},
    run::{self, Embedded},
    spec::sa_bsn::Level,
};
use proptest::test_runner::{Config, RngSeed};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use signal_hook::consts::{SIGCONT, SIGSTOP};

pub fn session(scenario: &str, yaml: &str) -> Session {
    Layers::default().scenario(scenario).unwrap().yaml(yaml).unwrap().session().clone()
}

pub fn observe(session: &Session) -> Vec<(Time, Observation)> {
    let mut stream = Vec::new();
    let mut embedded = Embedded::new(session, &run::model(session).unwrap()).unwrap();
    embedded.run_until(session.duration, &mut stream);
    stream
}

pub fn judge(session: &Session, stream: &[(Time, Observation)]) -> (Vec<Case>, Judge) {
    let mut judge = run::judge(session, Time::ZERO);
    (stream.iter().filter_map(|(now, it)| judge.judge(*now, it)).collect(), judge)
}

pub fn input(risk: f64) -> Input {
    Input { value: risk, risk, battery: 100.0 }
}

/// An outcome over risks in the order oxygen, heart rate, temperature, systolic, diastolic, glucose.
pub fn outcome(risks: [f64; 6], status: f64) -> Observation {
    let (fused, level) = (risks.map(input).to_vec(), Level::of(status));
    let source = InputSource::HubLog;
    Observation::Outcome(Outcome { status, level, shown: fused.clone(), fused, source }.into())
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path below the folder that an environment variable names. Without it the test is skipped,
/// unless `ADAPTA_MAY_SKIP` is set and does not list that variable.
pub fn provided(variable: &str, path: &str) -> Option<PathBuf> {
    let folder = env::var_os(variable).filter(|folder| !folder.is_empty());
    if folder.is_none() {
        let test = thread::current().name().unwrap_or_default().to_owned();
        let may_skip = env::var("ADAPTA_MAY_SKIP");
        assert!(
            may_skip.as_ref().map_or(true, |it| it.split_whitespace().any(|it| it == variable)),
            "{variable} is not set, and ADAPTA_MAY_SKIP does not list it"
        );
        // Unlike eprintln!, this gets past the test harness.
        let note = format!("skipped {test}: {variable} is not set\n");
        std::io::stderr().write_all(note.as_bytes()).unwrap();
    }
    Some(std::path::absolute(folder?).unwrap().join(path))
}

/// A program that an environment variable names.
pub fn program(variable: &str) -> Option<PathBuf> {
    Some(provided(variable, "")?.components().collect())
}

/// One that no other test gets, and below those that the system hands out.
pub fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(3000);
    let candidates = std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed));
    candidates.take(1000).find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}

const PATIENCE: Duration = Duration::from_secs(120);

pub fn wait_until(what: &str, done: impl FnMut() -> bool) {
    wait_within(PATIENCE, what, done);
}

fn wait_within(patience: Duration, what: &str, mut done: impl FnMut() -> bool) {
    let since = Instant::now();
    while !done() {
        assert!(since.elapsed() < patience, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// A user's working folder.
pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn wait_for_a_case(&self, out: &str) {
        let cases = self.path(out).join("cases.csv");
        wait_until("a case is judged", || {
            fs::read_to_string(&cases).is_ok_and(|it| it.lines().count() > 1)
        });
    }

    pub fn adapta(&self, arguments: &str) -> Ended {
        self.start(Command::new(env!("CARGO_BIN_EXE_adapta")).args(arguments.split_whitespace()))
            .wait()
    }

    pub fn start(&self, command: &mut Command) -> Running {
        let log = tempfile::NamedTempFile::new().unwrap();
        command.current_dir(self.0.path()).stdin(Stdio::null());
        command
            .stdout(log.as_file().try_clone().unwrap())
            .stderr(log.as_file().try_clone().unwrap());
        Running {
            child: command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}")),
            log,
        }
    }
}

/// A process that ends with its test.
pub struct Running {
    child: Child,
    log: tempfile::NamedTempFile,
}

impl Running {
    /// The protocol is `tcp` or `udp`.
    pub fn assert_only_on_loopback(&self, protocol: &str) {
        let files = fs::read_dir(format!("/proc/{}/fd", self.child.id())).unwrap();
        let files: Vec<_> = files.filter_map(|fd| fs::read_link(fd.ok()?.path()).ok()).collect();
        let table = fs::read_to_string(format!("/proc/net/{protocol}")).unwrap();
        let rows = table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
        let own = rows.filter(|row| files.contains(&format!("socket:[{}]", row[9]).into()));
        let addresses: Vec<_> = own.map(|row| row[1]).collect();
        assert!(
            !addresses.is_empty() && addresses.iter().all(|it| it.starts_with("0100007F:")),
            "{addresses:?}"
        );
    }

    pub fn signal(&self, signal: i32) {
        let signal = Signal::from_named_raw(signal).unwrap();
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn pause(&self, time: Duration) {
        self.signal(SIGSTOP);
        thread::sleep(time);
        self.signal(SIGCONT);
    }

    pub fn output(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn wait(self) -> Ended {
        self.wait_for(PATIENCE)
    }

    pub fn wait_for(mut self, patience: Duration) -> Ended {
        wait_within(patience, "the process ends", || self.child.try_wait().unwrap().is_some());
        Ended { code: self.child.wait().unwrap().code(), output: self.output() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub struct Ended {
    pub code: Option<i32>,
    pub output: String,
}

impl Ended {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.output);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.output.contains(text), "no `{text}` in:\n{}", self.output);
        self
    }
}

/// The built-in one.
pub fn model() -> &'static adapta::records::Model {
    static MODEL: std::sync::OnceLock<adapta::records::Model> = std::sync::OnceLock::new();
    MODEL.get_or_init(|| adapta::records::Model::load(None).unwrap())
}

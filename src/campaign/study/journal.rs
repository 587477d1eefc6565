//! `sessions.jsonl`: a line that says which study this is, then one for each finished session.

use std::{
    collections::BTreeMap,
    fmt,
    fs::{File, TryLockError},
    io::{BufRead, BufReader, Read, Seek, Write},
    path::Path,
    str::FromStr,
    sync::Mutex,
};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Finished;
use crate::{config::Layers, text};

/// All that decides a study's results.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Design {
    pub format: u32,
    pub runs: u64,
    /// Every setting of each, as YAML.
    pub scenarios: Vec<String>,
    /// A fingerprint of the model's contents.
    pub model: u64,
    pub shard: Shard,
}

impl Design {
    /// As a study's config.yaml has it.
    pub fn to_yaml(&self) -> String {
        format!(
            "# A study of {} runs of each of these.\n---\n{}",
            self.runs,
            self.scenarios.join("---\n")
        )
    }
}

/// A study may outlast a release, so a setting that it did not know counts as its default.
/// Settings are compared by what they mean, since releases differ in how they write `yes` or `0.50`.
impl PartialEq for Design {
    fn eq(&self, other: &Self) -> bool {
        let frame = |it: &Self| (it.runs, it.model, it.shard, it.scenarios.len());
        let whole = |yaml| {
            let mut session = Layers::default().yaml(yaml).ok()?.session().clone();
            // Their defaults have changed, and they decide nothing where the loop is not watched.
            session.mape.properties.retain(|_, _| session.mape.watch.is_some());
            Some(format!("{session:?}"))
        };
        let same = |(a, b)| a == b || whole(a).zip(whole(b)).is_some_and(|(a, b)| a == b);
        let pairs = self.scenarios.iter().zip(&other.scenarios);
        frame(self) == frame(other) && pairs.map(|(a, b)| (a.as_str(), b.as_str())).all(same)
    }
}

/// One of several equal shares of a study's sessions.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub number: usize,
    pub of: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { number: 1, of: 1 };

    pub fn has(self, trial: usize) -> bool {
        trial % self.of + 1 == self.number
    }
}

impl FromStr for Shard {
    type Err = String;

    /// 0 stands for the last, so that job arrays may count from 0 or from 1.
    fn from_str(text: &str) -> Result<Self, String> {
        let parts =
            text.split_once('/').and_then(|(number, of)| number.parse().ok().zip(of.parse().ok()));
        let (number, of) = parts
            .filter(|&(number, of)| number <= of && of > 0)
            .ok_or("a shard is I/N, such as 2/8, with I at most N")?;
        Ok(Self { number: if number == 0 { of } else { number }, of })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}

/// Each finished session, by its position in the study's plan.
pub type Entries = BTreeMap<usize, Finished>;

/// It holds a lock on its file, which ends with the process.
pub struct Journal(Mutex<File>);

impl Journal {
    pub const FILE: &str = "sessions.jsonl";
    pub const FORMAT: u32 = 1;

    /// Begins a journal, or goes on with one of the same study. Also returns what that has.
    pub fn open(folder: &Path, design: &Design) -> Result<(Self, Entries)> {
        let path = folder.join(Self::FILE);
        let open = || {
            let mut file = File::options().read(true).append(true).create(true).open(&path)?;
            ensure!(
                !matches!(file.try_lock(), Err(TryLockError::WouldBlock)),
                "another study is writing it"
            );
            let (earlier, entries, whole) = parse(&mut file)?;
            ensure!(
                earlier.as_ref().is_none_or(|it| it == design),
                "it is of another study; give the same options as then"
            );
            file.set_len(whole)?;
            let journal = Self(Mutex::new(file));
            earlier.map_or_else(|| journal.write(design), |_| Ok(()))?;
            Ok((journal, entries))
        };
        open().with_context(|| path.display().to_string())
    }

    pub fn read(folder: &Path) -> Result<(Design, Entries)> {
        let path = folder.join(Self::FILE);
        let read = || {
            let (design, entries, _) = parse(&mut File::open(&path)?)?;
            anyhow::Ok((design.context("it is empty")?, entries))
        };
        read().with_context(|| path.display().to_string())
    }

    pub fn add(&self, trial: usize, finished: &Finished) -> Result<()> {
        self.write(&(trial, finished))
    }

    fn write(&self, line: &impl Serialize) -> Result<()> {
        let line = serde_json::to_string(line)? + "\n";
        Ok(self.0.lock().expect("no thread panics while writing").write_all(line.as_bytes())?)
    }
}

/// Leaves out a last line that a kill has cut off. Also returns the length of the others.
fn parse(file: &mut File) -> Result<(Option<Design>, Entries, u64)> {
    file.rewind()?;
    let (mut reader, mut line) = (BufReader::new(file), String::new());
    let (mut design, mut entries, mut whole) = (None, Entries::new(), 0);
    for number in 1.. {
        line.clear();
        reader.by_ref().take(text::MAX_BYTES).read_line(&mut line)?;
        ensure!((line.len() as u64) < text::MAX_BYTES, "line {number}: longer than the limit");
        if !line.ends_with('\n') {
            break;
        }
        whole += line.len() as u64;
        if design.is_none() {
            design = Some(text::stored(&line, Journal::FORMAT)?);
        } else {
            let (trial, finished) =
                serde_json::from_str(&line).with_context(|| format!("line {number}"))?;
            entries.insert(trial, finished);
        }
    }
    Ok((design, entries, whole))
}

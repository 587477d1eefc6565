use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::Serialize;

use crate::{exit::CouldNotTest, text};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
const DEFAULT_PARENT: &str = "results";

/// An output folder that belongs to this run alone.
pub struct Folder {
    pub path: PathBuf,
}

/// A summary, with what it takes to make it again.
#[derive(Serialize)]
struct Signed<S> {
    #[serde(flatten)]
    summary: S,
    version: &'static str,
    command: String,
}

impl Folder {
    pub const CONFIG: &str = "config.yaml";
    pub const SUMMARY: &str = "summary.json";

    /// Takes `out`, which must hold nothing, or a new folder, and puts the configuration in it.
    pub fn claim(out: Option<&Path>, name: &str, config: &str) -> Result<Self> {
        let path = out.map_or_else(|| fresh(name), |out| Ok(out.to_owned()))?;
        let claim = || {
            fs::create_dir_all(&path)?;
            if fs::read_dir(&path)?.next().is_some() {
                bail!("it already holds files; name an empty or a new folder");
            }
            // Of two runs that both found it empty, only one gets past this.
            Ok(File::create_new(path.join(Self::CONFIG))?.write_all(config.as_bytes())?)
        };
        claim().with_context(|| format!("cannot write results to {}", path.display()))?;
        Ok(Self { path })
    }

    /// Takes a folder that the same job has begun. What it wrote of the results is written anew.
    pub fn reopen(path: &Path, config: &str) -> Result<Self> {
        let begun = text::read(&path.join(Self::CONFIG))?;
        ensure!(
            config.starts_with(&begun),
            "{} is of another job; give the same options as then",
            path.display()
        );
        let folder = Self { path: path.into() };
        folder.write(Self::CONFIG, config).map(|()| folder)
    }

    pub fn create(&self, name: &str) -> Result<File> {
        self.writing(name, File::create(self.path.join(name)))
    }

    pub fn write(&self, name: &str, contents: &str) -> Result<()> {
        self.writing(name, write_whole(&self.path.join(name), contents))
    }

    /// Write this last: a folder with a summary is complete.
    pub fn write_summary(&self, summary: &impl Serialize) -> Result<()> {
        let signed = Signed { summary, version: VERSION, command: command_line() };
        self.write(Self::SUMMARY, &(serde_json::to_string_pretty(&signed)? + "\n"))
    }

    /// Names the file in an error, such as that of a full disk.
    pub fn writing<T>(&self, name: &str, result: Result<T, impl Into<anyhow::Error>>) -> Result<T> {
        let context = || CouldNotTest(format!("cannot write {}", self.path.join(name).display()));
        result.map_err(Into::into).with_context(context)
    }
}

/// A single file that a command is to write.
pub struct OutFile<'a>(&'a Path);

impl<'a> OutFile<'a> {
    /// Takes the place only of a file that has the mark of its kind, so that a slip such as
    /// `--out *.txt` costs no record.
    pub fn claim(path: &'a Path, mark: &str, kind: &str) -> Result<Self> {
        let ours = || text::read(path).is_ok_and(|old| old.is_empty() || old.contains(mark));
        ensure!(
            !path.exists() || path.is_file() && ours(),
            "{} exists and is not {kind}; name another file",
            path.display()
        );
        Ok(Self(path))
    }

    pub fn write(self, contents: &str) -> Result<()> {
        write_whole(self.0, contents).with_context(|| format!("cannot write {}", self.0.display()))
    }
}

/// That of this process, as a shell would need it.
pub fn command_line() -> String {
    let mut arguments = std::env::args_os().map(|it| it.to_string_lossy().into_owned());
    let program = arguments.next().unwrap_or_default();
    let program = program.rsplit('/').next().unwrap_or_default().to_owned();
    let quoted = |argument: String| {
        let is_plain = |it: char| it.is_alphanumeric() || "-_./:,=+@%".contains(it);
        match !argument.is_empty() && argument.chars().all(is_plain) {
            true => argument,
            false => format!("'{}'", argument.replace('\'', r"'\''")),
        }
    };
    [program].into_iter().chain(arguments.map(quoted)).join(" ")
}

/// Replaces a file in one step, so that a crash never leaves half of it.
fn write_whole(path: &Path, contents: &str) -> io::Result<()> {
    let folder = std::path::absolute(path)?.with_file_name("");
    fs::create_dir_all(&folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(contents.as_bytes())?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

fn fresh(name: &str) -> Result<PathBuf> {
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', "");
    let name: String =
        name.chars().filter(|&it| it.is_alphanumeric() || it == '-').take(40).collect();
    let failed = || format!("cannot make a folder in {DEFAULT_PARENT}; name one with --out");
    fs::create_dir_all(DEFAULT_PARENT).with_context(failed)?;
    let mut path = Path::new(DEFAULT_PARENT).join(format!("{now}-{name}"));
    for attempt in 2.. {
        match fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                path.set_file_name(format!("{now}-{name}-{attempt}"));
            }
            made => return made.map(|()| path).with_context(failed),
        }
    }
    unreachable!("some name is free")
}

//! Sessions on disk: adapta's own recordings, ROS bags, and the logs of the SA-BSN's hub.

mod hub_log;
mod log_line;
mod mcap;
mod ros1_bag;
mod survey;
mod trace;
mod traffic;

use std::{
    fs::File,
    io::{self, BufRead, BufReader, ErrorKind, Read},
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use serde_json::Value;

pub use self::survey::Survey;
use crate::{
    config::{Layers, Session},
    core::{Observation, Observer, Time},
    run::{Beginning, Ending, writer::FILE},
    text,
};

/// The defaults, with the names that a recording's observations use.
pub fn vocabulary(beginning: Option<&Beginning>) -> Result<Layers> {
    let Some(Beginning { config, .. }) = beginning else { return Ok(Layers::default()) };
    let config: Value = text::yaml(config)?;
    Layers::default()
        .set(Value::from_iter(["seed", "vitals", "profiles"].map(|key| (key, config[key].clone()))))
}

/// What a file says about itself, as far as it has been read.
#[derive(Debug, Default)]
pub struct About {
    pub ending: Option<Ending>,
    /// The paper's hub printed only what fell in its test windows.
    pub windowed: bool,
    pub cut_off: bool,
    pub broken_blocks: u64,
}

/// Takes the observations of a file, until it has had enough.
pub trait Listener: FnMut(Time, &Observation) -> ControlFlow<()> {}
impl<F: FnMut(Time, &Observation) -> ControlFlow<()>> Listener for F {}

/// The results of a session stand for their recording.
pub fn locate(path: &Path) -> PathBuf {
    Some(path.join(FILE)).filter(|it| it.exists()).unwrap_or(path.into())
}

/// None unless the file is a recording of adapta's own.
pub fn beginning(path: &Path) -> Result<Option<Beginning>> {
    let path = &locate(path);
    if path.is_dir() {
        return Ok(None);
    }
    let read = || {
        let mut input = open(path, &ProgressBar::hidden())?;
        if input.fill_buf()?.starts_with(::mcap::MAGIC) { mcap::beginning(input) } else { Ok(None) }
    };
    read().with_context(|| path.display().to_string())
}

/// Plays a file of any kind, with times that count from its start.
pub fn play(
    path: &Path,
    session: &Session,
    progress: &ProgressBar,
    listener: impl Listener,
) -> Result<About> {
    let (path, mut about) = (&locate(path), About::default());
    let play = || {
        if path.is_dir() {
            return trace::play(path, session, progress, listener);
        }
        let mut input = open(path, progress)?;
        match input.fill_buf()? {
            start if start.starts_with(::mcap::MAGIC) => {
                mcap::play(input, session, &mut about, listener)
            }
            start if start.starts_with(b"#ROSBAG") => ros1_bag::play(input, session, listener),
            start if start.starts_with(b"SQLite") => {
                anyhow::bail!("a ROS 2 bag in SQLite; `ros2 bag convert` turns it into MCAP")
            }
            _ => hub_log::play(input, session, &mut about, listener),
        }
    };
    match play() {
        Err(error) if is_early_end(&error) => about.cut_off = true,
        result => result.with_context(|| path.display().to_string())?,
    }
    Ok(about)
}

/// Plays all of a file, with no progress bar.
pub fn read(path: &Path, session: &Session, observer: &mut impl Observer) -> Result<About> {
    play(path, session, &ProgressBar::hidden(), |now, observation: &Observation| {
        observer.observe(now, observation);
        ControlFlow::Continue(())
    })
}

fn is_early_end(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::UnexpectedEof)
        || matches!(error.downcast_ref(), Some(::mcap::McapError::UnexpectedEof))
}

/// Opens a file that is plain, gzip or xz.
fn open(path: &Path, progress: &ProgressBar) -> Result<BufReader<Box<dyn Read>>> {
    const BUFFER: usize = 1 << 16;
    ensure!(path.metadata()?.is_file(), "not a regular file");
    let mut file = BufReader::with_capacity(BUFFER, progress.wrap_read(File::open(path)?));
    let plain: Box<dyn Read> = match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(file))
        }
        _ => Box::new(file),
    };
    Ok(BufReader::with_capacity(BUFFER, plain))
}

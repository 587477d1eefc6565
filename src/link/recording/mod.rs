//! Sessions on disk: adapta's own recordings, ROS bags, and the logs of the SA-BSN's hub.

mod bag;
pub mod check;
mod hub_log;
mod input;
mod log_line;
mod own;
mod survey;
mod trace;

use std::{
    cell::OnceCell,
    ops::ControlFlow,
    path::{Path, PathBuf},
    slice,
    sync::Arc,
};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use serde_json::{Value, json};

pub use self::bag::{Topic, topics};
use self::{
    bag::{Bag, Route, Spool, folder},
    input::Format,
};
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
    let spec = config.get("spec").filter(|it| !it.is_null()).cloned();
    let names =
        Value::from_iter(["seed", "vitals", "profiles"].map(|key| (key, config[key].clone())));
    let layers = spec.into_iter().try_fold(Layers::default().set(names)?, Layers::spec)?;
    let namespace = config["link"].get("namespace").cloned().unwrap_or(json!([]));
    layers.set(json!({ "link": { "namespace": namespace } }))
}

/// What a recording says about itself, as far as it has been read.
#[derive(Debug, Default)]
pub struct About {
    pub ending: Option<Ending>,
    /// The paper's hub printed only what fell in its test windows.
    pub windowed: bool,
    pub cut_off: bool,
    pub broken_blocks: u64,
    /// The messages that their numbers show to be missing.
    pub lost: u64,
    /// When its clock first jumped, and how far. The jump is left out.
    pub jump: Option<(Time, Time)>,
    /// The first reason why it shows too little for a pass.
    pub doubt: Option<String>,
    /// The first loss that was assumed with no proof.
    pub guess: Option<String>,
}

impl About {
    fn doubt(&mut self, reason: impl FnOnce() -> String) {
        self.doubt.get_or_insert_with(reason);
    }

    fn guess(&mut self, loss: impl FnOnce() -> String) {
        self.guess.get_or_insert_with(loss);
    }
}

/// Takes the observations of a recording, until it has had enough.
pub trait Listener: FnMut(Time, &Observation) -> ControlFlow<()> {}
impl<F: FnMut(Time, &Observation) -> ControlFlow<()>> Listener for F {}

/// None unless the path is a recording of adapta's own, or the results that hold one.
pub fn beginning(path: &Path) -> Result<Option<Beginning>> {
    let path = &locate(path);
    if path.is_dir() {
        return Ok(None);
    }
    let mut found = None;
    let mut read = || {
        let mut input = input::open(path, &ProgressBar::hidden())?;
        if Format::of(&mut input)? == Format::Mcap {
            found = own::beginning(input)?;
        }
        Ok(())
    };
    input::is_cut_off(read()).with_context(|| path.display().to_string())?;
    Ok(found)
}

/// Plays all of a recording but its adaptations, which whoever judges it makes anew.
pub fn read(path: &Path, session: &Session, observer: &mut impl Observer) -> Result<About> {
    let (path, hidden, mut about) = (path.to_owned(), ProgressBar::hidden(), About::default());
    for recording in Recording::open(slice::from_ref(&path), session, false, &hidden)? {
        let listener = |now, observation: &Observation| {
            if !matches!(observation, Observation::Adaptation(_)) {
                observer.observe(now, observation);
            }
            ControlFlow::Continue(())
        };
        let played = recording.play(session, false, &hidden, listener);
        about = played.with_context(|| recording.path.display().to_string())?;
    }
    Ok(about)
}

/// The results of a session stand for their recording, and a bag's metadata for its folder.
fn locate(path: &Path) -> PathBuf {
    let is_results = path.join(FILE).exists() && !path.join(folder::METADATA).exists();
    if is_results { path.join(FILE) } else { folder::of_metadata(path).into() }
}

/// One session on disk.
struct Recording {
    /// Its file or folder, or the first of its files.
    path: PathBuf,
    /// That of the path among those that were opened.
    position: usize,
    kind: Kind,
}

enum Kind {
    Own(Box<Beginning>),
    Bag(Bag),
    Trace,
    Log,
}

impl Recording {
    /// With `joins`, files of one folder that follow each other in time are one bag.
    fn open(
        paths: &[PathBuf],
        session: &Session,
        joins: bool,
        progress: &ProgressBar,
    ) -> Result<Vec<Self>> {
        let (routes, spool) = (Route::all(session), OnceCell::new());
        let load = |path: &Path| {
            let spool = match spool.get() {
                Some(spool) => spool,
                None => Spool::new().map(|new| spool.get_or_init(|| Arc::new(new)))?,
            };
            progress.inc_length(path.metadata().map_or(0, |it| it.len()));
            Bag::load(path, &routes, spool, progress)
        };
        let (mut whole, mut pieces) = (Vec::new(), Vec::new());
        for (position, given) in paths.iter().enumerate() {
            let path = locate(given);
            let named = || path.display().to_string();
            // `bag/*` names the metadata, and then each file again.
            if *given == path && paths.contains(&given.with_file_name(folder::METADATA)) {
                continue;
            }
            let kind = if let Some(beginning) = beginning(&path)? {
                Kind::Own(Box::new(beginning))
            } else if path.is_dir() {
                let files = folder::files(&path).with_context(named)?;
                let bags = files.iter().map(|file| load(file)).collect::<Result<Vec<_>>>()?;
                bags.into_iter().reduce(Bag::join).map_or(Kind::Trace, Kind::Bag)
            } else {
                let mut input = input::open(&path, &ProgressBar::hidden()).with_context(named)?;
                if Format::of(&mut input).with_context(named)? != Format::Text {
                    pieces.push((load(&path)?, path, position));
                    continue;
                }
                Kind::Log
            };
            if let Kind::Own(_) | Kind::Log = kind {
                progress.inc_length(path.metadata()?.len());
            }
            whole.push(Self { path, position, kind });
        }

        pieces.sort_by_key(|(bag, ..)| bag.start());
        let mut joined: Vec<(Bag, PathBuf, usize)> = Vec::new();
        for (bag, path, position) in pieces {
            let continues = |(earlier, first, _): &(Bag, PathBuf, usize)| {
                joins && first.parent() == path.parent() && earlier.is_continued_by(&bag)
            };
            match joined.iter().rposition(continues).map(|at| joined.remove(at)) {
                Some((earlier, first, position)) => {
                    joined.push((earlier.join(bag), first, position))
                }
                None => joined.push((bag, path, position)),
            }
        }
        let joined = joined.into_iter();
        whole.extend(joined.map(|(bag, path, position)| Self {
            path,
            position,
            kind: Kind::Bag(bag),
        }));
        whole.sort_by_key(|recording| recording.position);
        for recording in &mut whole {
            if let Kind::Bag(bag) = &mut recording.kind {
                bag.sort()?;
            }
        }
        Ok(whole)
    }

    fn bag(&self) -> Option<&Bag> {
        if let Kind::Bag(bag) = &self.kind { Some(bag) } else { None }
    }

    /// Its times count from its start. See [`Bag::play`] for `guesses`.
    fn play(
        &self,
        session: &Session,
        guesses: bool,
        progress: &ProgressBar,
        listener: impl Listener,
    ) -> Result<About> {
        let (path, mut about) = (&self.path, About::default());
        let open = || input::open(path, progress);
        let played = match &self.kind {
            Kind::Own(_) => open().and_then(|it| own::play(it, session, &mut about, listener)),
            Kind::Bag(bag) => bag.play(session, guesses, &mut about, listener),
            Kind::Trace => trace::play(path, session, progress, listener),
            Kind::Log => open().and_then(|it| hub_log::play(it, session, &mut about, listener)),
        };
        about.cut_off |= input::is_cut_off(played)?;
        Ok(about)
    }
}

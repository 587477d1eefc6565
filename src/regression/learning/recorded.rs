//! What an oracle learns from recordings.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use crate::{
    config::{Attach, Session},
    core::{Observation, Time},
    judge::learned::Window,
    link::recording,
    run::Beginning,
};

/// The windows of each recording, and the session that the first was made in.
pub fn windows(
    files: &[PathBuf],
    beginnings: &[Option<Beginning>],
    session: &Session,
) -> Result<(Vec<Vec<Window>>, Session)> {
    let played: Vec<_> =
        beginnings.iter().map(|it| it.as_ref().map(|it| it.session()).transpose()).try_collect()?;
    let attach = |it: &Option<Session>| it.as_ref().map_or(Attach::Listen, Session::attach);
    ensure!(
        played.iter().map(attach).all_equal(),
        "in the recordings, the tester was attached in different ways"
    );
    let foreign = Session { name: String::new(), attach: Some(Attach::Listen), ..session.clone() };
    let read = files.par_iter().zip(&played).map(|(file, it)| read(file, session, it.as_ref()));
    let sessions = read.collect::<Result<Vec<_>>>()?;
    ensure_distinct(files, &sessions)?;
    Ok((sessions, played[0].clone().unwrap_or(foreign)))
}

/// A session that is held out says nothing about new ones while its twin is trained on.
fn ensure_distinct(files: &[PathBuf], sessions: &[Vec<Window>]) -> Result<()> {
    let mut seen = HashMap::new();
    for (file, windows) in files.iter().zip(sessions) {
        let numbers = windows.iter().flat_map(|it| it.inputs.iter().chain(&it.measured));
        if let Some(twin) = seen.insert(numbers.map(|it| it.to_bits()).collect_vec(), file) {
            let (twin, file) = (twin.display(), file.display());
            bail!("{twin} and {file} are the same session; give each a --seed of its own");
        }
    }
    Ok(())
}

/// A live session's recording goes on a little past its end.
fn read(file: &Path, session: &Session, played: Option<&Session>) -> Result<Vec<Window>> {
    let (mut meter, end) = (super::meter(session), played.map_or(Time::NEVER, |it| it.duration));
    let mut within = |now: Time, it: &Observation| meter.observe(now.min(end), it);
    let about = recording::read(file, session, &mut within)?;
    if let Some(ending) = about.ending {
        ensure!(ending.is_sound(), "{}: that session could not test", file.display());
        meter.advance(ending.reached);
    }
    ensure!(
        !meter.windows.is_empty(),
        "{}: shorter than `learned.window`, {}",
        file.display(),
        session.learned.window
    );
    Ok(meter.windows.into())
}

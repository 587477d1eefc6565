//! Plays the sessions of a study that its journal lacks.

use std::{num::NonZero, path::Path};

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::{Design, Journal, Played, Shard, Trial, live};
use crate::{
    config::{Attach, Layers, Session},
    interrupt,
    records::Model,
    run::{self, Folder},
    text,
};

pub struct Study {
    pub scenarios: Vec<Session>,
    layers: Vec<Layers>,
    design: Design,
    model: Model,
    /// The command that starts a live BSN.
    start: Option<String>,
    /// Zero is one for each core.
    jobs: usize,
}

impl Study {
    pub fn new(
        layers: Vec<Layers>,
        runs: u64,
        shard: Shard,
        start: Option<String>,
        jobs: Option<NonZero<u8>>,
    ) -> Result<Self> {
        let scenarios: Vec<_> = layers.iter().map(|it| it.session().clone()).collect();
        let first = &scenarios[0];
        let (is_live, model) = (!first.target.is_simulated(), run::model(first)?);
        ensure!(
            !is_live || start.is_some(),
            "a study of {} needs --start, to give each session a fresh BSN",
            first.target
        );
        ensure!(is_live || start.is_none(), "--start needs a live --target");
        ensure!(first.attach() != Attach::Listen, "attach: a study plays its own patients");
        let jobs = jobs.map_or(usize::from(is_live), |it| it.get().into());
        ensure!(
            first.link.master.is_none() || !is_live || jobs == 1,
            "link.master: sessions at the same time cannot share a master"
        );
        for trial in super::plan(&scenarios, runs).iter().filter(|trial| trial.run.is_none()) {
            run::patient(&trial.session(), &model)?;
        }

        let is_played = |name| text::find(&first.vitals, name).is_some_and(|it| it.enabled);
        let unplayed: Vec<_> = first.other_vitals.keys().filter(|it| !is_played(it)).collect();
        let design = Design {
            format: Journal::FORMAT,
            runs,
            scenarios: layers.iter().map(Layers::to_yaml).collect(),
            model: match first.model {
                Some(_) => model.fingerprint()?,
                // A study outlasts a release that adds a vital to the built-in model.
                None => model.without(&unplayed).fingerprint()?,
            },
            shard,
        };
        Ok(Self { scenarios, layers, design, model, start, jobs })
    }

    pub fn folder(&self, out: Option<&Path>, resumes: bool) -> Result<Folder> {
        match out.filter(|out| resumes && out.join(Folder::CONFIG).exists()) {
            Some(out) if Journal::read(out).is_ok_and(|(begun, _)| begun == self.design) => {
                Ok(Folder { path: out.into() })
            }
            Some(out) => Folder::reopen(out, &self.design.to_yaml()),
            None => Folder::claim(out, "experiment", &self.design.to_yaml()),
        }
    }

    /// Gives every finished session, and how many are left.
    pub fn play(&self, folder: &Folder, progress: ProgressBar) -> Result<(Vec<Played<'_>>, usize)> {
        let trials = super::plan(&self.scenarios, self.design.runs);
        let (journal, mut entries) = Journal::open(&folder.path, &self.design)?;
        let is_due = |at| self.design.shard.has(at) && !entries.contains_key(&at);
        let mut due: Vec<_> = trials.iter().enumerate().filter(|(at, _)| is_due(*at)).collect();
        // Run by run and profile by profile, so that a study that is cut short has all its arms.
        due.sort_by_key(|(_, it)| (it.run, it.scenario.profiles.get_index_of(it.profile)));
        progress.set_length(due.len() as u64);
        let play = |&(at, trial): &(usize, &Trial)| {
            let finished = match self.start.as_ref().filter(|_| trial.run.is_some()) {
                Some(start) => live::play(trial, &self.layers, start, folder)?,
                None => Some(trial.play(&self.model)?),
            };
            progress.inc(1);
            finished
                .map(|it| folder.writing(Journal::FILE, journal.add(at, &it)).map(|()| (at, it)))
                .transpose()
        };
        let played =
            rayon::ThreadPoolBuilder::new().num_threads(self.jobs).build()?.install(|| {
                let due = due.iter().take_while(|_| !interrupt::requested());
                due.par_bridge().map(play).collect::<Result<Vec<_>>>()
            })?;

        let finished: Vec<_> = played.into_iter().flatten().collect();
        let left = due.len() - finished.len();
        entries.extend(finished);
        Ok((super::played(&trials, entries), left))
    }
}

use std::{path::Path, time::Instant};

use anyhow::Result;

use super::{
    Folder, Summary, junit,
    page::{self, Notes},
    tables::Table,
    terminal,
    timeline::Timeline,
};
use crate::{
    domain::{Adaptation, Change, Observation, Observer, Time},
    exit::Exit,
    judge::{Case, Judge},
    session::{Layers, Session},
};

/// How a session came to its end.
#[derive(Clone, Debug, Default)]
pub struct Ending {
    /// The session's time that was covered.
    pub reached: Time,
    pub interrupted: bool,
    pub lost_messages: u64,
    /// Why the session could not go on.
    pub error: Option<String>,
}

/// Judges a session's observations, and writes its folder as they come.
pub struct Recorder {
    pub judge: Judge,
    session: Session,
    folder: Folder,
    profile: String,
    cases: Option<Table>,
    adaptations: Table,
    timeline: Timeline,
    notes: Notes,
    started: Instant,
}

impl Recorder {
    pub fn new(
        layers: &Layers,
        judge: Judge,
        out: Option<&Path>,
        write_cases: bool,
    ) -> Result<Self> {
        let session = layers.session().clone();
        let folder = Folder::claim(out, &session.name, &layers.to_yaml())?;
        Ok(Self {
            judge,
            profile: String::new(),
            cases: write_cases.then(|| Table::cases(&folder, &session)).transpose()?,
            adaptations: Table::adaptations(&folder)?,
            timeline: Timeline::new(session.vitals.len()),
            notes: Notes::default(),
            session,
            folder,
            started: Instant::now(),
        })
    }

    /// Counts wall time from now, so that waiting for a BSN is not part of it.
    pub fn start_clock(&mut self) {
        self.started = Instant::now();
    }

    #[inline(always)]
    pub fn record(&mut self, now: Time, observation: &Observation) -> Option<Case> {
        if let Observation::Profile(_) | Observation::Adaptation(_) = observation {
            self.note(now, observation);
        }
        self.timeline.observe(now, observation);
        let case = self.judge.observe(now, observation)?;
        self.timeline.add_case(&case);
        if let Some(cases) = &mut self.cases {
            cases.add_case(&case, &self.profile, self.session.vitals.len());
        }
        Some(case)
    }

    fn note(&mut self, now: Time, observation: &Observation) {
        let Session { vitals, profiles, .. } = &self.session;
        match observation {
            Observation::Profile(profile) => {
                self.profile.clone_from(&profiles.keys()[*profile]);
                self.notes.profiles.extend(
                    (self.notes.profiles.len() < Notes::MOST).then(|| (now, self.profile.clone())),
                );
            }
            Observation::Adaptation(adaptation) => {
                let Adaptation { trigger, change } = **adaptation;
                let time = zmij::Buffer::new().format(now.secs()).to_owned();
                let row = [
                    time,
                    trigger.describe(vitals, profiles),
                    Change::OBJECTS[change.object()].into(),
                    change.describe(vitals),
                ];
                self.adaptations.add(&row);
                self.notes
                    .adaptations
                    .extend((self.notes.adaptations.len() < Notes::MOST).then_some(row));
            }
            _ => {}
        }
    }

    /// Puts what was judged so far on disk.
    pub fn flush(&mut self) -> Result<()> {
        self.cases
            .iter_mut()
            .chain([&mut self.adaptations])
            .try_for_each(|it| it.flush(&self.folder))
    }

    /// Completes the folder, and tells the user.
    pub fn finish(mut self, ending: &Ending) -> Result<Exit> {
        self.flush()?;
        let summary = Summary::new(&self.session, &self.judge, ending, self.started.elapsed());
        self.timeline.finish(ending.reached);
        let page = page::session_page(
            &summary,
            &self.session,
            &self.judge.tally,
            &self.timeline,
            &self.notes,
        )?;
        self.folder.write("report.html", &page)?;
        self.folder.write("junit.xml", &junit::of_session(&summary)?)?;
        self.folder.write_summary(&summary)?;
        anstream::print!("{}", terminal::describe_session(&summary, &self.folder.path));
        Ok(summary.verdict.into())
    }
}

impl Observer for Recorder {
    #[inline(always)]
    fn observe(&mut self, now: Time, observation: &Observation) {
        self.record(now, observation);
    }
}

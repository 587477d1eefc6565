use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant, UNIX_EPOCH},
};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{
    Beginning, Ending, Folder, Stimuli, Summary, Writer, assembly,
    finding::{self, AcceptFile, Finding, Player, write_findings},
    tables::Table,
    timeline::{Timeline, TimelineBuilder},
    writer,
};
use crate::{
    config::{Layers, Options, Session},
    core::{Adaptation, Observation, Observer, Time},
    exit::Exit,
    judge::{
        Case, Judge, Tally,
        learned::{Judged, Oracle, Predictor},
    },
    records::Model,
    run,
};

/// A crash loses no more than this.
const FLUSH_EVERY: Duration = Duration::from_secs(1);

/// Where a session's results go, and which of the large ones to write.
pub struct Outputs<'a> {
    pub folder: Option<&'a Path>,
    pub cases: bool,
    pub recording: bool,
}

/// What a session's page lists of its beginning: times, with a profile or a cause and a change.
#[derive(Default)]
pub struct Notes {
    pub profiles: Vec<(Time, String)>,
    pub adaptations: Vec<(Time, [String; 3])>,
    pub windows: Vec<Judged>,
}

impl Notes {
    pub const MOST: usize = 200;
    pub const MOST_WINDOWS: usize = 720;
}

/// A judged session, whose folder lacks only its report and its summary.
pub struct Results {
    pub folder: Folder,
    pub session: Session,
    pub summary: Summary,
    pub tally: Tally,
    pub timeline: Timeline,
    pub timeline_json: String,
    pub stimuli: Stimuli,
    pub notes: Notes,
    pub exit: Exit,
}

/// Judges a session's observations, and writes its folder as they come.
pub struct Recorder {
    pub judge: Judge,
    layers: Layers,
    pub session: Session,
    /// With it, findings are shrunk on the spot.
    pub model: Option<Model>,
    pub folder: Folder,
    /// Of what comes later, only the watchdog hears.
    end: Time,
    profile: String,
    oracle: Option<Arc<Oracle>>,
    /// When the session that is being judged began.
    origin: Time,
    windows: Option<Table>,
    cases: Option<Table>,
    adaptations: Table,
    timeline: TimelineBuilder,
    /// How many causes of findings the timeline has been told of.
    causes: usize,
    stimuli: Stimuli,
    notes: Notes,
    recording: Option<Writer>,
    started: Instant,
    flushed: Instant,
}

impl<'a> Outputs<'a> {
    /// A live session is always recorded, since it cannot be repeated exactly.
    pub fn asked(options: &'a Options, is_live: bool) -> Self {
        Self {
            folder: options.out.as_deref(),
            cases: !options.no_cases,
            recording: is_live || options.record,
        }
    }
}

impl Recorder {
    pub fn live(layers: &Layers, options: &Options) -> Result<Self> {
        Self::new(layers, layers.session().settling(), Outputs::asked(options, true))
    }

    /// `settle` is what [`Judge::new`] allows a live hub.
    pub fn new(layers: &Layers, settle: Time, outputs: Outputs) -> Result<Self> {
        let (session, config) = (layers.session().clone(), layers.to_yaml());
        let oracle = session.oracle.as_ref().map(|it| Oracle::load(it, session.measured()));
        let oracle = oracle.transpose()?.map(Arc::new);
        let mut judge = judge(&session, settle, oracle.as_ref(), Time::ZERO)?;
        judge.keeps_cases = true;
        judge.log.census.get_or_insert_with(|| assembly::census(&session));
        let folder = Folder::claim(outputs.folder, &session.name, &config)?;
        let beginning = Beginning { format: Beginning::FORMAT, config, settle };
        let recording = outputs.recording.then(|| {
            folder.writing(writer::FILE, Writer::new(folder.create(writer::FILE)?, &beginning))
        });
        Ok(Self {
            judge,
            windows: oracle.as_ref().map(|_| Table::windows(&folder)).transpose()?,
            oracle,
            origin: Time::ZERO,
            end: session.duration,
            profile: String::new(),
            cases: outputs.cases.then(|| Table::cases(&folder, &session)).transpose()?,
            adaptations: Table::adaptations(&folder)?,
            recording: recording.transpose()?,
            timeline: TimelineBuilder::new(&session),
            causes: 0,
            stimuli: Stimuli::new(&session.spec),
            notes: Notes::default(),
            layers: layers.clone(),
            model: None,
            session,
            folder,
            started: Instant::now(),
            flushed: Instant::now(),
        })
    }

    /// Says that a live session begins now, after waiting for its BSN.
    pub fn start_clock(&mut self) {
        self.started = Instant::now();
        self.recording
            .iter_mut()
            .for_each(|it| it.origin = UNIX_EPOCH.elapsed().unwrap_or_default().into());
    }

    /// Goes on with another session, whose cases count with those so far.
    pub fn resume(&mut self, session: &Session, settle: Time, start: Time) -> Result<()> {
        if start > Time::ZERO {
            self.conclude_windows(start);
            self.judge.close_requirements(start);
            self.take_answers();
        }
        let earlier = std::mem::replace(
            &mut self.judge,
            judge(session, settle, self.oracle.as_ref(), start)?,
        );
        self.judge.succeed(earlier, start);
        self.profile.clear();
        (self.origin, self.end) = (start, start + session.duration);
        Ok(())
    }

    /// Stores the windows that a learned oracle has judged since the last call, and returns them.
    pub fn take_windows(&mut self) -> Vec<Judged> {
        let mut judged = self
            .judge
            .predictor
            .as_mut()
            .map(|it| std::mem::take(&mut it.judged))
            .unwrap_or_default();
        for window in &mut judged {
            window.end += self.origin.secs();
            self.windows.iter_mut().for_each(|table| table.add_window(window));
            self.notes
                .windows
                .extend((self.notes.windows.len() < Notes::MOST_WINDOWS).then(|| window.clone()));
        }
        judged
    }

    fn conclude_windows(&mut self, end: Time) {
        if let Some(predictor) = &mut self.judge.predictor {
            predictor.conclude(end, &mut self.judge.log);
        }
        self.take_windows();
    }

    #[inline(always)]
    pub fn record(&mut self, now: Time, observation: &Observation) -> Option<Case> {
        if let Some(recording) = &mut self.recording {
            recording.add(now, observation, &self.session);
        }
        if now >= self.end {
            self.judge.watchdog.observe(now, observation);
            return None;
        }
        if let Observation::Profile(_) | Observation::Adaptation(_) = observation {
            self.note(now, observation);
        }
        let case = self.judge.judge(now, observation);
        self.take_answers();
        self.timeline.observe(now, observation);
        self.stimuli.observe(observation);
        if self.judge.log.evidence.len() != self.causes {
            self.look_at_findings();
        }
        let case = case?;
        self.timeline.add_case(&case);
        if let Some(cases) = &mut self.cases {
            cases.add_case(&case, &self.profile, self.session.vitals.len());
        }
        Some(case)
    }

    /// Stores the cases of a spec's requirements.
    #[inline]
    fn take_answers(&mut self) {
        let Some(requirements) = self.judge.requirements.as_mut().filter(|it| !it.cases.is_empty())
        else {
            return;
        };
        self.timeline.add_answers(&requirements.cases);
        for case in requirements.cases.drain(..) {
            self.cases
                .iter_mut()
                .for_each(|table| table.add_answer(&case, &self.profile, &self.session));
        }
    }

    #[cold]
    fn look_at_findings(&mut self) {
        self.causes = self.judge.log.evidence.len();
        self.judge.log.evidence.values().for_each(|it| self.timeline.look_at(it.first));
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
                    trigger.describe(vitals, profiles),
                    change.object().to_string(),
                    change.describe(&self.session.spec),
                ];
                self.adaptations.add([&time].into_iter().chain(&row));
                self.notes
                    .adaptations
                    .extend((self.notes.adaptations.len() < Notes::MOST).then_some((now, row)));
            }
            _ => {}
        }
    }

    /// Puts what was judged so far on disk, unless that was done a moment ago.
    pub fn flush_now_and_then(&mut self) -> Result<()> {
        if self.flushed.elapsed() < FLUSH_EVERY { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        self.flushed = Instant::now();
        self.take_windows();
        self.folder.writing(writer::FILE, self.recording.as_mut().map_or(Ok(()), Writer::flush))?;
        self.cases
            .iter_mut()
            .chain(&mut self.windows)
            .chain([&mut self.adaptations])
            .try_for_each(|it| it.flush(&self.folder))
    }

    fn write_findings(&self, summary: &Summary, live: Option<(Player, &Model)>) -> Result<()> {
        let (findings, layers, session) = (&summary.findings, &self.layers, &self.session);
        let is_replay = session.finding.is_some();
        let found: Vec<_> = match live.filter(|_| !is_replay) {
            Some((player, model)) => {
                // A live BSN's time is spent on what is new.
                let mut reproduce = |it: &Finding| match it.accepted {
                    true => finding::reproduce(it, layers, None),
                    false => finding::reproduce_with(it, layers, Some((&mut *player, model))),
                };
                findings.iter().map(|it| (it.clone(), reproduce(it))).collect()
            }
            None => {
                let model = self.model.as_ref().filter(|_| !is_replay);
                let reproduce = |it: &Finding| finding::reproduce(it, layers, model);
                findings.par_iter().map(|it| (it.clone(), reproduce(it))).collect()
            }
        };
        let census = self.judge.log.census.as_ref();
        let accept =
            census.filter(|_| !findings.is_empty() || !session.accept.is_empty()).map(|it| {
                AcceptFile::of_census(session, it, findings).keeping(
                    &session.accept,
                    |concern, known| {
                        summary.gone.iter().any(|it| it.of == *concern && it.known == *known)
                    },
                )
            });
        write_findings(&self.folder, &found, accept)
    }

    pub fn finish(self, ending: &Ending) -> Result<Results> {
        self.finish_with(ending, None)
    }

    /// With a player, the findings of a live BSN are shrunk against it.
    pub fn finish_with(
        mut self,
        ending: &Ending,
        mut live: Option<(Player, &Model)>,
    ) -> Result<Results> {
        self.conclude_windows(ending.reached);
        let recorded = ending;
        let ending = &mut ending.clone();
        self.judge.close(ending.reached, &mut ending.error);
        self.take_answers();
        self.flush()?;
        self.folder.writing(
            writer::FILE,
            self.recording.as_mut().map_or(Ok(()), |it| it.finish(recorded)),
        )?;
        if let Some((player, _)) = &mut live {
            finding::mark_intermittent(&mut self.judge, &self.session, &mut **player);
        }
        let summary = Summary::new(&self.session, &self.judge, ending, self.started.elapsed());
        self.write_findings(&summary, live)?;
        let shown = summary.findings.iter().filter(|it| it.is_shown());
        shown.for_each(|it| self.timeline.look_at(it.evidence.first));
        let Self { folder, session, judge, notes, timeline, stimuli, .. } = self;
        let timeline = timeline.finish(ending.reached);
        let timeline_json = serde_json::to_string(&timeline)?;
        folder.write(Timeline::FILE, &timeline_json)?;
        Ok(Results {
            exit: summary.verdict.into(),
            folder,
            session,
            summary,
            tally: judge.tally,
            timeline,
            timeline_json,
            stimuli,
            notes,
        })
    }
}

fn judge(
    session: &Session,
    settle: Time,
    oracle: Option<&Arc<Oracle>>,
    start: Time,
) -> Result<Judge> {
    let mut judge = run::judge(session, settle);
    if let Some(oracle) = oracle {
        let (trained, now) = (&oracle.stored.attach, session.attach().to_string());
        ensure!(
            *trained == now,
            "the oracle was trained with `attach: {trained}`, and this session has `attach: {now}`"
        );
        judge.predictor = Some(Box::new(Predictor::new(oracle.clone(), session.measured(), start)));
    }
    Ok(judge)
}

impl Observer for Recorder {
    #[inline(always)]
    fn observe(&mut self, now: Time, observation: &Observation) {
        self.record(now, observation);
    }
}

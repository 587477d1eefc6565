//! Judges recordings, each as a session of its own, and counts their cases together.

use std::{ops::ControlFlow, path::PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use itertools::Itertools;

use super::{About, Kind, Recording, bag::SKEW, survey};
use crate::{
    config::{Layers, Session},
    core::{Observation, Observer, Time},
    interrupt,
    run::{self, Beginning, Ending, Outputs, Recorder, Results},
    text::{self, count, counted},
};

pub struct Check<'a> {
    pub paths: &'a [PathBuf],
    /// The settings for a recording of adapta's own, or with none for anyone else's.
    pub layers: &'a dyn Fn(Option<&Beginning>) -> Result<Layers>,
    /// Whether the user left the test as it is: as recorded, or else of every outcome.
    pub is_default_test: bool,
    /// In place of the recorded ones: one, or one for each path.
    pub profiles: &'a [String],
    pub progress: &'a ProgressBar,
}

/// A recording, with the session by which it is judged.
struct Source<'a> {
    recording: &'a Recording,
    session: Session,
    settle: Time,
    /// What holds at its start.
    assumed: Vec<Observation>,
    doubt: Option<String>,
    /// Whether each outcome that shows its inputs is a case.
    judges_all: bool,
    keeps_adaptations: bool,
    keeps_profiles: bool,
}

impl Check<'_> {
    pub fn run(&self, outputs: Outputs) -> Result<Results> {
        let beginnings: Vec<_> = self.paths.iter().map(|it| super::beginning(it)).try_collect()?;
        for (path, beginning) in self.paths.iter().zip(&beginnings) {
            let settings = beginning.as_ref().map(Beginning::session).transpose();
            settings.with_context(|| format!("{}: the settings in it", path.display()))?;
        }
        // The results have the settings of the first recording that is someone else's, if any is.
        let first = beginnings.iter().find(|it| it.is_none()).or(beginnings.first());
        let layers = (self.layers)(first.and_then(Option::as_ref))?;
        let session = layers.session();
        let joins = self.profiles.iter().all(|it| *it == self.profiles[0]);
        let recordings = Recording::open(self.paths, session, joins, self.progress)?;
        let mut sources = Vec::new();
        for recording in &recordings {
            for session in beds(recording, session) {
                let source = self.source(recording, session);
                sources.push(source.with_context(|| recording.path.display().to_string())?);
            }
        }

        interrupt::catch()?;
        let mut recorder = Recorder::new(&layers, Time::ZERO, outputs)?;
        let subject = text::list(self.paths.iter().map(|path| path.display()));
        let mut ending = Ending { subject: Some(subject), ..Ending::default() };
        for source in &sources {
            let judged = source.judge(&mut recorder, &mut ending, self.progress);
            judged.with_context(|| source.recording.path.display().to_string())?;
        }
        self.progress.finish_and_clear();
        recorder.finish(&ending)
    }

    fn source<'a>(&self, recording: &'a Recording, mut session: Session) -> Result<Source<'a>> {
        let (fit, settle, recorded_profiles) = match &recording.kind {
            Kind::Own(beginning) => {
                let (recorded, own) = (beginning.session()?, (self.layers)(Some(beginning))?);
                ensure!(
                    own.session().spec.requirements.keys().eq(session.spec.requirements.keys())
                        && own.session().vitals.keys().eq(session.vitals.keys()),
                    "its vitals or its requirements are not those of the other recordings"
                );
                session = own.session().clone();
                (session.duration, session.attach) = (recorded.duration, Some(recorded.attach()));
                (survey::Fit::default(), beginning.settle, recorded.profile)
            }
            kind => {
                session.duration = Time::NEVER;
                let settle = if let Kind::Bag(_) = kind { session.link.settle } else { Time::ZERO };
                session.link.skew = SKEW;
                (survey::fit(recording, &mut session)?, settle, Vec::new())
            }
        };
        let survey::Fit { mut assumed, doubt } = fit;
        let names = self.profiles.iter().map(|name| session.profile_index(name.trim()));
        let profiles = names.collect::<Result<Vec<_>>>()?;
        let recorded = recorded_profiles.iter().map(|name| session.profile_index(name).ok());
        let keeps_profiles = profiles.is_empty() || recorded.eq(profiles.iter().copied().map(Some));
        if !keeps_profiles {
            ensure!(
                [1, self.paths.len()].contains(&profiles.len()),
                "--profile: give one, or one for each file"
            );
            assumed.insert(0, Observation::Profile(profiles[recording.position % profiles.len()]));
        }
        let is_own = matches!(recording.kind, Kind::Own(_));
        let keeps_adaptations = self.is_default_test && is_own;
        let judges_all = self.is_default_test && !is_own && session.spec.is_sa_bsn();
        Ok(Source {
            recording,
            session,
            settle,
            assumed,
            doubt,
            judges_all,
            keeps_adaptations,
            keeps_profiles,
        })
    }
}

/// The judge of an SA-BSN follows one bed, so each namespace of its bag is a session.
fn beds(recording: &Recording, session: &Session) -> Vec<Session> {
    if recording.bag().is_none() || !session.spec.is_sa_bsn() || session.beds() == 1 {
        return vec![session.clone()];
    }
    let alone = |namespace: &String| {
        let mut session = session.clone();
        session.link.namespace = vec![namespace.clone()];
        session
    };
    session.link.namespace.iter().map(alone).collect()
}

impl Source<'_> {
    /// It begins where the one before it ended.
    fn judge(&self, recorder: &mut Recorder, ending: &mut Ending, bar: &ProgressBar) -> Result<()> {
        let (path, offset) = (self.recording.path.display(), ending.reached);
        recorder.resume(&self.session, self.settle, offset)?;
        let totals = |it: &Recorder| [it.judge.tally.outcomes, it.judge.tally.total().cases];
        let before = totals(recorder);
        let mut shifted = |now, it: &Observation| recorder.observe(offset + now, it);
        let (last, mut about) = self.play(true, bar, &mut shifted)?;
        let [outcomes, cases] = [0, 1].map(|at| totals(recorder)[at] - before[at]);
        if self.judges_all && cases * 2 < outcomes {
            let (skipped, all) = (count(outcomes - cases), count(outcomes));
            about.doubt(|| format!("{skipped} of its {all} outcomes lack the risk of a vital"));
        }
        bar.suspend(|| warnings(&about).for_each(|warning| tracing::warn!("{path}{warning}")));

        let mut doubt = self.doubt.clone().or(about.doubt.take());
        if let (None, Some(guess)) = (&doubt, &about.guess) {
            doubt = self
                .literal_finding()?
                .map(|finding| format!("either {guess}, or this is the BSN's fault: {finding}"));
        }
        let recorded = about.ending.unwrap_or(Ending { reached: last, ..Ending::default() });
        ending.reached = offset + recorded.reached;
        ending.lost_messages += recorded.lost_messages;
        ending.interrupted |= recorded.interrupted || interrupt::requested();
        ending.error = ending.error.take().or(recorded.error);
        ending.doubt = ending.doubt.take().or(doubt.map(|it| format!("{path}: {it}")));
        Ok(())
    }

    /// What is wrong with the BSN if the bag lacks only what its numbers show.
    fn literal_finding(&self) -> Result<Option<String>> {
        let mut judge = run::judge(&self.session, self.settle);
        let (last, _) = self.play(false, &ProgressBar::hidden(), &mut judge)?;
        judge.close(last, &mut None);
        let mut findings = run::finding::findings(&self.session, &judge).into_iter();
        Ok(findings.find(|finding| finding.fails).map(|finding| finding.message))
    }

    /// Returns the time of the last observation.
    fn play(
        &self,
        guesses: bool,
        bar: &ProgressBar,
        judge: &mut impl Observer,
    ) -> Result<(Time, About)> {
        let mut session = self.session.clone();
        session.baseline |= self.keeps_adaptations;
        let (mut adapter, mut last) = (run::adapter(&session), Time::ZERO);
        let mut tester = adapter.before(judge);
        self.assumed.iter().for_each(|observation| tester.observe(Time::ZERO, observation));
        let mut legibility = survey::Legibility::new(&session);
        let mut about =
            self.recording.play(&session, guesses, bar, |now, observation: &Observation| {
                let is_replaced = match observation {
                    Observation::Profile(_) => !self.keeps_profiles,
                    Observation::Adaptation(_) => !self.keeps_adaptations,
                    Observation::Outcome(outcome) => {
                        legibility.add(outcome);
                        false
                    }
                    _ => false,
                };
                if !is_replaced {
                    last = last.max(now);
                    tester.observe(last, observation);
                }
                if interrupt::requested() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?;
        if !matches!(self.recording.kind, Kind::Own(_)) {
            about.doubt = about.doubt.or(legibility.doubt());
        }
        Ok((last, about))
    }
}

/// Each follows the recording's name.
fn warnings(about: &About) -> impl Iterator<Item = String> {
    let blocks = count(about.broken_blocks);
    let jump = about.jump.map(|(at, length)| {
        let (at, length) = (at.whole_seconds(), length.whole_seconds());
        format!(": left out a jump in time of {length}, after {at}")
    });
    let lost = counted(about.lost, "message");
    let warnings = [
        about.cut_off.then(|| " is cut off; what came before the cut was judged".into()),
        (about.broken_blocks > 0).then(|| format!(": left out {blocks} blocks that lack lines")),
        (about.lost > 0).then(|| format!(": the recorder lost {lost}, and the rest was judged")),
        jump,
    ];
    warnings.into_iter().flatten()
}

use std::{ops::ControlFlow, path::PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use serde_json::json;

use super::{options::Options, progress};
use crate::{
    config::{Attach, Layers, Session, Target},
    core::{Observation, Observer, Time},
    exit::Exit,
    interrupt,
    link::recording::{self, Survey},
    run::{self, Beginning, Ending, Outputs, Recorder},
    text,
};

/// What `check` does when it is told nothing.
const EVERY_OUTCOME: &str = "{name: every-outcome, test: {pause: 0, unknown: skip}}";

/// Judge recordings, ROS bags and hub logs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  adapta check hub.log.xz --scenario s2 --profile obesity-3")]
pub struct Check {
    /// adapta's recordings or their folders, ROS 2 bags in MCAP, ROS 1 bags, or logs of the
    /// SA-BSN's hub; each plain, gzip or xz. Their cases are counted together
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// s1, s2, s3, full, or a YAML file [default: that of --oracle, or else every outcome, by the
    /// default oracle]
    #[arg(long)]
    scenario: Option<String>,
    /// Turn adaptation off
    #[arg(long)]
    baseline: bool,
    /// The patient's profile, or one for each file [default: what a recording says]
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    profile: Vec<String>,
    /// ros2:bsn2 for a bag of that BSN
    #[arg(long)]
    target: Option<Target>,
    /// The share of cases that must pass [default: 100]
    #[arg(long, value_name = "PERCENT")]
    min_pass_rate: Option<f64>,
    /// A YAML file of settings, laid over the scenario
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A new or empty folder for the results [default: a new one in results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A file of known findings that do not fail the check, such as an earlier accept.yaml
    #[arg(long, value_name = "FILE")]
    accept: Option<PathBuf>,
    /// Also judge by a file from `adapta oracle train`
    #[arg(long, value_name = "FILE")]
    oracle: Option<PathBuf>,
    /// Judge only the cases, and check no stage
    #[arg(long)]
    no_checks: bool,
    /// Do not write cases.csv
    #[arg(long)]
    no_cases: bool,
}

/// One file, ready to be judged.
struct Source {
    path: PathBuf,
    session: Session,
    settle: Time,
    assumed: Vec<Observation>,
    /// Whether the user named the profile, in place of the recorded ones.
    overruled: bool,
}

impl Check {
    pub fn execute(self) -> Result<Exit> {
        let beginnings =
            self.files.iter().map(|file| recording::beginning(file)).collect::<Result<Vec<_>>>()?;
        let layers = self.layers(beginnings.iter().flatten().next())?;
        let sources = beginnings
            .iter()
            .enumerate()
            .map(|(at, it)| self.source(at, it.as_ref(), layers.session()));
        let sources = sources.collect::<Result<Vec<_>>>()?;

        interrupt::catch()?;
        let outputs =
            Outputs { folder: self.out.as_deref(), cases: !self.no_cases, recording: false };
        let mut recorder = Recorder::new(&layers, Time::ZERO, outputs)?;
        let sizes = self.files.iter().filter_map(|it| recording::locate(it).metadata().ok());
        let bar = progress::bar("Checking", sizes.map(|it| it.len()).sum());
        let subject = text::list(self.files.iter().map(|file| file.display()));
        let mut ending = Ending { subject: Some(subject), ..Ending::default() };
        for source in &sources {
            source.judge(&mut recorder, &mut ending, &bar)?;
        }
        drop(bar);
        crate::report::write_session(&recorder.finish(&ending)?)
    }

    fn layers(&self, recorded: Option<&Beginning>) -> Result<Layers> {
        let base = recording::vocabulary(recorded)?;
        let told = self.scenario.is_some() || self.baseline || !self.profile.is_empty();
        let options = Options {
            scenario: self.scenario.clone(),
            baseline: self.baseline,
            profile: self.profile.clone(),
            target: self.target,
            min_pass_rate: self.min_pass_rate,
            config: self.config.clone(),
            accept: self.accept.clone(),
            oracle: self.oracle.clone(),
            no_checks: self.no_checks,
            ..Options::default()
        };
        let layers = options.layers_over(&base, (!told).then_some(EVERY_OUTCOME))?;
        let attach =
            recorded.filter(|_| self.oracle.is_some()).map(Beginning::session).transpose()?;
        layers.set(json!({ "profile": self.profile, "attach": attach.map_or(Attach::Listen, |it| it.attach()) }))
    }

    fn source(
        &self,
        position: usize,
        beginning: Option<&Beginning>,
        session: &Session,
    ) -> Result<Source> {
        let (path, mut session) = (self.files[position].clone(), session.clone());
        let (mut assumed, mut recorded_profiles) = (Vec::new(), None);
        match beginning {
            Some(beginning) => {
                let recorded = beginning.session().with_context(|| path.display().to_string())?;
                if session.rules.is_empty() && !recorded.rules.is_empty() && !recorded.baseline {
                    tracing::warn!(
                        "{} was judged with adaptation when it was recorded, and is now without; \
                         --config with that session's config.yaml gives its verdicts",
                        path.display()
                    );
                }
                (session.duration, session.attach) = (recorded.duration, Some(recorded.attach()));
                recorded_profiles = Some(recorded.profile);
            }
            None => {
                assumed = Survey::of(&path, &session)?.fit(&mut session);
                session.duration = Time::NEVER;
            }
        }
        let overruled =
            !session.profile.is_empty() && recorded_profiles.as_ref() != Some(&session.profile);
        if overruled {
            let count = session.profile.len();
            ensure!(
                count == 1 || count == self.files.len(),
                "--profile: give one, or one for each file"
            );
            assumed.insert(
                0,
                Observation::Profile(session.profile_index(&session.profile[position % count])?),
            );
        }
        Ok(Source {
            path,
            session,
            settle: beginning.map_or(Time::ZERO, |it| it.settle),
            assumed,
            overruled,
        })
    }
}

impl Source {
    /// Judges the file as a session of its own, which begins where the one before ended.
    fn judge(&self, recorder: &mut Recorder, ending: &mut Ending, bar: &ProgressBar) -> Result<()> {
        let (offset, mut last, mut adapter) =
            (ending.reached, Time::ZERO, run::adapter(&self.session));
        recorder
            .resume(&self.session, self.settle, offset)
            .with_context(|| self.path.display().to_string())?;
        let mut shifted =
            |now, observation: &Observation| recorder.observe(offset + now, observation);
        let mut tester = adapter.before(&mut shifted);
        self.assumed.iter().for_each(|observation| tester.observe(Time::ZERO, observation));
        let about =
            recording::play(&self.path, &self.session, bar, |now, observation: &Observation| {
                if !(self.overruled && matches!(observation, Observation::Profile(_))) {
                    last = last.max(now);
                    tester.observe(last, observation);
                }
                if interrupt::requested() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?;

        let path = self.path.display();
        if about.cut_off {
            bar.suspend(|| {
                tracing::warn!("{path} is cut off; what came before the cut was judged")
            });
        }
        if about.broken_blocks > 0 {
            bar.suspend(|| {
                tracing::warn!("{path}: left out {} blocks that lack lines", about.broken_blocks)
            });
        }
        let recorded = about.ending.unwrap_or(Ending { reached: last, ..Ending::default() });
        ending.reached = offset + recorded.reached;
        ending.lost_messages += recorded.lost_messages;
        ending.interrupted |= recorded.interrupted || interrupt::requested();
        ending.error = ending.error.take().or(recorded.error);
        Ok(())
    }
}

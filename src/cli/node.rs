//! The executables `patient`, `monitor`, `oracle` and `bsn`, and the tester's three in one process.

use std::{
    env, fs,
    path::{self, PathBuf},
    process::ExitCode,
    thread,
};

use anyhow::{Result, ensure};
use clap::{CommandFactory, Parser};
use serde_json::json;

use super::{parameters, run::Run};
pub use crate::link::ros2::Role;
use crate::{
    config::{Attach, Layers, Options, Session, Target},
    exit::Exit,
    interrupt,
    link::{
        again,
        process::Started,
        ros2::{
            self, Isolation,
            bedside::{self, NeedsStep, OwnBsn},
        },
    },
    regression::earlier::with_earlier,
    report,
    run::{self, Folder, Recorder, finding},
    sim::sa_bsn::Variant,
};

const TESTER: [Role; 3] = [Role::Oracle, Role::Monitor, Role::Patient];

/// A node of adapta's ROS 2 graph. Each option is also a ROS parameter, with `_` for `-`:
/// `--ros-args -p min_pass_rate:=90`.
#[derive(Parser)]
#[command(version, args_override_self = true)]
struct Node {
    #[command(flatten)]
    options: Options,
}

pub fn main(role: Role) -> ExitCode {
    super::conclude(|| {
        parameters::turn_into_options(role.into(), &Node::command())?;
        let Node { options } = Node::parse_from(env::args().take_while(|it| it != "--ros-args"));
        let layers = options.layers()?;
        // The BSN is live to these nodes, even when it is the simulated one.
        let attach = layers.session().attach.unwrap_or(Attach::Sensors);
        let layers = layers.set(json!({ "attach": attach }))?;
        let layers = if role == Role::Oracle { with_earlier(&layers)? } else { layers };
        let session = layers.session();
        ensure!(
            session.target != Target::Ros1 || !session.link.use_sim_time,
            "use_sim_time: the nodes do not drive the clock of ROS 1; `adapta run` does"
        );
        ros2::check(session)?;
        // SAFETY: no thread has been started.
        let _isolation = unsafe { Isolation::enter(&[role], &session.link, false) }?;
        #[cfg(feature = "ros1")]
        if (role, session.target) == (Role::Bsn, Target::Ros1) {
            // SAFETY: as above.
            let address = unsafe { crate::link::ros1::Address::choose(session) }?;
            interrupt::catch()?;
            return ros2::bridge::run(&layers, &address).map(|()| Exit::Success);
        }
        match role {
            _ if !bedside::plays(session) => {}
            Role::Oracle => return test(&layers, &Run { options, start: None, program: None }),
            Role::Patient | Role::Monitor => {
                tracing::info!("in this session the oracle node does the {role}'s work too");
                return Ok(Exit::Success);
            }
            Role::Bsn if !session.spec.is_sa_bsn() => {
                interrupt::catch()?;
                return ros2::reference::run(session).map(|()| Exit::Success);
            }
            Role::Bsn => {}
        }
        let patient = run::patient(session, &run::model(session)?)?;
        interrupt::catch()?;
        match (role, session.target) {
            (Role::Oracle, _) => {
                return report::write_session(&ros2::oracle::run(
                    &layers,
                    Recorder::live(&layers, &options)?,
                    None,
                )?);
            }
            (Role::Patient, _) => ros2::patient::run(&layers, patient)?,
            (Role::Monitor, _) => ros2::monitor::run(&layers)?,
            (Role::Bsn, Target::Sim(variant)) => ros2::bsn::run(&layers, variant)?,
            (Role::Bsn, _) => ros2::bsn::run(&layers, Variant::Paper)?,
        }
        Ok(Exit::Success)
    })
}

pub(super) fn host_tester(layers: &Layers, run: &Run) -> Result<Exit> {
    let session = layers.session();
    ros2::check(session)?;
    // SAFETY: no thread has been started.
    let _isolation = unsafe { Isolation::enter(&TESTER, &session.link, run.start.is_some()) }?;
    test(layers, run)
}

fn test(layers: &Layers, run: &Run) -> Result<Exit> {
    let session = layers.session();
    let model = run::model(session)?;
    run::patient(session, &model)?;
    interrupt::catch()?;
    let mut recorder = Recorder::live(layers, &run.options)?;
    let mut bsn = run.start_bsn(&recorder)?;
    if bedside::plays(session) {
        match bedside::play(session, &model, &mut bsn, &mut recorder) {
            Err(error) if error.is::<OwnBsn>() => {}
            Err(error) if let Some(&NeedsStep(step)) = error.downcast_ref() => {
                tracing::info!("{error}, and is tested again with that");
                drop(bsn);
                return test_again(
                    &layers.clone().set(json!({ "link": { "step": step } }))?,
                    run,
                    recorder.folder,
                );
            }
            ending => {
                drop(bsn);
                return run.conclude(recorder, &ending?, &model, &bedside::play);
            }
        }
    }
    thread::scope(|scope| {
        // Their errors reach the oracle as they would from other processes.
        scope.spawn(|| ros2::patient::run(layers, run::patient(session, &model)?));
        scope.spawn(|| ros2::monitor::run(layers));
        report::write_session(&ros2::oracle::run(layers, recorder, Some(&mut bsn))?)
    })
}

/// The results take the place of those so far.
fn test_again(layers: &Layers, run: &Run, folder: Folder) -> Result<Exit> {
    fs::read_dir(&folder.path)?.try_for_each(|file| fs::remove_file(file?.path()))?;
    let options = Options { out: Some(folder.path), ..run.options.clone() };
    test(layers, &Run { options, start: run.start.clone(), program: run.program.clone() })
}

/// Plays the attempts of `replay --shrink` in this process, where that is how `run` plays them.
pub(super) struct Attempts<'a> {
    /// None where each attempt needs a process of its own.
    isolation: Option<Isolation>,
    start: Option<&'a String>,
    config: PathBuf,
}

impl<'a> Attempts<'a> {
    pub fn new(layers: &Layers, start: Option<&'a String>, folder: &Folder) -> Result<Self> {
        let session = layers.session();
        let is_quick = matches!(session.target, Target::Ros2 | Target::Bsn2)
            && session.link.use_sim_time
            && bedside::plays(session)
            && session.against.is_none()
            && !session.knows_scenes();
        // SAFETY: no thread has been started.
        let enter = || unsafe { Isolation::enter(&TESTER, &session.link, start.is_some()) };
        let config = path::absolute(folder.path.join(Folder::CONFIG))?;
        Ok(Self { isolation: is_quick.then(enter).transpose()?, start, config })
    }

    /// When the finding first showed, if it did. None if the attempt cannot be played here.
    pub fn play(&mut self, session: &Session) -> Option<Option<f64>> {
        self.isolation.as_ref()?;
        // Such as beside adapta's own `bsn` node.
        self.first_finding(session).inspect_err(|_| self.isolation = None).ok()
    }

    fn first_finding(&self, session: &Session) -> Result<Option<f64>> {
        let about = [
            ("ADAPTA_SCENARIO", session.name.as_ref()),
            ("ADAPTA_CONFIG", self.config.as_os_str()),
        ];
        let mut hub = match self.start {
            Some(command) => Started::spawn(command, about, tempfile::tempfile()?)?,
            None => Started::default(),
        };
        let (judge, ending) =
            again::judged(session, &run::model(session)?, &mut hub, &bedside::play, None)?;
        let findings = finding::findings(session, &judge);
        Ok(findings.first().filter(|_| ending.is_sound()).map(|it| it.first_seconds))
    }
}

use anyhow::{Result, ensure};
use serde_json::json;

use super::progress;
use crate::{
    config::{Layers, Options, Target},
    core::Time,
    exit::Exit,
    interrupt,
    link::{
        again::{self, Play},
        process::Started,
    },
    loop_test::one_way,
    records::Model,
    regression::{control::controlled, earlier::with_earlier},
    report,
    run::{self, Ending, Folder, Outputs, Recorder, Simulation},
};

/// Test a BSN for one session
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  adapta run --scenario s3 --profile medical-icu --target sim:fixed"
)]
pub struct Run {
    #[command(flatten)]
    pub options: Options,
    /// A shell command that starts the live BSN; all that it starts is stopped afterwards
    #[arg(long, value_name = "COMMAND")]
    pub start: Option<String>,
    /// A shell command that gives the answers of `is: program` or, for the spec sa-bsn, that analyses
    /// and plans in place of a simulated BSN's own loop
    #[arg(long, value_name = "COMMAND")]
    pub program: Option<String>,
}

impl Run {
    pub fn execute(self) -> Result<Exit> {
        let base = Layers::default().with_program(self.program.as_ref());
        let is_of_loop =
            self.program.is_some() && self.options.base(&base)?.session().spec.is_sa_bsn();
        let base = base.set(json!({ "loop": { "external": is_of_loop } }))?;
        self.play(&self.options.layers_over(&base, None)?)
    }

    pub fn play(&self, layers: &Layers) -> Result<Exit> {
        let layers = &with_earlier(&controlled(layers)?)?;
        match layers.session().target {
            Target::Sim(_) | Target::Reference => self.embedded(layers),
            #[cfg(feature = "ros1")]
            Target::Ros1 => self.ros1(layers),
            #[cfg(feature = "ros2")]
            Target::Ros2 | Target::Bsn2 => super::node::host_tester(layers, self),
            #[cfg(not(all(feature = "ros1", feature = "ros2")))]
            other => anyhow::bail!(
                "this adapta was built without the target {other}; `colcon build` builds all"
            ),
        }
    }

    fn embedded(&self, layers: &Layers) -> Result<Exit> {
        ensure!(self.start.is_none(), "--start needs a live --target");
        let session = layers.session();
        let model = run::model(session)?;
        let simulation = Simulation::new(session, &model)?;
        interrupt::catch()?;
        let mut recorder = Recorder::new(layers, Time::ZERO, Outputs::asked(&self.options, false))?;
        for test in session.mape.tests.iter().filter(|_| session.mape.watch.is_some()) {
            one_way::record(test, &one_way::run(test, session, &model)?, &mut recorder.judge);
        }
        recorder.model = (!self.options.no_shrink).then_some(model);
        let bar = progress::bar("Testing", session.duration.nanos());
        let mut ending =
            simulation.play(session.duration, &mut recorder, |recorder, reached| {
                bar.set_position(reached.nanos());
                recorder.flush_now_and_then().map(|()| !interrupt::requested())
            })?;
        drop(bar);
        ending.interrupted = interrupt::requested() && ending.reached < session.duration;
        report::write_session(&recorder.finish(&ending)?)
    }

    #[cfg(feature = "ros1")]
    fn ros1(&self, layers: &Layers) -> Result<Exit> {
        use crate::link::ros1;
        let session = layers.session();
        // SAFETY: no thread has been started.
        let address = unsafe { ros1::Address::choose(session) }?;
        let model = run::model(session)?;
        run::patient(session, &model)?;
        interrupt::catch()?;
        let mut recorder = Recorder::live(layers, &self.options)?;
        let mut bsn = self.start_bsn(&recorder)?;
        let ending = ros1::tester::play(&address, session, &model, &mut bsn, &mut recorder)?;
        drop(bsn);
        self.conclude(recorder, &ending, &model, &|session, model, bsn, witness| {
            ros1::tester::play(&address, session, model, bsn, witness)
        })
    }

    /// Reports a live session, whose BSN has been stopped.
    pub fn conclude(
        &self,
        recorder: Recorder,
        ending: &Ending,
        model: &Model,
        play: Play,
    ) -> Result<Exit> {
        let start = self.start.as_ref().filter(|_| !self.options.no_shrink);
        report::write_session(&again::finish(recorder, ending, model, start, play)?)
    }

    pub fn start_bsn(&self, recorder: &Recorder) -> Result<Started> {
        let config = std::path::absolute(recorder.folder.path.join(Folder::CONFIG))?;
        let about = [
            ("ADAPTA_SCENARIO", recorder.session.name.as_ref()),
            ("ADAPTA_CONFIG", config.as_os_str()),
        ];
        match &self.start {
            Some(command) => Started::spawn(command, about, recorder.folder.create(Started::LOG)?),
            None => Ok(Started::default()),
        }
    }
}

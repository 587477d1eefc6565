use anyhow::Result;

use super::{options::Options, progress};
use crate::{
    domain::Time,
    exit::Exit,
    interrupt,
    report::{Ending, Recorder},
    session::{Embedded, Layers, Target},
};

/// How much is simulated between two looks at the progress bar and at Ctrl-C.
const SLICE: Time = Time::from_secs(300);

/// Test a BSN for one session
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  adapta run --scenario s3 --profile medical-icu --target sim:fixed"
)]
pub struct Run {
    #[command(flatten)]
    options: Options,
}

impl Run {
    pub fn execute(self) -> Result<Exit> {
        let layers = self.options.layers()?;
        match layers.session().target {
            Target::Sim(_) => embedded(&layers, &self.options),
            #[cfg(feature = "ros2")]
            Target::Ros2 => super::node::host_tester(&layers, &self.options),
            #[cfg(not(feature = "ros2"))]
            Target::Ros2 => {
                anyhow::bail!("this adapta was built without ROS 2; build it with `colcon build`")
            }
        }
    }
}

fn embedded(layers: &Layers, options: &Options) -> Result<Exit> {
    let session = layers.session();
    let mut embedded = Embedded::new(session, &session.load_model()?)?;
    interrupt::catch()?;
    let judge = session.judge(Time::ZERO);
    let mut recorder = Recorder::new(layers, judge, options.out.as_deref(), !options.no_cases)?;
    let bar = progress::bar("Testing", session.duration.nanos());
    let mut reached = Time::ZERO;
    while reached < session.duration && !interrupt::requested() {
        reached = session.duration.min(reached + SLICE);
        embedded.run_until(reached, &mut recorder);
        recorder.flush()?;
        bar.set_position(reached.nanos());
    }
    drop(bar);
    recorder.finish(&Ending {
        reached,
        interrupted: reached < session.duration,
        ..Ending::default()
    })
}

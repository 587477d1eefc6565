//! The executables `patient`, `monitor`, `oracle` and `bsn`, and the tester's three in one process.

use std::{env, path::Path, process::ExitCode, thread};

use anyhow::{Context, Result, bail, ensure};
use clap::{CommandFactory, Parser};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{options::Options, run::Run};
pub use crate::link::ros2::Role;
use crate::{
    config::{Attach, Layers, Target},
    exit::Exit,
    interrupt,
    link::ros2::{
        self, Isolation,
        bedside::{self, OwnBsn},
    },
    report, run,
    sim::sa_bsn::Variant,
    text,
};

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
        let Node { options } = Node::parse_from(arguments(role)?);
        let layers = options.layers()?;
        // The BSN is live to these nodes, even when it is the simulated one.
        let attach = layers.session().attach.unwrap_or(Attach::Sensors);
        let layers = layers.set(json!({ "attach": attach }))?;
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
        if bedside::plays(session) && role != Role::Bsn {
            if role == Role::Oracle {
                return test(&layers, &Run { options, start: None, program: None });
            }
            tracing::info!("in this session the oracle node does the {role}'s work too");
            return Ok(Exit::Success);
        }
        let patient = run::patient(session, &run::model(session)?)?;
        interrupt::catch()?;
        match (role, session.target) {
            (Role::Oracle, _) => {
                return report::write_session(&ros2::oracle::run(
                    &layers,
                    options.live_recorder(&layers)?,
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
    let roles = [Role::Oracle, Role::Monitor, Role::Patient];
    // SAFETY: no thread has been started.
    let _isolation = unsafe { Isolation::enter(&roles, &session.link, run.start.is_some()) }?;
    test(layers, run)
}

fn test(layers: &Layers, run: &Run) -> Result<Exit> {
    let session = layers.session();
    let model = run::model(session)?;
    run::patient(session, &model)?;
    interrupt::catch()?;
    let mut recorder = run.options.live_recorder(layers)?;
    let mut bsn = run.start_bsn(&recorder)?;
    if bedside::plays(session) {
        match bedside::play(session, &model, &mut bsn, &mut recorder) {
            Err(error) if error.is::<OwnBsn>() => {}
            ending => return report::write_session(&recorder.finish(&ending?)?),
        }
    }
    thread::scope(|scope| {
        // Their errors reach the oracle as they would from other processes.
        scope.spawn(|| ros2::patient::run(layers, run::patient(session, &model)?));
        scope.spawn(|| ros2::monitor::run(layers));
        report::write_session(&ros2::oracle::run(layers, recorder, Some(&mut bsn))?)
    })
}

/// The command line, with ROS parameters turned into options. rcl could read them, but only once
/// it has joined the network, and they say whether it may.
fn arguments(role: Role) -> Result<Vec<String>> {
    let (mut plain, mut parameters) = (Vec::new(), IndexMap::new());
    let (mut words, mut for_ros) = (env::args(), false);
    while let Some(word) = words.next() {
        match word.as_str() {
            "--ros-args" => for_ros = true,
            "--" => for_ros = false,
            _ if !for_ros => plain.push(word),
            "-p" | "--param" => {
                let rule = words.next().unwrap_or_default();
                let (name, value) = rule
                    .split_once(":=")
                    .with_context(|| format!("`{rule}` is not name:=value"))?;
                let (node, name) = name.split_once(':').unwrap_or((role.into(), name));
                // Numbers keep their spelling, since one may be the name of a folder.
                let parsed = text::yaml(value).ok();
                let value =
                    parsed.filter(|_| value.starts_with(['[', '"', '\''])).unwrap_or(json!(value));
                parameters.extend((node == role.to_string()).then(|| (name.to_owned(), value)));
            }
            "--params-file" => {
                let path = words.next().unwrap_or_default();
                parameters
                    .extend(read_parameters(Path::new(&path), role).with_context(|| path.clone())?);
            }
            _ => {}
        }
    }
    for (name, value) in parameters {
        plain.extend(as_option(&name, &value)?);
    }
    Ok(plain)
}

fn read_parameters(path: &Path, role: Role) -> Result<Vec<(String, Value)>> {
    #[derive(serde::Deserialize)]
    struct Section {
        #[serde(default, rename = "ros__parameters")]
        parameters: IndexMap<String, Value>,
    }
    let sections: IndexMap<String, Section> = text::yaml(&text::read(path)?)?;
    let applies = |node: &str| {
        node.rsplit('/').next().is_some_and(|it| ["**", "*", role.into()].contains(&it))
    };
    Ok(sections
        .into_iter()
        .filter(|(node, _)| applies(node))
        .flat_map(|(_, it)| it.parameters)
        .collect())
}

fn as_option(parameter: &str, value: &Value) -> Result<Option<String>> {
    let command = Node::command();
    let name = parameter.replace('_', "-");
    let Some(option) = command.get_arguments().find(|option| option.get_long() == Some(&name))
    else {
        let known = text::list(command.get_arguments().map(|option| option.get_id()));
        bail!("unknown parameter `{parameter}`; the parameters are {known}");
    };
    let spell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let value = match value {
        Value::Array(items) => items.iter().map(spell).collect::<Vec<_>>().join(","),
        single => spell(single),
    };
    Ok(match value.to_lowercase().as_str() {
        "" => None,
        _ if option.get_action().takes_values() => Some(format!("--{name}={value}")),
        word => match text::typed::<bool>(word.into()) {
            Ok(set) => set.then(|| format!("--{name}")),
            Err(_) => bail!("the parameter `{parameter}` is true or false, not `{value}`"),
        },
    })
}

//! One-way tests of the tester's own loop, over its knowledge with names in place of numbers.

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::one_way::{SETTLING, overlay};
use crate::{
    adapt::{Action, Adapter, Rule},
    config::{Fragment, OneWay, Session},
    core::{Observation, SensorSet, Setup, Time, Trigger},
    run::Embedded,
    text,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    rules: Vec<Rule>,
    trigger: Value,
    actions: Vec<Action>,
    setup: Value,
}

pub fn run(test: &OneWay, session: &Session, embedded: &mut Embedded) -> Result<Value> {
    let rules = if session.baseline { &[][..] } else { &session.rules };
    let setup = with_names(session.test.setup(), session);
    let document = json!({ "rules": rules, "trigger": "start", "actions": [], "setup": setup });
    let Given { rules, trigger, mut actions, setup } = overlay(document, &test.given)?;
    let (trigger, setup) = (
        read_trigger(trigger, session).context("given.trigger")?,
        read_setup(setup, session).context("given.setup")?,
    );
    embedded.adapter = Adapter::new(
        &rules,
        setup,
        &session.spec,
        session.test.silence,
        SensorSet::enabled(&session.vitals),
        &session.profiles,
    );

    let knowledge = &mut embedded.adapter.knowledge;
    knowledge.learn(trigger);
    if matches!(test.stage, Fragment::Analyse | Fragment::AnalysePlan) {
        actions = knowledge.analyse(trigger).cloned().collect();
    }
    let mut changes = actions.iter().flat_map(|it| knowledge.plan(trigger, it)).collect_vec();
    if matches!(test.stage, Fragment::Execute | Fragment::ExecuteMonitor) {
        changes.iter().for_each(|&change| _ = knowledge.execute(change));
    }
    if test.stage == Fragment::ExecuteMonitor {
        let end = SETTLING.max(session.test.silence + SETTLING / 4);
        embedded.run_until(end, &mut |_: Time, observation: &Observation| {
            if let Observation::Adaptation(adaptation) = observation {
                changes.push(adaptation.change);
            }
        });
    }
    let changes = changes.iter().map(|change| change.describe(&session.spec)).collect_vec();
    let setup = with_names(embedded.adapter.knowledge.setup, session);
    Ok(json!({ "actions": actions, "changes": changes, "setup": setup }))
}

fn with_names(setup: Setup, session: &Session) -> Value {
    let mut named = json!(setup);
    named["excluded"] =
        setup.excluded.iter().map(|sensor| session.vitals.keys()[sensor].clone()).collect();
    named
}

fn sensor(name: &Value, session: &Session) -> Result<usize> {
    name.as_str()
        .and_then(|it| session.vitals.get_index_of(it))
        .with_context(|| format!("unknown sensor {name}"))
}

fn read_setup(mut setup: Value, session: &Session) -> Result<Setup> {
    let mut names = setup["excluded"].as_array().context("`excluded` is a list of sensors")?.iter();
    let excluded = names.try_fold(SensorSet::EMPTY, |set, name| {
        sensor(name, session).map(|it| set | SensorSet::only(it))
    })?;
    setup["excluded"] = json!(excluded);
    text::typed(setup)
}

fn read_trigger(mut trigger: Value, session: &Session) -> Result<Trigger> {
    for (kind, subject) in trigger.as_object_mut().into_iter().flatten() {
        if kind == "profile" {
            *subject = session.profile_index(subject.as_str().unwrap_or_default())?.into();
        } else if kind.starts_with("sensor") {
            *subject = sensor(subject, session)?.into();
        }
    }
    text::typed(trigger)
}

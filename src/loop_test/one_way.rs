//! A model in, one stage or two, and the result against an expected model.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::tester;
use crate::{
    config::{self, Fragment, OneWay, Session, Whose},
    core::{Insight, Observation, RuntimeModel, Step, Time},
    judge::{Judge, checks::Check},
    records::Model,
    run::Embedded,
    sim::sa_bsn::Probes,
    stimulus::patient::Itinerary,
    text,
};

/// How long the simulated BSN runs between execute and monitor: longer than a window, and than
/// a sensor takes to count as silent.
pub(super) const SETTLING: Time = Time::from_secs(20);

/// A field in which the result is not as expected.
#[derive(Debug, Serialize)]
pub struct Difference {
    pub field: String,
    pub expected: Value,
    pub actual: Value,
}

pub fn parse(yaml: &str) -> Result<Vec<OneWay>> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        format: Option<u32>,
        tests: Vec<OneWay>,
    }
    let file: File = text::typed(text::yaml::<Value>(yaml)?)?;
    text::check_format(file.format.unwrap_or(RuntimeModel::FORMAT), RuntimeModel::FORMAT)?;
    Ok(file.tests)
}

/// They are written for the default vitals and profiles, and do not apply without those.
pub fn built_in(session: &Session) -> Vec<OneWay> {
    let has = |name| session.vitals.get(name).is_some_and(|vital| vital.enabled);
    let apply = has("oxygen") && has("heart-rate") && session.profiles.contains_key("obesity-3");
    let tests = apply.then(|| {
        parse(include_str!("../../config/one-way.yaml")).expect("the built-in tests are valid")
    });
    tests.unwrap_or_default()
}

pub fn run(test: &OneWay, base: &Session, model: &Model) -> Result<Vec<Difference>> {
    let run = || {
        // A steady, healthy patient and no noise, so that only the test's own faults show.
        let mut tour = Itinerary { faults: test.faults.clone(), ..Itinerary::default() };
        tour.add(SETTLING, []);
        let mut session = Session { faults: Vec::new(), ..base.clone() }.playing(tour);
        session.vitals.values_mut().for_each(|vital| vital.noise = None);
        // A program that does both stages at once cannot be asked for one.
        session.mape.watch =
            if test.stage == Fragment::AnalysePlan { base.mape.watch } else { Some(Insight::Grey) };
        session.check_playable()?;
        let mut embedded = Embedded::new(&session, model)?;
        let actual = match test.whose {
            Whose::Bsn => of_bsn(test, &session, &mut embedded)?,
            Whose::Tester => tester::run(test, &session, &mut embedded)?,
        };
        embedded.check()?;
        let (mut expect, mut differences) = (test.expect.clone(), Vec::new());
        ensure!(expect.is_object() && names_a_value(&expect), "it expects nothing");
        config::respell(&mut expect, &actual);
        compare("", &expect, &actual, test.tolerance, &mut differences)?;
        Ok(differences)
    };
    run().with_context(|| format!("the test `{}`", test.name))
}

fn names_a_value(expect: &Value) -> bool {
    expect.as_object().is_none_or(|it| it.values().any(names_a_value))
}

/// Notes a test's result in a session's log.
pub fn record(test: &OneWay, differences: &[Difference], judge: &mut Judge) {
    judge.ran_one_way = true;
    if let Some(Difference { field, expected, actual }) = differences.first() {
        judge.log.flag_loop(Check::OneWay, || {
            format!("in `{}`, {field} is {actual} where {expected} is expected", test.name)
        });
    }
}

/// What a test's `given` makes of a document.
pub(super) fn overlay<T: serde::de::DeserializeOwned>(
    mut document: Value,
    given: &Value,
) -> Result<T> {
    if !given.is_null() {
        let mut given = given.clone();
        config::respell(&mut given, &document);
        for name in given["sensors"].as_object().into_iter().flat_map(|it| it.keys()) {
            ensure!(document["sensors"].get(name).is_some(), "given.sensors: unknown `{name}`");
        }
        config::merge(&mut document, given, "")?;
    }
    text::typed(document).context("given")
}

fn of_bsn(test: &OneWay, session: &Session, embedded: &mut Embedded) -> Result<Value> {
    let mut unseen = |_: Time, _: &Observation| {};
    // Mutations begin at the first instant.
    embedded.run_until(Time::from_nanos(1), &mut unseen);
    let Embedded { stage, program, .. } = embedded;
    let manager =
        stage.bsn.manager.as_mut().context("a BSN has its loop only with `attach: patient`")?;
    let given = overlay(json!(healthy(manager.model.clone(), session)), &test.given)?;
    let steps: &[Step] = match test.stage {
        Fragment::Analyse => &[Step::Analyse],
        Fragment::Plan => &[Step::Plan],
        Fragment::AnalysePlan => &[Step::Analyse, Step::Plan],
        Fragment::Execute => &[Step::Execute],
        Fragment::ExecuteMonitor => {
            stage.run_probed(SETTLING, &mut unseen, &mut Imposed(Some(given)));
            return Ok(json!(stage.bsn.manager.as_ref().map(|it| &it.model)));
        }
    };
    manager.model = given;
    for &step in steps {
        match program {
            Some(program) => manager.run(step, program),
            None => manager.run(step, &mut ()),
        }
    }
    let mut actual = json!(manager.model);
    // Many plans are right, and all have about the same product.
    actual["planned_reliability"] =
        json!(manager.model.plan().map(|it| it.iter().product::<f64>()));
    Ok(actual)
}

/// Every part on, faultless, and at its configured rate; and time for a plan.
fn healthy(mut model: RuntimeModel, session: &Session) -> RuntimeModel {
    let rates = session.vitals.values().map(|it| (it.enabled, session.bsn.sensor_rate));
    for (part, (on, rate)) in model.parts_mut().zip(rates.chain([(true, session.bsn.hub_rate)])) {
        (part.on, part.excluded, part.reliability, part.target, part.rate) =
            (Some(on), !on, Some(1.0), 1.0, rate);
    }
    RuntimeModel { reliability: 1.0, since_planning: model.period, ..model }
}

/// Gives the execute stage one plan, and no other.
struct Imposed(Option<RuntimeModel>);

impl Probes for Imposed {
    fn take_over(&mut self, step: Step, model: &mut RuntimeModel) -> bool {
        if let Some(given) = self.0.take_if(|_| step == Step::Plan) {
            model
                .parts_mut()
                .zip(given.parts())
                .for_each(|(part, it)| part.planned = it.planned.or(Some(it.target)));
        }
        matches!(step, Step::Analyse | Step::Plan)
    }
}

fn compare(
    field: &str,
    expected: &Value,
    actual: &Value,
    tolerance: f64,
    differences: &mut Vec<Difference>,
) -> Result<()> {
    if let (Value::Object(expected), Value::Object(actual)) = (expected, actual) {
        for (key, expected) in expected {
            let field = if field.is_empty() { key.clone() } else { format!("{field}.{key}") };
            let Some(actual) = actual.get(key) else {
                bail!("expect.{field}: the model has only {}", text::list(actual.keys()))
            };
            compare(&field, expected, actual, tolerance, differences)?;
        }
    } else if !is_met(expected, actual, tolerance) {
        differences.push(Difference {
            field: field.into(),
            expected: expected.clone(),
            actual: actual.clone(),
        });
    }
    Ok(())
}

/// The actual value tells what kind the expected one is, which YAML may spell as `0.90` or `yes`.
fn is_met(expected: &Value, actual: &Value, tolerance: f64) -> bool {
    match (expected, actual) {
        (Value::Array(all), Value::Array(own)) => {
            all.len() == own.len() && all.iter().zip(own).all(|(a, b)| is_met(a, b, 0.0))
        }
        (_, Value::Bool(own)) => text::typed(expected.clone()).is_ok_and(|it: bool| it == *own),
        _ => (text::typed::<f64>(expected.clone()).ok().zip(actual.as_f64()))
            .map_or(expected == actual, |(a, b)| (a - b).abs() <= tolerance),
    }
}

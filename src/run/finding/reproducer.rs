//! Makes a session that shows one finding, as settings to lay over the defaults.

use std::ops::ControlFlow;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

use super::shrink;
use crate::{
    config::{Layers, Session, Target},
    core::{Scheduled, Seed, Time},
    judge::checks::{Check, Evidence, Witness},
    records::Model,
    run::{self, Embedded},
    sim::sa_bsn::Variant,
    stimulus::patient::{Kind, Row},
};

/// Long enough for a live BSN to follow.
const HOLD: Time = Time::from_secs(10);
const FAULT: Time = Time::from_secs(40);
const SHORT: Time = Time::from_secs(60);
/// Long enough for a battery to run flat, and for the loop to reach its rates.
const LONG: Time = Time::from_secs(900);
const SLICE: Time = Time::from_secs(5);
/// How much simulated time shrinking may spend on one finding, if the session was shorter.
const LEAST_BUDGET: Time = Time::from_secs(12 * 3600);

pub struct Reproducer(pub Value);

impl Reproducer {
    pub fn to_yaml(&self, message: &str) -> Result<String> {
        let message = message.replace(['\n', '\r'], " ");
        Ok(format!(
            "# {message}\n# `adapta replay FILE --target TARGET` exits 1 while this is so.\n{}",
            serde_saphyr::to_string(&self.0)?
        ))
    }
}

/// With a model, the session was embedded, and the reproducer is tried and shrunk here. Without one
/// it is the scene as it was, for `replay --shrink`.
pub fn reproduce(
    check: Check,
    evidence: &Evidence,
    layers: &Layers,
    model: Option<&Model>,
) -> Reproducer {
    let session = layers.session();
    let mut whole = layers.differences();
    whole["finding"] = json!(check);
    whole["target"] = json!(session.target);
    whole["attach"] = json!(session.attach());
    for key in ["name", "min_pass_rate", "accept"] {
        whole.as_object_mut().map(|settings| settings.shift_remove(key));
    }
    // It is a verdict on a whole session, which is all that the oracle was calibrated for.
    if check.is_learned() {
        return Reproducer(whole);
    }
    if let Some(settings) =
        whole.get_mut("loop").and_then(Value::as_object_mut).filter(|_| check != Check::OneWay)
    {
        settings.shift_remove("tests");
    }
    // What a loop does depends on its past, and no single scene shows that.
    let witnesses = if session.mape.watch.is_some() { &[][..] } else { &evidence.witnesses };
    let scenes =
        |duration, faults| witnesses.iter().map(move |witness| (witness, duration, faults));
    // Without faults first, since a live BSN may not allow them.
    let scenes =
        scenes(SHORT, false).chain(scenes(SHORT + FAULT, true)).chain(scenes(LONG, false).take(2));
    let Some(model) = model else {
        return Reproducer(
            witnesses
                .first()
                .map_or(whole.clone(), |it| scene(&whole, session, it, SHORT + FAULT, true)),
        );
    };

    let mut trials = Trials {
        original: session,
        check,
        model,
        budget: session.duration.max(LEAST_BUDGET),
        seeds: 3,
    };
    let staged =
        scenes.map(|(witness, duration, faults)| scene(&whole, session, witness, duration, faults));
    let staged: Vec<_> = staged.collect();
    let found = staged.into_iter().find_map(|scene| trials.attempt(scene));
    // What takes luck, or a BSN that has aged, may still need one scene and not a long script.
    let found = found.or_else(|| {
        trials.seeds = 1;
        let aged = |it| scene(&whole, session, it, session.duration.min(evidence.first * 2), false);
        let witnesses = witnesses.iter().filter(|_| session.patient.kind == Kind::Script);
        witnesses.take(2).find_map(|it| trials.attempt(aged(it)))
    });
    // The session itself, up to the first occurrence, always shows it.
    whole["profile_every"] = json!(session.profile_every());
    let duration = session.duration.min(whole_seconds_past(evidence.first));
    whole["duration"] = json!(duration);
    if session.patient.kind == Kind::Script {
        let mut end = Time::ZERO;
        let played = |row: &&Row| {
            end = end + row.hold;
            end - row.hold < duration
        };
        whole["patient"]["script"] =
            json!(session.patient.script.iter().take_while(played).collect_vec());
    }
    Reproducer(shrink(found.unwrap_or(whole), |candidate| match trials.budget {
        Time::ZERO => ControlFlow::Break(()),
        _ => ControlFlow::Continue(trials.attempt(candidate)),
    }))
}

fn scene(
    whole: &Value,
    session: &Session,
    witness: &Witness,
    duration: Time,
    with_faults: bool,
) -> Value {
    let faults = witness.faults.iter().filter(|_| with_faults).map(|&(component, fault)| {
        let sensor = component.sensor_name(&session.vitals).cloned();
        Scheduled { fault, sensor, from: HOLD * 2, until: Some(HOLD * 2 + FAULT) }
    });
    let faults: Vec<_> = faults.collect();
    let rows =
        witness.values.iter().zip([HOLD, if faults.is_empty() { HOLD } else { duration }]).map(
            |(values, hold)| {
                let values = session
                    .vitals
                    .iter()
                    .zip(values)
                    .filter(|((_, vital), it)| vital.enabled && it.is_finite());
                Row {
                    hold,
                    values: values
                        .map(|((name, _), &value)| (name.clone(), value))
                        .collect::<IndexMap<_, _>>(),
                }
            },
        );
    let mut scene = whole.clone();
    scene["duration"] = json!(duration);
    scene["patient"] = json!({ "kind": "script", "script": rows.collect::<Vec<_>>() });
    scene["profile"] = json!([session.profiles.keys()[witness.profile.unwrap_or(0)]]);
    scene["faults"] = json!(faults);
    scene["test"]["pause"] = json!(0);
    if scene["attach"] == "listen" {
        scene["attach"] = json!("patient");
    }
    scene.as_object_mut().map(|settings| settings.shift_remove("model"));
    scene
}

struct Trials<'a> {
    original: &'a Session,
    check: Check,
    model: &'a Model,
    budget: Time,
    /// Under how many seeds a candidate must show the finding, so that it needs no luck.
    seeds: u64,
}

impl Trials<'_> {
    /// The candidate cut off after the finding, if it shows that and a correct BSN passes it.
    fn attempt(&mut self, mut candidate: Value) -> Option<Value> {
        let layers = Layers::default()
            .with_program(self.original.mape.program.as_ref())
            .set(candidate.clone())
            .ok()?;
        let mut session = layers.session().clone();
        session.check_playable().ok()?;
        // Without its program or its rules it would be another loop that fails.
        let rules =
            |it: &Session| (self.check == Check::Tester).then_some((it.rules.len(), it.baseline));
        if session.mape.external != self.original.mape.external
            || rules(&session) != rules(self.original)
        {
            return None;
        }
        let mut shown = Time::ZERO;
        for other in 0..self.seeds {
            let seed = Seed(session.seed.0.wrapping_add(other));
            shown = shown.max(self.play(&Session { seed, ..session.clone() })?.ok()?);
        }
        session.duration = shown;
        candidate["duration"] = json!(session.duration);
        // A false alarm of the test itself has no correct BSN to pass it.
        let is_correct = session.target == Target::Sim(Variant::Fixed)
            && session.bsn.mutations.is_empty()
            && !session.mape.external
            || self.check == Check::Tester;
        (is_correct || self.passes_when_fixed(session)).then_some(candidate)
    }

    fn passes_when_fixed(&mut self, mut session: Session) -> bool {
        (session.target, session.bsn.mutations) = (Target::Sim(Variant::Fixed), Vec::new());
        session.mape.external = false;
        self.play(&session) == Some(Err(true))
    }

    /// When the finding has shown, or else whether its check ran.
    fn play(&mut self, session: &Session) -> Option<Result<Time, bool>> {
        let (mut embedded, mut judge) =
            (Embedded::new(session, self.model).ok()?, run::judge(session, Time::ZERO));
        while !judge.book.evidence.contains_key(&self.check)
            && !judge.watchdog.overdue()
            && embedded.advance(SLICE, session.duration, &mut judge)
        {}
        embedded.check().ok()?;
        let reached = embedded.reached;
        judge.close(&mut None);
        self.budget = self.budget - reached;
        let ran = judge.has(self.check.describe().1);
        Some(judge.book.evidence.get(&self.check).filter(|_| ran).map(|_| reached).ok_or(ran))
    }
}

fn whole_seconds_past(time: Time) -> Time {
    Time::from_secs(time.secs() as u64 + 1)
}

/// Whether a correct BSN passes a session, as a reproducer's must.
pub fn passes_when_fixed(session: &Session) -> bool {
    let (Some(check), Ok(model)) = (session.finding, run::model(session)) else { return false };
    Trials { original: session, check, model: &model, budget: Time::NEVER, seeds: 1 }
        .passes_when_fixed(session.clone())
}

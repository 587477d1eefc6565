//! Makes a session that shows one finding, as settings to lay over the defaults.

use std::ops::ControlFlow;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Finding, regression, shrink};
use crate::{
    config::{Layers, Session, Target},
    core::{Scheduled, Seed, Time},
    judge::{
        Judge,
        checks::{Cause, Check, Witness},
    },
    records::Model,
    run::{self, Ending},
    sim::sa_bsn::Variant,
    stimulus::patient::{Kind, Row},
};

/// Long enough for a live BSN to follow.
pub(super) const HOLD: Time = Time::from_secs(10);
const FAULT: Time = Time::from_secs(40);
const SHORT: Time = Time::from_secs(60);
/// Long enough for a battery to run flat, and for the loop to reach its rates.
const LONG: Time = Time::from_secs(900);
/// A reproducer ends at a multiple of this.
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

/// Plays and judges a session on the BSN that had the finding. An error ends the shrinking.
pub type Player<'a> = &'a mut dyn FnMut(&Session) -> Result<(Judge, Ending)>;

/// With a model, the session was simulated, and the reproducer is tried and shrunk here. Without one
/// it is the scene as it was, for `replay --shrink`.
pub fn reproduce(finding: &Finding, layers: &Layers, model: Option<&Model>) -> Reproducer {
    let Some(model) = model else { return reproduce_with(finding, layers, None) };
    let player = &mut |session: &Session| {
        let judged = run::judged(session, model, |judge| {
            shown(finding.cause, judge).is_some() && !session.knows_scenes()
                || judge.watchdog.overdue()
        });
        // A candidate that the simulator refuses shows nothing.
        Ok(judged.unwrap_or_else(|_| (run::judge(session, Time::ZERO), Ending::default())))
    };
    reproduce_with(finding, layers, Some((player, model)))
}

/// The same on any BSN. The model is for the correct BSN that has to pass the reproducer.
pub fn reproduce_with(
    finding: &Finding,
    layers: &Layers,
    player: Option<(Player, &Model)>,
) -> Reproducer {
    let (session, &Finding { cause, check, ref evidence, .. }) = (layers.session(), finding);
    let mut whole = layers.differences();
    whole["finding"] = json!(super::concern(cause, session));
    whole["target"] = json!(session.target);
    whole["attach"] = json!(session.attach());
    whole.get_mut("test").and_then(Value::as_object_mut).map(|test| test.shift_remove("thorough"));
    for key in ["name", "min_pass_rate", "accept", "accept_counted_in", "against"] {
        whole.as_object_mut().map(|settings| settings.shift_remove(key));
    }
    // It is a verdict on a whole session, which is all that the oracle was calibrated for.
    if check.is_learned() {
        return Reproducer(whole);
    }
    if check.is_of_versions() || evidence.news.is_some() {
        return regression::reproduce(finding, whole, session, player.map(|it| it.0));
    }
    if let Some(settings) =
        whole.get_mut("loop").and_then(Value::as_object_mut).filter(|_| check != Check::OneWay)
    {
        settings.shift_remove("tests");
    }
    // What a loop does depends on its past, and no single scene shows that.
    let witnesses = if session.mape.watch.is_some()
        || cause.requirement.is_some() && session.spec.is_sa_bsn()
    {
        &[][..]
    } else {
        &evidence.witnesses
    };
    let scenes =
        |duration, faults| witnesses.iter().map(move |witness| (witness, duration, faults));
    // Without faults first, since a live BSN may not allow them.
    let staged = scenes(SHORT + FAULT, true).chain(scenes(LONG, false).take(2));
    let scenes = scenes(SHORT, false).chain(staged.filter(|_| session.spec.is_sa_bsn()));
    let Some((player, model)) = player else {
        return Reproducer(
            witnesses
                .first()
                .map_or(whole.clone(), |it| scene(&whole, session, it, SHORT + FAULT, true)),
        );
    };

    let mut trials = Trials {
        original: session,
        cause,
        model,
        player,
        budget: session.duration.max(LEAST_BUDGET),
        // Only the simulated SA-BSN has noise that a seed decides.
        seeds: if session.has_luck() { 3 } else { 1 },
    };
    let staged =
        scenes.map(|(witness, duration, faults)| scene(&whole, session, witness, duration, faults));
    let staged: Vec<_> = staged.collect();
    let size = |it: &Value| it.to_string().len();
    let guess = shrunk_on_twin(finding, layers, model)
        .filter(|it| staged.iter().all(|scene| size(it) <= size(scene)));
    let found = guess.into_iter().chain(staged).find_map(|scene| trials.attempt(scene));
    // What takes luck, or a BSN that has aged, may still need one scene and not a long script.
    let found = found.or_else(|| {
        trials.seeds = 1;
        let aged = |it| scene(&whole, session, it, session.duration.min(evidence.first * 2), false);
        let witnesses = witnesses
            .iter()
            .filter(|_| session.patient.kind == Kind::Script && session.spec.is_sa_bsn());
        witnesses.take(2).find_map(|it| trials.attempt(aged(it)))
    });
    // The session itself, up to the first occurrence, always shows it.
    whole["profile_every"] = json!(session.profile_every());
    let duration = session.duration.min(whole_seconds_past(evidence.first + grace(cause, session)));
    whole["duration"] = json!(duration);
    // Each bed begins elsewhere in the script.
    if session.patient.kind == Kind::Script && session.beds() == 1 {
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

/// The real SA-BSN and its port take seconds to start for each attempt. The simulator takes none, and
/// mostly has the same finding, so the real one need only confirm what was shrunk there.
fn shrunk_on_twin(finding: &Finding, layers: &Layers, model: &Model) -> Option<Value> {
    let session =
        Some(layers.session()).filter(|it| matches!(it.target, Target::Ros1 | Target::Bsn2))?;
    let twin = json!({ "target": Target::Sim(Variant::Upstream), "attach": session.attach() });
    let Reproducer(mut shrunk) = reproduce(finding, &layers.clone().set(twin).ok()?, Some(model));
    shrunk["target"] = json!(session.target);
    Some(laid_out(shrunk, session)?.differences())
}

/// The settings that a reproducer stands for, as `replay` piles them up.
pub(super) fn laid_out(reproducer: Value, original: &Session) -> Option<Layers> {
    let base = Layers::default().with_program(original.mape.program.as_ref());
    base.target(original.target).and_then(|it| it.set(reproducer)).ok()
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
                    ..Row::default()
                }
            },
        );
    let mut scene = whole.clone();
    let (rows, faults, duration) = match &witness.rows[..] {
        [] => (rows.collect(), faults, duration),
        // What the tester's own faults did to the readings is in the rows.
        sent => (
            sent.to_vec(),
            Vec::new(),
            sent.iter().fold(session.spec.settling(), |sum, row| sum + row.hold),
        ),
    };
    scene["duration"] = json!(duration);
    scene["patient"] = json!({ "kind": "script", "script": rows });
    scene["profile"] = json!([session.profiles.keys()[witness.profile.unwrap_or(0)]]);
    scene["faults"] = json!(faults);
    scene["test"]["pause"] = json!(0);
    if scene["attach"] == "listen" {
        scene["attach"] = json!(if session.spec.is_sa_bsn() { "patient" } else { "sensors" });
    }
    scene.as_object_mut().map(|settings| settings.shift_remove("model"));
    scene
}

struct Trials<'a, 'b> {
    original: &'a Session,
    cause: Cause,
    player: Player<'b>,
    model: &'a Model,
    budget: Time,
    /// Under how many seeds a candidate must show the finding, so that it needs no luck.
    seeds: u64,
}

impl Trials<'_, '_> {
    /// The candidate cut off after the finding, if it shows that and a correct BSN passes it.
    fn attempt(&mut self, mut candidate: Value) -> Option<Value> {
        let layers = laid_out(candidate.clone(), self.original)?;
        let mut session = layers.session().clone();
        session.check_playable().and_then(|()| run::patient(&session, self.model)).ok()?;
        // Without its program or its rules it would be another loop that fails.
        let rules = |it: &Session| {
            (self.cause.check == Check::Tester).then_some((it.rules.len(), it.baseline))
        };
        if session.mape.external != self.original.mape.external
            || rules(&session) != rules(self.original)
        {
            return None;
        }
        let mut end = Time::ZERO;
        for other in 0..self.seeds {
            let seed = Seed(session.seed.0.wrapping_add(other));
            end = end.max(self.play(&Session { seed, ..session.clone() })?);
        }
        session.duration = end;
        candidate["duration"] = json!(session.duration);
        // A false alarm of the test itself has no correct BSN to pass it.
        let is_correct = session.target == Target::Sim(Variant::Fixed)
            && session.bsn.mutations.is_empty()
            && !session.mape.external
            || self.cause.check == Check::Tester;
        (is_correct || passes_on_correct_bsn(session, self.model)).then_some(candidate)
    }

    /// A time by which the finding has shown.
    fn play(&mut self, session: &Session) -> Option<Time> {
        let Ok((judge, ending)) = (self.player)(session) else {
            self.budget = Time::ZERO;
            return None;
        };
        self.budget = self.budget - ending.reached;
        let counts = ending.is_sound() && !super::findings(session, &judge).is_empty();
        let end = shown(self.cause, &judge).filter(|_| counts)? + grace(self.cause, session);
        Some(ending.reached.min(SLICE * (end.nanos() / SLICE.nanos() + 1)))
    }
}

/// When a finding first showed. A smaller scene may put the blame on a vital where the session could not.
fn shown(cause: Cause, judge: &Judge) -> Option<Time> {
    let same = |it: &Cause| *it == Cause { vital: cause.vital.or(it.vital), ..cause };
    judge.log.evidence.iter().filter(|(it, _)| same(it)).map(|(_, it)| it.first).min()
}

/// A late answer is told from a wrong one only when it has come.
fn grace(cause: Cause, session: &Session) -> Time {
    if cause.check == Check::Overdue { session.spec.settling() } else { Time::ZERO }
}

fn passes_on_correct_bsn(mut session: Session, model: &Model) -> bool {
    session.target = session.correct_target();
    (session.bsn.mutations, session.bsn.spec, session.mape.external) = (Vec::new(), None, false);
    let (Some(concern), Ok((judge, ending))) =
        (&session.finding, run::judged(&session, model, |_| false))
    else {
        return false;
    };
    let standings = run::verdict::standings(&session, &judge, &[]);
    let is_reached = run::verdict::lack_of_replay(concern, &session, &judge, &standings).is_none();
    ending.is_sound() && is_reached && super::findings(&session, &judge).is_empty()
}

pub(super) fn whole_seconds_past(time: Time) -> Time {
    Time::from_secs(time.secs() as u64 + 1)
}

/// Whether a correct BSN passes a session, as a reproducer's must.
pub fn passes_when_fixed(session: &Session) -> bool {
    run::model(session).is_ok_and(|model| passes_on_correct_bsn(session.clone(), &model))
}

//! Reproducers of what is new or different in a BSN, which its earlier version has to pass.
//!
//! That version cannot be asked, so a scene is never changed: it is played alone, or in its session.

use serde_json::{Value, json};

use super::{
    Finding, Player, Reproducer,
    reproducer::{HOLD, laid_out, whole_seconds_past},
};
use crate::{
    config::{Attach, Entry, Known, Session},
    core::Time,
    judge::{
        Judge,
        checks::{Cause, Check, Concern, Evidence, News, Witness},
    },
    spec::expectation_id,
    stimulus::patient::Row,
};

/// `whole` are the settings of the session, without what it accepts or is held against.
pub(super) fn reproduce(
    finding: &Finding,
    mut whole: Value,
    session: &Session,
    player: Option<Player>,
) -> Reproducer {
    let (witness, is_difference) =
        (finding.evidence.witnesses.first(), finding.check.is_of_versions());
    let scenes =
        match witness.filter(|_| session.attach() == Attach::Sensors && session.beds() == 1) {
            Some(witness) if is_difference => expecting(&whole, witness).into_iter().collect(),
            Some(witness) => alone(finding, &whole, witness, session),
            None => Vec::new(),
        };
    if let Some(player) = player
        && let Some(scene) = scenes.into_iter().find(|it| fails(it, session, player))
    {
        return Reproducer(scene);
    }
    if is_difference {
        whole["against"] = json!(session.against);
        whole["profile_every"] = json!(session.profile_every());
        whole["duration"] = json!(witness.map_or(session.duration, |it| past(it, session)));
        if finding.check == Check::Intermittent {
            whole["finding"] = json!(Check::Changed);
        }
    }
    whole["accept"] = known(session, |it| it);
    whole["accept_counted_in"] = json!(session.accept_counted_in);
    Reproducer(whole)
}

/// Plays the session again up to its differences. Those that do not repeat become one finding.
pub fn mark_intermittent(judge: &mut Judge, session: &Session, player: Player) {
    let evidence = &mut judge.log.evidence;
    let differences = evidence.iter().filter(|(cause, _)| cause.check.is_of_versions());
    let ends = differences.flat_map(|(_, it)| &it.witnesses).map(|it| past(it, session));
    let Some(duration) = ends.min() else { return };
    let profile_every = Some(session.profile_every());
    let Ok((again, ending)) = player(&Session { duration, profile_every, ..session.clone() })
    else {
        return;
    };
    let repeats = again.log.evidence.keys().any(|it| it.check.is_of_versions());
    if repeats || !ending.is_sound() || again.incomparable.is_some() {
        return;
    }
    let is_played = |cause: &Cause, it: &mut Evidence| {
        cause.check.is_of_versions() && it.witnesses.iter().all(|it| past(it, session) == duration)
    };
    let first = evidence.extract_if(.., is_played).last();
    evidence.extend(first.map(|(_, it)| (Check::Intermittent.into(), it)));
}

fn past(witness: &Witness, session: &Session) -> Time {
    session.duration.min(whole_seconds_past(witness.time + session.spec.period()))
}

/// A script whose last row expects the earlier version's answer.
fn expecting(whole: &Value, witness: &Witness) -> Option<Value> {
    let output = witness.rows.last()?.expect.keys().next()?;
    let mut scene = playing(whole, &witness.rows);
    scene["finding"] = json!(expectation_id(output));
    Some(scene)
}

/// The scene's last values alone, and then with those that led up to them.
fn alone(finding: &Finding, whole: &Value, witness: &Witness, session: &Session) -> Vec<Value> {
    let values = session.spec.vitals.iter().zip(&witness.values[1]);
    let values = values.filter(|((_, sensor), it)| it.is_finite() && **it != sensor.normal);
    let last = witness.rows.last().cloned().unwrap_or_else(|| Row {
        values: values.map(|((name, _), &value)| (name.clone(), value)).collect(),
        ..Row::default()
    });
    let last = Row { hold: last.hold.max(HOLD), ..last };
    // A scene that lasts longer than in the session may also go wrong for longer.
    let is_longer = finding.evidence.news == Some(News::Length);
    let mut accept = known(session, |it| Known { lasts: it.lasts.filter(|_| is_longer), ..it });
    let is_its = |name: &String| super::names(&Concern(name.clone()), finding.cause, session);
    accept.as_object_mut().into_iter().for_each(|it| it.retain(|name, _| is_its(name)));
    let scripts = [vec![last], witness.rows.clone()].into_iter().filter(|it| !it.is_empty());
    let scene = |rows: Vec<Row>| {
        let mut scene = playing(whole, &rows);
        scene["accept"] = accept.clone();
        scene
    };
    scripts.map(scene).collect()
}

/// What the session accepts.
fn known(session: &Session, change: impl Fn(Known) -> Known) -> Value {
    let entry = |it: &Entry| Entry::Scenes(change(it.to_known())).to_json();
    let list = |entries: &Vec<Entry>| Value::from_iter(entries.iter().map(entry));
    session.accept.iter().map(|(concern, entries)| (&concern.0, list(entries))).collect()
}

fn playing(whole: &Value, rows: &[Row]) -> Value {
    let mut scene = whole.clone();
    scene["duration"] = json!(rows.iter().fold(Time::ZERO, |sum, row| sum + row.hold));
    scene["patient"] = json!({ "kind": "script", "script": rows });
    scene["test"]["pause"] = json!(0);
    for key in ["model", "faults", "profile_every"] {
        scene.as_object_mut().map(|it| it.shift_remove(key));
    }
    scene
}

fn fails(scene: &Value, original: &Session, player: Player) -> bool {
    laid_out(scene.clone(), original).is_some_and(|layers| {
        player(layers.session()).is_ok_and(|(judge, ending)| {
            ending.is_sound() && super::findings(layers.session(), &judge).iter().any(|it| it.fails)
        })
    })
}

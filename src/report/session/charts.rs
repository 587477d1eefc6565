//! What timeline.js has to know besides the bins.

use itertools::Itertools;
use serde_json::{Value, json};
use strum::VariantArray;

use crate::{
    config::Session,
    core::{Object, Time},
    run::{
        Results,
        finding::Finding,
        timeline::{ADAPTED, FAILED, ON_DEMAND, OutputLane, PERIODIC, Reach},
    },
    spec::{Demand, Sending, Spec, sa_bsn::Level},
};

/// Beyond this a scene is no longer small, and the timeline has the rest.
const MOST_VITALS_IN_A_SCENE: usize = 6;
const FEWEST_BINS_IN_A_SCENE: f64 = 16.0;

pub fn about(results: &Results) -> Value {
    let Results { summary, session, notes, .. } = results;
    let cases = [
        (FAILED, "✕ failed cases"),
        (PERIODIC, "cases in a window"),
        (ON_DEMAND, "cases on demand"),
    ];
    let adapted =
        (ADAPTED..).zip(Object::VARIANTS).map(|(kind, it)| (kind, format!("adapted {it}")));
    json!({
        "vitals": (0..session.beds()).flat_map(|bed| vitals(session, bed)).collect_vec(),
        "outputs": outputs(results),
        "scenes": summary.findings.iter().filter(|it| it.is_shown()).map(|it| scene(it, results)).collect_vec(),
        "counts": cases.map(|(kind, name)| (kind, name.to_owned())).into_iter().chain(adapted).collect_vec(),
        "profiles": notes.profiles.iter().map(|(time, name)| (time.secs(), name)).collect_vec(),
        "seconds": summary.simulated_seconds,
    })
}

fn vitals(session: &Session, bed: usize) -> impl Iterator<Item = Value> {
    session.spec.vitals.iter().map(move |(name, sensor)| {
        let of_sa_bsn = session.vitals.get(name).filter(|_| session.spec.is_sa_bsn());
        let risks = of_sa_bsn.into_iter().flat_map(|it| it.ranges.iter());
        json!({
            "name": name,
            "unit": sensor.unit,
            "bed": bed,
            "shown": sensor.enabled,
            "edges": sensor.edges.iter().map(|it| it.start).collect_vec(),
            "risks": risks.map(|(state, it)| json!([it.min, it.max, state.label() as u8])).collect_vec(),
            // The SA-BSN's loop may slow its sensors down a long way.
            "silence": if of_sa_bsn.is_some() { sensor.lasts } else { sensor.every * 2 }.secs(),
        })
    })
}

fn outputs(Results { session, timeline, .. }: &Results) -> Vec<Value> {
    let spec = &session.spec;
    let told = |lane: &OutputLane, name: &str, position: Option<usize>, of_spec: usize| {
        json!({
            "name": name,
            "unit": lane.unit,
            "names": lane.names,
            "bed": position.unwrap_or(0) / spec.outputs.len(),
            "position": position,
            "silence": pace(spec, of_spec).unwrap_or_default().secs(),
        })
    };
    if spec.is_sa_bsn() {
        let mut lane = OutputLane::of_levels();
        let is_off_scale = timeline.has_level(Level::number(None));
        lane.names
            .extend(is_off_scale.then(|| (Level::number(None).into(), Level::name(None).into())));
        return vec![told(&lane, &lane.name, None, 0)];
    }
    let lanes = timeline.outputs.iter().zip(spec.outputs.keys().enumerate().cycle()).enumerate();
    lanes.map(|(position, (lane, (own, name)))| told(lane, name, Some(position), own)).collect()
}

/// The longest that an output may go without a message.
fn pace(spec: &Spec, output: usize) -> Option<Time> {
    let own = spec.requirements.values().filter(|it| it.outputs.contains(&output));
    let paces = own.filter_map(|it| match it.demand {
        Demand::Sent(Sending::AtLeastEvery(pace)) => Some(pace),
        _ => None,
    });
    paces.max()
}

/// The time around a finding's first moment, and the lanes that explain it.
fn scene(finding: &Finding, Results { session, summary, timeline, .. }: &Results) -> Value {
    let (spec, end) = (&session.spec, summary.simulated_seconds.max(timeline.width()));
    let seconds = finding.first_seconds.min(end);
    let near = Reach::of(spec).around(Time::from_secs_f64(seconds));
    let mut span = near.start.secs()..near.end.secs().min(end);
    let least = FEWEST_BINS_IN_A_SCENE * timeline.width_in(&span);
    if timeline.width_in(&span) == timeline.width() && span.end - span.start < least {
        span = (seconds - 0.75 * least).max(0.0)..(seconds + 0.25 * least).min(end);
    }
    let is_its = |bed: &String| finding.example.starts_with(&format!("in {bed}, "));
    let bed = session.link.namespace.iter().position(is_its).unwrap_or(0);
    let requirement = finding.cause.requirement.map(|it| &spec.requirements[it]);
    let all = || spec.vitals.iter().enumerate().filter(|(_, (_, it))| it.enabled);
    let named = |is_named: &dyn Fn(&String) -> bool| {
        all().filter(|(_, (name, _))| is_named(name)).map(|(at, _)| at).collect_vec()
    };
    // A finding's sensors are those of all its episodes, and its example is of the first.
    let choices = [
        named(&|name| finding.example.contains(name)),
        named(&|name| finding.sensors.contains(name)),
        requirement.into_iter().flat_map(|it| spec.vitals_of(it.variables())).collect(),
        named(&|_| true),
    ];
    let vitals = choices.into_iter().find(|it| !it.is_empty()).unwrap_or_default();
    let vitals = vitals.iter().take(MOST_VITALS_IN_A_SCENE).map(|it| bed * spec.vitals.len() + it);
    let outputs = requirement.filter(|_| !spec.is_sa_bsn()).map_or(&[0][..], |it| &it.outputs);
    json!({
        "seconds": seconds,
        "from": span.start,
        "to": span.end,
        "bed": bed,
        "vitals": vitals.collect_vec(),
        "outputs": outputs.iter().map(|it| bed * spec.outputs.len() + it).collect_vec(),
    })
}

//! What lets a reviewer judge a verdict: the rule, what was tested and what was not, and with what.

use itertools::Itertools;

use crate::{
    config::{Attach, Session, Target},
    core::Time,
    report::Grid,
    run::{Approach, Results, Status, Summary, VERSION, command_line},
    spec::{Sensor, Spec, spell},
    text::{self, count, counted},
};

const NONE: &str = "none";

/// A label and its text.
type Fact = (&'static str, String);

/// For a terminal, which has no room for their texts.
pub fn requirements(summary: &Summary) -> Vec<Fact> {
    let kinds =
        [("Broken", Status::Broken), ("Met", Status::Met), ("Unexercised", Status::NotExercised)];
    let with = |status| summary.requirements.iter().filter(move |it| it.verdict == status);
    let lists = kinds.map(|(label, status)| (label, text::list(with(status).map(|it| &it.id))));
    lists.into_iter().filter(|(_, ids)| !ids.is_empty()).collect()
}

/// By which a case passes.
pub fn rule(session: &Session) -> String {
    let spec = &session.spec;
    let deadlines =
        spec.requirements.values().filter(|it| it.bounds().is_some()).map(|it| it.within);
    let deadline = deadlines.sorted().dedup().join(" or ");
    let one_rule = format!(
        "if some choice of inputs explains it, each one a value that its vital had within the \
         requirement's deadline ({deadline}), widened by the sensor's declared accuracy"
    );
    let rule = if spec.is_sa_bsn() {
        format!(
            "A case is one outcome of the hub while the tester is testing. It passes if its level is \
             within {} of the oracle's for the inputs that the hub fused. An alarm has no such \
             tolerance: it is right {one_rule}.",
            counted(session.test.tolerance as u64, "level"),
        )
    } else {
        let tolerances = spec.requirements.iter().filter_map(|(id, it)| {
            let tolerance = it.bounds().filter(|it| it.tolerance > 0.0)?.tolerance;
            Some(format!(" In {id} a number may be off by {tolerance}."))
        });
        format!(
            "A case is one answer of the hub held against one requirement. It passes {one_rule}.{} \
             There is no other allowance.",
            tolerances.collect::<String>()
        )
    };
    match session.min_pass_rate {
        100.0 => rule,
        least => format!("{rule} This session asks only that {least} % of the cases pass."),
    }
}

pub fn tested(Results { summary, session, stimuli, .. }: &Results) -> Vec<Fact> {
    let or_none = |list: String| if list.is_empty() { NONE.into() } else { list };
    let whose = |sensor: Option<&String>| sensor.map_or("the hub", String::as_str).to_owned();
    let faults =
        stimuli.faults.iter().map(|(of, fault)| (whose(of.sensor_name(&session.vitals)), fault));
    let faults = faults.into_group_map().into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
    let faults = faults.map(|(whose, faults)| format!("{whose} ({})", text::list(faults)));
    let (played, others): (Vec<_>, Vec<_>) =
        session.profiles.keys().enumerate().partition(|(at, _)| stimuli.profiles.contains(at));
    let names = |profiles: Vec<(usize, &String)>| text::list(profiles.into_iter().map(|it| it.1));
    let ran = summary.checks.iter().filter(|it| !summary.checks_not_run.contains_key(*it));
    let idle = summary.checks_not_run.iter().map(|(check, &reason)| (reason, check));
    let idle = idle.into_group_map().into_iter().sorted();
    let idle =
        idle.map(|(reason, checks)| ("Not run", format!("{}: {reason}", text::list(checks))));

    let mut facts = vec![("Faults injected", or_none(text::list(faults)))];
    facts.push(("Profiles played", or_none(names(played))));
    facts.push(("Not played", or_none(names(others))));
    facts.extend((!summary.checks.is_empty()).then(|| ("Checks run", or_none(text::list(ran)))));
    facts.extend(idle);
    facts
}

pub fn edges(Results { session, summary, stimuli, timeline, .. }: &Results) -> Grid {
    let vitals = session.spec.vitals.iter().zip(&stimuli.vitals).enumerate();
    let rows = vitals.filter(|(_, ((_, sensor), _))| sensor.enabled).map(
        |(at, ((name, sensor), readings))| {
            let sent = readings
                .extent()
                .map(|ends| ends.map(|it| rounded(it, sensor)).iter().dedup().join(" to "));
            let lanes = (0..session.beds()).map(|bed| bed * stimuli.vitals.len() + at);
            let silences = lanes
                .filter_map(|it| timeline.longest_silence(Some(it), summary.simulated_seconds));
            let silence =
                silences.reduce(f64::max).map(|seconds| match Time::from_secs_f64(seconds) {
                    time if time >= sensor.every * 2 => format!("{seconds:.0} s"),
                    _ => format!("under {:.0} s", 2.0 * timeline.width().max(sensor.every.secs())),
                });
            let (close, far): (Vec<_>, Vec<_>) =
                readings.approaches().partition(|it| it.is_close(sensor.step));
            vec![
                name.clone(),
                sent.map_or(NONE.into(), |it| format!("{it} {}", sensor.unit).trim().into()),
                count(readings.not_a_number),
                silence.unwrap_or("-".into()),
                format!("{} of {}", close.len(), close.len() + far.len()),
                far.iter().map(|it| describe_approach(it, sensor)).join("; "),
            ]
        },
    );
    let header = ["Vital", "Readings", "NaN", "Longest silence", "Edges tried", "Edges not tried"];
    Grid::new("", header, rows).note(
        "An edge is a value at which the spec changes its answer. It was tried if a reading lay \
         within one step of the vital on each side of it. Limits on a rate of change, or on \
         several vitals together, are not counted here.",
    )
}

/// To one decimal more than the vital's step has.
fn rounded(value: f64, sensor: &Sensor) -> String {
    let scale = 10f64.powf((1.0 - sensor.step.log10()).clamp(0.0, 9.0).floor());
    spell((value * scale).round() / scale)
}

fn describe_approach(Approach { edge, nearest }: &Approach, sensor: &Sensor) -> String {
    let spell = |value| rounded(value, sensor);
    match *nearest {
        [Some(below), Some(above)] => {
            format!("at {} (nearest {} and {})", spell(*edge), spell(below), spell(above))
        }
        _ => format!("at {} (never crossed)", spell(*edge)),
    }
}

/// What it takes to play the session again.
pub fn provenance(session: &Session) -> Vec<Fact> {
    let distribution = std::env::var("ROS_DISTRO")
        .ok()
        .filter(|_| matches!(session.target, Target::Ros2 | Target::Bsn2));
    let ros = distribution.map(|it| format!(", ROS 2 {it}")).unwrap_or_default();
    let mut facts = vec![
        ("Versions", format!("adapta {VERSION}, spec format {}{ros}", Spec::FORMAT)),
        ("Spec", session.spec.name.clone()),
        ("Command", command_line()),
    ];
    facts
        .extend((session.attach() != Attach::Listen).then(|| ("Seed", session.seed.0.to_string())));
    facts
}

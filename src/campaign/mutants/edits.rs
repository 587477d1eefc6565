//! The mutants of a reference hub: its spec, with one small change.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::{Map, Value, json};

use super::{Mutant, Mutation};
use crate::{
    core::{Fault, Scheduled, Time},
    spec::{Additions, OnNan, Source, Spec, TIME, tidy},
    text,
};

const SWAPS: [(&str, &str); 12] = [
    ("<=", "<"),
    (">=", ">"),
    ("<", "<="),
    (">", ">="),
    ("&&", "||"),
    ("||", "&&"),
    ("==", "!="),
    ("+", "-"),
    ("max", "min"),
    ("sum", "max"),
    ("mean", "max"),
    ("mean", "sum"),
];

static WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\w+(\.\w+)?|[<>=]=?|&&|\|\||\+").expect("it is a regular expression")
});

/// An operator, what it did, and the changed value.
type Edit = (&'static str, String, Value);

pub fn mutants(spec: &Spec) -> Vec<Mutant> {
    let mut all = Vec::new();
    let mut add = |path: &[&str], (operator, detail, value): Edit| {
        let changes = path.iter().rev().fold(value, |value, key| json!({ *key: value }));
        // A change that makes no spec is no hub.
        if Source::from(spec).changed(&changes).check(&Additions::default()).is_ok() {
            let name = format!("{operator}: {} {detail}", path[1]);
            all.push(Mutant { operator, name, mutation: Mutation::Spec(changes) });
        }
    };
    for (name, sensor) in &spec.vitals {
        let bands = spec.document["vitals"][name]["bands"].as_object();
        bands
            .into_iter()
            .flat_map(|it| of_bands(it, sensor.step))
            .for_each(|it| add(&["vitals", name, "bands"], it));
        if sensor.lasts < Time::NEVER {
            of_time(sensor.lasts, spec)
                .map(|it| ("change a time", format!("lasts {it}"), json!(it)))
                .for_each(|it| add(&["vitals", name, "lasts"], it));
        }
        let nan = if sensor.nan == OnNan::Absent { "ignored" } else { "absent" };
        add(&["vitals", name, "nan"], ("mistake a NaN", format!("is {nan}"), json!(nan)));
    }
    for (name, written) in spec.document["define"].as_object().into_iter().flatten() {
        of_value(written, spec).into_iter().for_each(|it| add(&["define", name], it));
    }
    for (id, written) in spec.document["requirements"].as_object().into_iter().flatten() {
        of_value(&written["is"], spec)
            .into_iter()
            .for_each(|it| add(&["requirements", id, "is"], it));
    }
    all.extend(faults(spec));
    all
}

fn faults(spec: &Spec) -> impl Iterator<Item = Mutant> {
    let mutant = |operator, sensor: Option<&String>, fault, from| Mutant {
        operator,
        name: format!("{operator}: {}", sensor.map_or("hub", |it| it)),
        mutation: Mutation::Fault(Scheduled { fault, sensor: sensor.cloned(), from, until: None }),
    };
    let late = Fault::Delay(spec.deadline() + spec.period());
    let of_sensors = spec.vitals.keys().flat_map(move |name| {
        [("ignore a sensor", Fault::Dead), ("freeze", Fault::Stuck), ("delay readings", late)]
            .map(|(operator, fault)| mutant(operator, Some(name), fault, Time::ZERO))
    });
    of_sensors.chain([
        mutant("delay outcomes", None, late, Time::ZERO),
        mutant("stall", None, Fault::Dead, Time::from_secs(60)),
    ])
}

/// Each edge a step up and down, and each band with its neighbour's label.
fn of_bands(bands: &Map<String, Value>, step: f64) -> Vec<Edit> {
    let rows = bands.iter().map(|(band, label)| (band.clone(), label.clone())).collect_vec();
    let shifted = |band: &str, number: Option<regex::Match>, by: f64| {
        let number = number?;
        Some(replaced(band, number.range(), &tidy(text::number(number.as_str())? + by).to_string()))
    };
    fn numbers(band: &str) -> impl Iterator<Item = regex::Match<'_>> {
        WORD.find_iter(band).filter(|it| text::number(it.as_str()).is_some())
    }
    let mut edits = Vec::new();
    for (lower, upper) in (0..rows.len()).tuple_windows() {
        let (below, above) = (&rows[lower].0, &rows[upper].0);
        for by in [-step, step] {
            let mut rows = rows.clone();
            let moved = shifted(below, numbers(below).last(), by).zip(shifted(
                above,
                numbers(above).next(),
                by,
            ));
            let Some(moved) = moved else { continue };
            (rows[lower].0, rows[upper].0) = moved;
            edits.push((
                "move an edge",
                format!("`{above}` begins {by:+}"),
                Value::from_iter(rows),
            ));
        }
        for (own, other) in [(lower, upper), (upper, lower)] {
            let mut rows = rows.clone();
            rows[own].1 = rows[other].1.clone();
            edits.push((
                "mislabel a band",
                format!("`{}` as `{}`", rows[own].0, rows[other].0),
                Value::from_iter(rows),
            ));
        }
    }
    edits
}

/// Early by a second, and late by just over what the deadline allows.
fn of_time(time: Time, spec: &Spec) -> impl Iterator<Item = Time> + use<> {
    [time - Time::from_secs(1), time + spec.deadline() + Time::from_secs(1)].into_iter()
}

fn of_value(written: &Value, spec: &Spec) -> Vec<Edit> {
    let within = |edits: Vec<Edit>, put: &dyn Fn(&mut Value, Value)| {
        let whole = |(operator, detail, part): Edit| {
            let mut whole = written.clone();
            put(&mut whole, part);
            (operator, detail, whole)
        };
        edits.into_iter().map(whole).collect_vec()
    };
    match written {
        Value::String(text) => of_text(text, spec),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(at, it)| within(of_value(it, spec), &|whole, part| whole[at] = part))
            .collect(),
        Value::Object(rows) => rows
            .iter()
            .flat_map(|(key, it)| within(of_value(it, spec), &|whole, part| whole[key] = part))
            .collect(),
        _ => Vec::new(),
    }
}

fn of_text(text: &str, spec: &Spec) -> Vec<Edit> {
    let (mut edits, mut step) = (Vec::new(), None);
    for word in WORD.find_iter(text) {
        let own = word.as_str();
        let mut edit = |operator, new: String| {
            let changed = replaced(text, word.range(), &new);
            edits.push((operator, format!("is `{changed}`"), json!(changed)));
        };
        SWAPS.iter().filter(|it| it.0 == own).for_each(|it| edit("swap an operator", it.1.into()));
        step = text::find(&spec.vitals, own).map(|it| it.step).or(step);
        if let (true, Ok(time)) = (TIME.is_match(own), own.parse()) {
            of_time(time, spec).for_each(|it| edit("change a time", format!("{}s", it.secs())));
        } else if let Some(number) = text::number(own) {
            // A number that follows a vital is in its unit. Any other moves in its last digit.
            let digit = 0.1_f64.powi(own.split_once('.').map_or(0, |it| it.1.len() as i32));
            [-1.0, 1.0].into_iter().for_each(|sign| {
                edit("move a number", tidy(number + sign * step.unwrap_or(digit)).to_string())
            });
        }
    }
    edits
}

fn replaced(text: &str, range: std::ops::Range<usize>, new: &str) -> String {
    [&text[..range.start], new, &text[range.end..]].concat()
}

//! Writes a first spec from the topics of a hub.

use std::fmt::Write;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde_json::json;

use super::wire::{binding, definition::Primitive, schema::Schema};
use crate::text;

/// A topic with more values than this carries something else, such as diagnostics.
const MOST_FIELDS: usize = 32;

/// Words that give a vital away, and the settings that suit it.
const KNOWN: [(&[&str], &str); 7] = [
    (&["spo2", "sao2", "oxygen", "oximeter"], r#"unit: "%", range: [50, 100], patient: oxygen"#),
    (
        &["resp", "respiration", "respiratory", "rr", "breathing"],
        "unit: /min, range: [2, 60], patient: respiration",
    ),
    (
        &["pulse", "heart", "heartrate", "hr", "ecg"],
        "unit: bpm, range: [20, 250], patient: heart-rate",
    ),
    (
        &["temp", "temperature", "thermometer"],
        "unit: °C, step: 0.1, range: [30, 43], patient: temperature",
    ),
    (&["systolic", "sbp", "abps"], "unit: mmHg, range: [40, 280], patient: systolic"),
    (&["diastolic", "dbp", "abpd"], "unit: mmHg, range: [20, 160], patient: diastolic"),
    (&["glucose", "glucosemeter"], "unit: mg/dL, range: [20, 400], patient: glucose"),
];

pub struct Topic {
    pub name: String,
    pub schema: Result<Schema>,
    /// None where nothing tells, as in a bag.
    pub is_input: Option<bool>,
    /// Whether its last message stands, which is how an output is sent only on change.
    pub is_latched: bool,
}

/// A vital or an output.
struct Entry {
    name: String,
    primitive: Primitive,
    settings: Option<&'static str>,
    binding: String,
    /// It stands for an array whose length only a message tells.
    has_more: bool,
    is_latched: bool,
}

/// Names in the spec are relative to `namespace`, and topics outside it are left out.
pub fn spec(topics: Vec<Topic>, namespace: &str, source: &str) -> Result<String> {
    let prefix = format!("{}/", format!("/{}", namespace.trim_matches('/')).trim_end_matches('/'));
    let (mut vitals, mut outputs, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    for topic in topics.iter().sorted_by_key(|it| &it.name) {
        let Some(name) =
            topic.name.strip_prefix(&prefix).or((prefix == "/").then_some(&topic.name))
        else {
            continue;
        };
        let is_input =
            topic.is_input.unwrap_or_else(|| seems_input(name, topic.schema.as_ref().ok()));
        match topic.schema.as_ref().map(|schema| entries(name, schema, is_input, topic.is_latched))
        {
            Err(error) => left_out.push(format!("{name}: {error:#}")),
            Ok(entries) if !(1..=MOST_FIELDS).contains(&entries.len()) => {
                left_out.push(format!(
                    "{name}: it has {} that could be bound",
                    text::counted(entries.len() as u64, "field")
                ));
            }
            Ok(entries) => if is_input { &mut vitals } else { &mut outputs }.extend(entries),
        }
    }
    let found = text::list(topics.iter().map(|it| &it.name));
    let why = left_out.iter().map(|it| format!("; {it}")).join("");
    ensure!(
        !vitals.is_empty(),
        "no topic under {prefix} looks like a vital; the topics are {found}{why}"
    );
    ensure!(
        !outputs.is_empty(),
        "no topic under {prefix} looks like an output; the topics are {found}{why}"
    );
    let mut taken = Vec::new();
    for entry in vitals.iter_mut().chain(&mut outputs) {
        let numbered = (2..).map(|number| format!("{}_{number}", entry.name));
        let mut names = [entry.name.clone()].into_iter().chain(numbered);
        entry.name = names.find(|it| !taken.contains(&text::key(it))).unwrap_or_default();
        taken.push(text::key(&entry.name));
    }
    let guessed = topics.iter().any(|it| it.is_input.is_none());
    write(&vitals, &outputs, &left_out, source, guessed)
}

fn write(
    vitals: &[Entry],
    outputs: &[Entry],
    left_out: &[String],
    source: &str,
    guessed: bool,
) -> Result<String> {
    let mut spec = format!(
        "# A first spec, from {}. docs/specs.md explains each key.\n",
        source.escape_debug()
    );
    if guessed {
        spec += "# A bag does not say which way a topic runs, so check that each is in the right list.\n";
    }
    left_out.iter().try_for_each(|it| writeln!(spec, "# Left out: {}", it.replace('\n', " ")))?;
    spec += "format: 1\n\n# What the hub takes in. The tester sends each once a second, within its range.\nvitals:\n";
    for Entry { name, settings, binding, has_more, .. } in vitals {
        if settings.is_none() {
            spec += "  # Set its range, and add `patient: heart-rate` or the like to play it from the model.\n";
        }
        let settings = settings.unwrap_or("range: [0, 100]");
        writeln!(spec, "  {name}:\n    {{ {settings},\n      {binding} }}")?;
        if *has_more {
            spec += "  # That is an array's first item. Add a vital for each further one.\n";
        }
    }
    spec += "\n# What the hub answers.\noutputs:\n";
    for Entry { name, binding, primitive, .. } in outputs {
        if *primitive == Primitive::String {
            spec += "  # To require a name of it, list them, the least grave first: `values: [low, high]`.\n";
        }
        writeln!(spec, "  {name}: {{ {binding} }}")?;
    }
    spec += "\n# What the hub has to do. This one is only an example: put your own in its place.\nrequirements:\n  R1:\n";
    let alarm = outputs.iter().find(|it| it.primitive == Primitive::Bool);
    let (output, vital) = (alarm.unwrap_or(&outputs[0]), &vitals[0].name);
    let (text, sent) = match output.is_latched {
        true => ("The hub sends only changes", "on change"),
        false => ("The hub keeps answering", "at least every 5s"),
    };
    writeln!(spec, "    text: {text}\n    output: {}\n    sent: {sent}", output.name)?;
    let example =
        if alarm.is_some() { format!("held({vital} > 90, 10s)") } else { format!("0.5 * {vital}") };
    writeln!(
        spec,
        "    # In place of `sent`, say what the answer must be, and how soon:\n    # is: {example}\n    # within: 2s"
    )?;
    Ok(spec)
}

fn words(name: &str) -> impl Iterator<Item = String> {
    name.split(|it: char| !it.is_ascii_alphanumeric())
        .filter(|it| !it.is_empty())
        .map(str::to_lowercase)
}

fn settings_for(name: &str) -> Option<&'static str> {
    let known = KNOWN.iter().find(|(hints, _)| words(name).any(|word| hints.contains(&&*word)));
    known.map(|(_, settings)| *settings)
}

fn seems_input(topic: &str, schema: Option<&Schema>) -> bool {
    let has = |hints: &[&str]| words(topic).any(|word| hints.contains(&word.trim_end_matches('s')));
    let is_sensor = schema.is_some_and(|it| it.name.starts_with("sensor_msgs/"));
    !has(&["alarm", "alert", "score", "risk"])
        && (is_sensor || has(&["vital", "sensor"]) || settings_for(topic).is_some())
}

fn entries(topic: &str, schema: &Schema, is_input: bool, is_latched: bool) -> Vec<Entry> {
    let mut fields = binding::values(schema);
    fields.retain(|(_, it)| !is_input || ![Primitive::String, Primitive::Bool].contains(it));
    fields.retain(|(field, _)| !words(field).any(|word| word.ends_with("variance")));
    let obvious = binding::default_field(schema).ok();
    fields.retain(|(field, _)| obvious.as_ref().is_none_or(|it| it == field));
    let (last, alone) = (topic.rsplit('/').next().unwrap_or_default(), fields.len() == 1);
    let entries = fields.into_iter().map(|(field, primitive)| {
        let name = words(if alone { last } else { &field }).join("_");
        let has_more = field.contains(".0")
            && binding::Place::find(schema, &field.replacen(".0", ".1", 1)).is_ok()
            && alone;
        Entry {
            settings: settings_for(&name)
                .or_else(|| alone.then(|| settings_for(topic).or(settings_for(&field))).flatten()),
            name: if name.starts_with(char::is_alphabetic) {
                name
            } else {
                format!("value_{name}")
            },
            binding: format!(
                "topic: {}, type: {}, field: {field}",
                json!(topic),
                schema.name.replace('/', "/msg/")
            ),
            primitive,
            has_more,
            is_latched,
        }
    });
    entries.collect()
}

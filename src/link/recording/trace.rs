//! A folder with a CSV file for each topic: a column `t` in seconds, and one for each field.

use std::{path::Path, rc::Rc};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use itertools::Itertools;
use serde_json::Value;

use super::Listener;
use crate::{
    config::Session,
    core::Time,
    link::wire::{
        codec::{Codec, Topic},
        loop_text::LoopTopic,
    },
    text::{self, Sheet},
};

/// The topic of a reading is in its `type`.
const FILES: [(&str, Option<Topic>); 6] = [
    ("events", Some(Topic::Event)),
    ("sensors", None),
    ("outcomes", Some(Topic::Outcome)),
    ("status", Some(Topic::Loop(LoopTopic::Status))),
    ("strategies", Some(Topic::Loop(LoopTopic::Strategy))),
    ("commands", Some(Topic::Loop(LoopTopic::Command))),
];

struct Message {
    seconds: f64,
    topic: Option<Topic>,
    fields: Value,
    place: (Rc<str>, u64),
}

pub fn play(
    folder: &Path,
    session: &Session,
    progress: &ProgressBar,
    mut listener: impl Listener,
) -> Result<()> {
    let (mut codec, mut files, mut origin) = (Codec::new(session), Vec::new(), None);
    for (stem, topic) in
        FILES.into_iter().filter(|(_, it)| it.is_none_or(|it| codec.topics().contains(&it)))
    {
        let mut names = ["csv", "csv.xz", "csv.gz"].into_iter().map(|it| format!("{stem}.{it}"));
        if let Some(name) = names.find(|name| folder.join(name).exists()) {
            files.push(messages(folder, name.into(), topic, progress)?);
        }
    }
    ensure!(
        !files.is_empty(),
        "it has neither a {}, nor a bag, nor a file such as outcomes.csv; an embedded session needs --record",
        super::FILE
    );
    let seconds = |it: &Result<Message>| it.as_ref().map_or(f64::MIN, |it| it.seconds);
    for message in files.into_iter().kmerge_by(|a, b| seconds(a) < seconds(b)) {
        let Message { seconds, topic, fields, place: (name, line) } = message?;
        let now = Time::from_secs_f64(seconds - *origin.get_or_insert(seconds));
        let Some(topic) = topic.or_else(|| codec.topic_of_type(fields["type"].as_str()?)) else {
            continue;
        };
        let observation =
            codec.decode(topic, &fields).with_context(|| format!("{name}, line {line}"))?;
        if observation.is_some_and(|it| listener(now, &it).is_break()) {
            break;
        }
    }
    Ok(())
}

fn messages(
    folder: &Path,
    name: Rc<str>,
    topic: Option<Topic>,
    progress: &ProgressBar,
) -> Result<impl Iterator<Item = Result<Message>> + use<>> {
    let open = || {
        let sheet = Sheet::open(super::input::open(&folder.join(&*name), progress)?, |it| {
            it.iter().any(|it| it == "t")
        })?;
        sheet.context("it has no column `t`")
    };
    let mut sheet = open().context(name.to_string())?;
    Ok(std::iter::from_fn(move || {
        let mut read = || {
            if !sheet.advance()? {
                return Ok(None);
            }
            let fields = Value::from_iter(sheet.header.iter().enumerate().map(|(column, name)| {
                let cell = text::decode(sheet.cell(column));
                (
                    name.clone(),
                    text::number(&cell).map_or_else(
                        || if text::same(&cell, "nan") { Value::Null } else { cell.into() },
                        Value::from,
                    ),
                )
            }));
            let seconds = fields["t"]
                .as_f64()
                .with_context(|| format!("line {}: `t` is not a number", sheet.line()))?;
            anyhow::Ok(Some(Message {
                seconds,
                topic,
                fields,
                place: (name.clone(), sheet.line()),
            }))
        };
        read().with_context(|| name.to_string()).transpose()
    }))
}

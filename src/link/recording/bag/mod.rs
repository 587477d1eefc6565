//! ROS bags, which show only a part of what happened and in no sure order.
//!
//! One pass over the files copies the messages that matter to a [`spool`], with a [`track`] for
//! each topic. Playing reads each track as a [`lane`], and merges those into [`traffic`].

pub mod folder;
mod lane;
pub mod mcap;
mod ros1;
mod route;
mod spool;
mod sqlite;
mod standard;
mod switches;
mod track;
mod traffic;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;

pub use self::{
    route::{Role, Route},
    spool::Spool,
    track::Bag,
    traffic::SKEW,
};
use super::input::{self, Format};
use crate::{
    core::Time,
    link::wire::{cursor::Dialect, schema::Schema},
};

/// A topic as a bag describes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Topic {
    /// With its first slash.
    pub name: String,
    pub r#type: String,
    /// Of its messages, such as `cdr`.
    pub encoding: String,
    /// The `.msg` text of the type and of those that it uses, if the bag has it.
    pub definition: Option<String>,
}

impl Topic {
    fn new(name: &str, r#type: &str, encoding: &str, definition: Option<String>) -> Self {
        Self {
            name: format!("/{}", name.trim_start_matches('/')),
            r#type: r#type.into(),
            encoding: encoding.into(),
            definition: definition.filter(|it| !it.trim().is_empty()),
        }
    }

    /// By the bag's definition, or else by that of a sourced workspace or a standard one.
    pub fn schema(&self) -> Result<Schema> {
        let Self { name, r#type, encoding, definition } = self;
        let schema = || match (encoding.as_str(), definition) {
            ("ros1", Some(text)) => Schema::parse(Dialect::Ros1, r#type, text),
            ("cdr", Some(text)) => Schema::parse(Dialect::Cdr, r#type, text),
            ("cdr", None) => Schema::installed(r#type)
                .or_else(|error| standard::schema(r#type).ok_or(error))
                .context("the bag does not define it"),
            _ => bail!("its messages are in `{encoding}`; cdr and ros1 are read"),
        };
        schema().with_context(|| format!("the type of {name}"))
    }
}

#[derive(Clone, Copy)]
pub struct Message<'a> {
    logged: Time,
    /// The same, where the bag does not say.
    published: Time,
    /// Its number in the bag, or 0.
    number: u32,
    pub bytes: &'a [u8],
}

impl<'a> Message<'a> {
    fn logged_at(logged: Time, bytes: &'a [u8]) -> Self {
        Self { logged, published: logged, number: 0, bytes }
    }
}

/// Takes what one file holds, in the file's order. A channel is the file's number for a topic.
trait Sink {
    /// Returns whether it wants the channel's messages. It may get others too.
    fn declare(&mut self, channel: u32, topic: Topic) -> Result<bool>;
    fn take(&mut self, channel: u32, message: Message) -> Result<()>;
}

/// Returns whether the file is cut off.
fn read(path: &Path, progress: &ProgressBar, sink: &mut impl Sink) -> Result<bool> {
    let mut read = || {
        let mut input = input::open(path, progress)?;
        match Format::of(&mut input)? {
            Format::Mcap => mcap::read(input, sink),
            Format::Sqlite => sqlite::read(path, input, sink),
            Format::Ros1 => ros1::read(input, sink),
            Format::Text => bail!("it is no bag in MCAP, SQLite or the format of ROS 1"),
        }
    };
    input::is_cut_off(read()).with_context(|| path.display().to_string())
}

/// Those of a bag's folder, or of one file.
pub fn topics(path: &Path) -> Result<Vec<Topic>> {
    let path = folder::of_metadata(path);
    let files = if path.is_dir() { folder::files(path) } else { Ok(vec![path.into()]) };
    let (files, mut topics) = (files.with_context(|| path.display().to_string())?, Vec::new());
    ensure!(!files.is_empty(), "{}: it holds no bag", path.display());
    for file in files {
        read(&file, &ProgressBar::hidden(), &mut topics)?;
    }
    Ok(topics)
}

impl Sink for Vec<Topic> {
    fn declare(&mut self, _: u32, topic: Topic) -> Result<bool> {
        self.extend(self.iter().all(|it| it.name != topic.name).then_some(topic));
        Ok(false)
    }

    fn take(&mut self, _: u32, _: Message) -> Result<()> {
        Ok(())
    }
}

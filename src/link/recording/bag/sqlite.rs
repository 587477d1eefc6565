//! Reads rosbag2's SQLite storage, the default up to Humble.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, Result};
use itertools::Itertools;
use rusqlite::{Connection, OpenFlags};

use super::{Message, Sink, Topic};
use crate::core::Time;

/// `input` is the file's contents, with any compression undone.
pub fn read(path: &Path, mut input: impl Read, sink: &mut impl Sink) -> Result<()> {
    let mut start = [0; 20];
    File::open(path)?.read_exact(&mut start)?;
    // SQLite reads only plain files, and writes beside one that has a write-ahead log.
    if matches!(&start, [b'S', b'Q', .., 1, 1]) {
        return query(&Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?, sink);
    }
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join("bag.db3");
    io::copy(&mut input, &mut File::create(&copy)?)
        // A database with no end cannot be read up to the cut.
        .map_err(|error| anyhow::anyhow!("unpacking it to {}: {error}", copy.display()))?;
    // After a crash the latest messages are in that log.
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    if Path::new(&log).is_file() {
        io::copy(&mut File::open(log)?, &mut File::create(copy.with_extension("db3-wal"))?)?;
    }
    query(&Connection::open(&copy)?, sink)
}

fn query(database: &Connection, sink: &mut impl Sink) -> Result<()> {
    let definitions = definitions(database)?;
    let mut topics = database
        .prepare("SELECT id, name, type, serialization_format FROM topics")
        .context("it is a database, but no ROS 2 bag")?;
    let (mut rows, mut wanted) = (topics.query([])?, Vec::new());
    while let Some(row) = rows.next()? {
        let (id, name, r#type, encoding): (u32, String, String, String) = row.try_into()?;
        let topic = Topic::new(&name, &r#type, &encoding, definitions.get(&r#type).cloned());
        if sink.declare(id, topic)? {
            wanted.push(id);
        }
    }
    let mut messages = database.prepare(&format!(
        "SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({})",
        wanted.iter().join(",")
    ))?;
    let mut rows = messages.query([])?;
    while let Some(row) = rows.next()? {
        let nanos = row.get::<_, i64>(1)?.try_into().context("a message has a negative time")?;
        let bytes = row.get_ref(2)?.as_blob()?;
        sink.take(row.get(0)?, Message::logged_at(Time::from_nanos(nanos), bytes))?;
    }
    Ok(())
}

/// By their types. The table came with Iron.
fn definitions(database: &Connection) -> Result<HashMap<String, String>> {
    if !database.table_exists(None, "message_definitions")? {
        return Ok(HashMap::new());
    }
    let mut select = database.prepare(
        "SELECT topic_type, encoded_message_definition FROM message_definitions
         WHERE encoding = 'ros2msg'",
    )?;
    Ok(select.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.try_collect()?)
}

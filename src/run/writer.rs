//! Writes `recording.mcap`: every observation as an `adapta/msg/Observation` in CDR.

use std::{collections::BTreeMap, fs::File, io::BufWriter};

use anyhow::Result;
use foldhash::HashMap;
use mcap::records::{MessageHeader, Metadata};
use serde::{Deserialize, Serialize};

use crate::{
    config::{Layers, Session},
    core::{Observation, Time},
    run::{
        Ending,
        packed::{self, Packed},
    },
};

/// Its name among a session's results.
pub const FILE: &str = "recording.mcap";

/// How a recording of adapta's own begins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Beginning {
    pub format: u32,
    /// The session's resolved configuration.
    pub config: String,
    /// What the judge allowed a live hub.
    pub settle: Time,
}

impl Beginning {
    pub const FORMAT: u32 = 1;

    pub fn session(&self) -> Result<Session> {
        Ok(Layers::default().yaml(&self.config)?.session().clone())
    }
}

/// The names of the two metadata records, and the key of the JSON in each.
pub const BEGINNING: &str = "adapta.beginning";
pub const ENDING: &str = "adapta.ending";
pub const KEY: &str = "json";

const DEFINITION: &str = concat!(
    include_str!("../../msg/Observation.msg"),
    "================================================================================\n",
    "MSG: builtin_interfaces/Time\nint32 sec\nuint32 nanosec\n",
);
const LITTLE_ENDIAN_CDR: [u8; 4] = [0, 1, 0, 0];

pub struct Writer {
    mcap: mcap::Writer<BufWriter<File>>,
    schema: u16,
    /// By kind and sensor.
    channels: HashMap<(&'static str, Option<usize>), u16>,
    /// The system time at which the session began.
    pub origin: Time,
    /// The first error. Later observations are dropped, and `flush` reports it.
    result: Result<()>,
}

impl Writer {
    pub fn new(file: File, beginning: &Beginning) -> Result<Self> {
        let options = mcap::WriteOptions::new()
            .profile("ros2")
            .library("adapta")
            .compression_level(1)
            .compression_threads(0);
        let mut mcap = options.create(BufWriter::new(file))?;
        note(&mut mcap, BEGINNING, beginning)?;
        let schema = mcap.add_schema("adapta/msg/Observation", "ros2msg", DEFINITION.as_bytes())?;
        Ok(Self { mcap, schema, channels: HashMap::default(), origin: Time::ZERO, result: Ok(()) })
    }

    pub fn add(&mut self, now: Time, observation: &Observation, session: &Session) {
        if self.result.is_ok() {
            self.result = self.write(now, observation, session);
        }
    }

    fn write(&mut self, now: Time, observation: &Observation, session: &Session) -> Result<()> {
        let packed = packed::pack(observation, session);
        let key = (packed.kind, session.vitals.get_index_of(&packed.subject));
        let channel_id = match self.channels.get(&key) {
            Some(&channel) => channel,
            None => {
                let plain = |name: &str| name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
                let vital = key.1.map_or(String::new(), |_| format!("_{}", plain(&packed.subject)));
                let topic = format!("/adapta/{}{vital}", packed.kind);
                let qos = BTreeMap::from([("offered_qos_profiles".into(), String::new())]);
                *self.channels.entry(key).or_insert(self.mcap.add_channel(
                    self.schema,
                    &topic,
                    "cdr",
                    &qos,
                )?)
            }
        };
        let time = (self.origin + now).nanos();
        let header = MessageHeader { channel_id, sequence: 0, log_time: time, publish_time: time };
        Ok(self.mcap.write_to_known_channel(&header, &cdr(now, &packed))?)
    }

    /// What came before this survives a crash.
    pub fn flush(&mut self) -> Result<()> {
        std::mem::replace(&mut self.result, Ok(()))?;
        Ok(self.mcap.flush()?)
    }

    pub fn finish(&mut self, ending: &Ending) -> Result<()> {
        note(&mut self.mcap, ENDING, ending)?;
        Ok(self.mcap.finish().map(drop)?)
    }
}

fn note(
    mcap: &mut mcap::Writer<BufWriter<File>>,
    name: &str,
    contents: &impl Serialize,
) -> Result<()> {
    let metadata = BTreeMap::from([(KEY.into(), serde_json::to_string(contents)?)]);
    Ok(mcap.write_metadata(&Metadata { name: name.into(), metadata })?)
}

fn cdr(now: Time, Packed { kind, subject, numbers }: &Packed) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(64 + subject.len() + 8 * numbers.len());
    bytes.extend(LITTLE_ENDIAN_CDR);
    let mut put = |alignment: usize, value: &[u8]| {
        let length = (bytes.len() - LITTLE_ENDIAN_CDR.len()).next_multiple_of(alignment);
        bytes.resize(LITTLE_ENDIAN_CDR.len() + length, 0);
        bytes.extend(value);
    };
    let (sec, nanosec) = now.to_stamp();
    [sec, nanosec].iter().for_each(|part| put(4, &part.to_le_bytes()));
    for text in [kind, subject.as_str()] {
        put(4, &(text.len() as u32 + 1).to_le_bytes());
        put(1, text.as_bytes());
        put(1, &[0]);
    }
    put(4, &(numbers.len() as u32).to_le_bytes());
    numbers.iter().for_each(|number| put(8, &number.to_le_bytes()));
    bytes
}

//! Records a simulated session as `ros2 bag record` would, for tests and benchmarks to spoil.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::BufWriter,
    path::Path,
};

use adapta::{
    config::Session,
    core::{Answer, Observation, Time},
    link::{
        recording::Topic,
        wire::{
            codec::{Codec, put},
            ledger::Ledger,
            schema::Schema,
        },
    },
    run::{self, Simulation},
};
use mcap::records::MessageHeader;
use serde_json::{Value, json};

/// When every such session began.
pub const EPOCH: Time = Time::from_secs(1_800_000_000);

#[derive(Clone)]
pub struct Taped {
    pub topic: String,
    pub r#type: String,
    pub logged: Time,
    pub published: Time,
    /// What the bag numbers it, or 0.
    pub number: u32,
    pub bytes: Vec<u8>,
}

impl Taped {
    /// Since the session began.
    pub fn seconds(&self) -> f64 {
        (self.published - EPOCH).secs()
    }
}

/// Plays a session, and passes on each message that its BSN sends or gets.
pub fn tape(session: &Session, mut take: impl FnMut(Taped)) {
    let (codec, mut ledger, mut schemas) = (Codec::new(session), Ledger::default(), HashMap::new());
    let mut send = |now: Time, topic: &str, r#type: &str, message: &Value| {
        let (topic, r#type, time) = (topic.to_owned(), r#type.to_owned(), EPOCH + now);
        let bytes =
            schemas.entry(r#type.clone()).or_insert_with(|| schema(&r#type)).encode(message);
        let bytes = bytes.unwrap();
        take(Taped { topic, r#type, logged: time, published: time, number: 0, bytes });
    };
    let (spec, mut array) = (&session.spec, Vec::new());
    let mut recorder = |now, observation: &Observation| {
        let (binding, r#type, data) = match *observation {
            _ if spec.is_sa_bsn() => {
                let Some((topic, mut message)) = codec.encode(observation) else { return };
                let (channel, field) = codec.numbering(topic, &message).unwrap();
                put(&mut message, Some(field), ledger.next(&channel));
                let (name, r#type) = codec.address(topic);
                return send(now, name, r#type, &message);
            }
            Observation::Reading { sensor, input } => match &spec.vitals[sensor].binding {
                binding if binding.field.is_none() => (binding, "Float32", json!(input.value)),
                binding => {
                    array.push(input.value);
                    let Some(all) = spec.ends_message(sensor).then(|| array.split_off(0)) else {
                        return;
                    };
                    (binding, "Float32MultiArray", json!(all))
                }
            },
            Observation::Output { output, ref answer } => {
                let binding = &spec.outputs[output].binding;
                match answer {
                    Answer::Number(number) => (binding, "Float64", json!(number)),
                    Answer::Truth(truth) => (binding, "Bool", json!(truth)),
                    Answer::Name(name) => (binding, "String", json!(**name)),
                }
            }
            _ => return,
        };
        send(now, &binding.topic_in(""), &format!("std_msgs/msg/{type}"), &json!({ "data": data }));
    };
    let simulation = Simulation::new(session, &run::model(session).unwrap()).unwrap();
    simulation.play(session.duration, &mut recorder, |_, _| Ok(true)).unwrap();
}

fn schema(r#type: &str) -> Schema {
    let (name, encoding) = (String::new(), "cdr".into());
    Topic { name, r#type: r#type.into(), encoding, definition: None }.schema().unwrap()
}

/// It defines no type.
pub struct Mcap {
    writer: mcap::Writer<BufWriter<File>>,
    channels: HashMap<String, u16>,
}

impl Mcap {
    pub fn create(path: &Path, options: mcap::WriteOptions) -> Self {
        let file = BufWriter::new(File::create(path).unwrap());
        Self { writer: options.create(file).unwrap(), channels: HashMap::new() }
    }

    pub fn write(&mut self, message: &Taped) {
        let channel_id = *self.channels.entry(message.topic.clone()).or_insert_with(|| {
            let schema = self.writer.add_schema(&message.r#type, "unknown", b"").unwrap();
            self.writer.add_channel(schema, &message.topic, "cdr", &BTreeMap::new()).unwrap()
        });
        let (log_time, publish_time) = (message.logged.nanos(), message.published.nanos());
        let header = MessageHeader { channel_id, sequence: message.number, log_time, publish_time };
        self.writer.write_to_known_channel(&header, &message.bytes).unwrap();
    }
}

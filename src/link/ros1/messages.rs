//! The SA-BSN's ROS 1 types. Their fields have the names of their ROS 2 forms.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::Value;

use crate::link::wire::{codec::Topic, cursor::Dialect, loop_text::LoopTopic, schema::Schema};

pub struct Type {
    pub name: &'static str,
    pub md5: &'static str,
    /// As a recorder stores it.
    pub definition: String,
    schema: Schema,
}

impl Type {
    fn new(name: &'static str, md5: &'static str, fields: &str) -> Self {
        let mut definition = fields.to_owned();
        if fields.starts_with("Header ") {
            definition += &format!("\n{}\nMSG: std_msgs/Header\n", "=".repeat(80));
            definition += "uint32 seq\ntime stamp\nstring frame_id\n";
        }
        let schema = Schema::parse(Dialect::Ros1, name, &definition).expect("it is built in");
        Self { name, md5, definition, schema }
    }

    pub fn encode(&self, message: &Value) -> Result<Vec<u8>> {
        self.schema.encode(message).context(self.name)
    }

    pub fn decode(&self, message: &[u8]) -> Result<Value> {
        self.schema.decode(message).context(self.name)
    }
}

macro_rules! types {
    ($($constant:ident: $name:literal, $md5:expr, $fields:expr;)+) => {
        $(pub static $constant: LazyLock<Type> = LazyLock::new(|| Type::new($name, $md5, $fields));)+
    };
}

const NOTE: &str = "Header Header\nstring source\nstring target\nstring content";
const NOTE_MD5: &str = "80569d4f6f2693b0ca06b46f667a796a";
/// A service has one sum for its request and its response.
const PATIENT_MD5: &str = "e1f03a869a5f1e77013c840709f340d0";
pub const PATIENT_SERVICE: &str = "services/PatientData";

types! {
    READING: "messages/SensorData", "03e7ad5c468c3e2d73102ddaf54f9540",
        "Header header\nstring type\nfloat64 data\nfloat64 risk\nfloat64 batt";
    OUTCOME: "messages/TargetSystemData", "9676f04692c6d8ebc1799458f2532c6f", &outcome_fields();
    EVENT: "archlib/Event", "7accb04e5b66b14765f72e4ccf7f040e", &format!("{NOTE}\nfloat64 freq");
    STATUS: "archlib/Status", NOTE_MD5, NOTE;
    STRATEGY: "archlib/Strategy", NOTE_MD5, NOTE;
    COMMAND: "archlib/AdaptationCommand", "b1a359d867540d632033cb1b91a3531c",
        "Header Header\nstring source\nstring target\nstring action";
    CLOCK: "rosgraph_msgs/Clock", "a9c97c1d230cfc112e270351a944ee47", "time clock";
    REQUEST: "services/PatientDataRequest", PATIENT_MD5, "string vitalSign";
    RESPONSE: "services/PatientDataResponse", PATIENT_MD5, "float64 data";
}

fn outcome_fields() -> String {
    let slots = ["trm", "ecg", "oxi", "abps", "abpd", "glc"];
    let fields = ["batt", "risk", "data"].into_iter().cartesian_product(slots);
    let fields = fields.map(|(kind, slot)| format!("float64 {slot}_{kind}")).join("\n");
    format!("Header header\n{fields}\nfloat64 patient_status")
}

pub fn type_of(topic: Topic) -> &'static Type {
    match topic {
        Topic::Reading(_) => &READING,
        Topic::Event => &EVENT,
        Topic::Outcome => &OUTCOME,
        Topic::Loop(LoopTopic::Status) => &STATUS,
        Topic::Loop(LoopTopic::Strategy) => &STRATEGY,
        Topic::Loop(LoopTopic::Command) => &COMMAND,
    }
}

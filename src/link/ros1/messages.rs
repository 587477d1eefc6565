//! The SA-BSN's ROS 1 types. As JSON they have the field names of their ROS 2 forms.

use roslibrust_common::{MessageDescriptor, RosMessageType, RosServiceType};
use serde::{Deserialize, Serialize};

use crate::link::wire::{codec::Topic, loop_text::LoopTopic};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    seq: u32,
    secs: u32,
    nsecs: u32,
    frame_id: String,
}

/// Declares a message by its fields in wire order. A recorder stores the definition, and so only
/// the types that the tester publishes need one.
macro_rules! message {
    ($name:ident, $ros_name:literal, $md5:literal, $definition:expr, $($($field:ident)+: $type:ty;)+) => {
        #[derive(Clone, Debug, Default, Serialize, Deserialize)]
        #[serde(default)]
        pub struct $name { $($(pub $field: $type,)+)+ }

        impl RosMessageType for $name {
            const DESCRIPTION: MessageDescriptor = MessageDescriptor::new::<Self>($ros_name, $md5, $definition, "", &[0; 32]);
        }
    };
}

macro_rules! with_header {
    ($fields:literal) => {
        concat!(
            $fields,
            "\n================================================================================\n",
            "MSG: std_msgs/Header\nuint32 seq\ntime stamp\nstring frame_id\n"
        )
    };
}

message! {
    SensorData, "messages/SensorData", "03e7ad5c468c3e2d73102ddaf54f9540",
    with_header!("Header header\nstring type\nfloat64 data\nfloat64 risk\nfloat64 batt"),
    header: Header;
    r#type: String;
    data risk batt: f64;
}

message! {
    Event, "archlib/Event", "7accb04e5b66b14765f72e4ccf7f040e",
    with_header!("Header Header\nstring source\nstring target\nstring content\nfloat64 freq"),
    header: Header;
    source target content: String;
    freq: f64;
}

message! {
    TargetSystemData, "messages/TargetSystemData", "9676f04692c6d8ebc1799458f2532c6f", "",
    header: Header;
    trm_batt ecg_batt oxi_batt abps_batt abpd_batt glc_batt: f64;
    trm_risk ecg_risk oxi_risk abps_risk abpd_risk glc_risk: f64;
    trm_data ecg_data oxi_data abps_data abpd_data glc_data: f64;
    patient_status: f64;
}

message! {
    Status, "archlib/Status", "80569d4f6f2693b0ca06b46f667a796a", "",
    header: Header;
    source target content: String;
}

message! {
    Strategy, "archlib/Strategy", "80569d4f6f2693b0ca06b46f667a796a", "",
    header: Header;
    source target content: String;
}

message! {
    AdaptationCommand, "archlib/AdaptationCommand", "b1a359d867540d632033cb1b91a3531c", "",
    header: Header;
    source target action: String;
}

message! { Request, "services/PatientDataRequest", "", "string vitalSign", vital_sign: String; }
message! { Response, "services/PatientDataResponse", "", "float64 data", data: f64; }

pub struct PatientData;

impl RosServiceType for PatientData {
    const ROS_SERVICE_NAME: &str = "services/PatientData";
    const MD5SUM: &str = "e1f03a869a5f1e77013c840709f340d0";
    type Request = Request;
    type Response = Response;
}

/// The name and the md5 sum of a topic's type.
pub fn type_of(topic: Topic) -> (&'static str, &'static str) {
    let description = match topic {
        Topic::Reading(_) => SensorData::DESCRIPTION,
        Topic::Event => Event::DESCRIPTION,
        Topic::Outcome => TargetSystemData::DESCRIPTION,
        Topic::Loop(LoopTopic::Status) => Status::DESCRIPTION,
        Topic::Loop(LoopTopic::Strategy) => Strategy::DESCRIPTION,
        Topic::Loop(LoopTopic::Command) => AdaptationCommand::DESCRIPTION,
    };
    (description.ros_type_name, description.md5sum)
}

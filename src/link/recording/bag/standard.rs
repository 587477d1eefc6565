//! The types that adapta knows by itself, since bags up to Humble define none.

use crate::link::wire::{cursor::Dialect, schema::Schema};

macro_rules! own {
    ($name:literal) => {
        (concat!("adapta/", $name), include_str!(concat!("../../../../msg/", $name, ".msg")))
    };
}

const TYPES: &[(&str, &str)] = &[
    ("builtin_interfaces/Time", "int32 sec\nuint32 nanosec"),
    ("std_msgs/Header", "builtin_interfaces/Time stamp\nstring frame_id"),
    ("sensor_msgs/Temperature", "Header header\nfloat64 temperature\nfloat64 variance"),
    ("sensor_msgs/FluidPressure", "Header header\nfloat64 fluid_pressure\nfloat64 variance"),
    ("sensor_msgs/RelativeHumidity", "Header header\nfloat64 relative_humidity\nfloat64 variance"),
    ("sensor_msgs/Illuminance", "Header header\nfloat64 illuminance\nfloat64 variance"),
    ("geometry_msgs/Vector3", "float64 x\nfloat64 y\nfloat64 z"),
    ("geometry_msgs/Vector3Stamped", "Header header\nVector3 vector"),
    ("diagnostic_msgs/KeyValue", "string key\nstring value"),
    (
        "diagnostic_msgs/DiagnosticStatus",
        "byte OK=0\nbyte WARN=1\nbyte ERROR=2\nbyte STALE=3\n\
         byte level\nstring name\nstring message\nstring hardware_id\nKeyValue[] values",
    ),
    ("diagnostic_msgs/DiagnosticArray", "Header header\nDiagnosticStatus[] status"),
    own!("SensorData"),
    own!("TargetSystemData"),
    own!("Event"),
    own!("Status"),
    own!("Strategy"),
    own!("AdaptationCommand"),
];

/// Each has a type that holds one, and one that holds an array.
const PRIMITIVES: &str = "Bool Byte Char String Float32 Float64 \
                          Int8 Int16 Int32 Int64 UInt8 UInt16 UInt32 UInt64";

pub fn schema(name: &str) -> Option<Schema> {
    let mut text = String::new();
    let mut define = |name: &str, fields: &str| text += &format!("MSG: {name}\n{fields}\n");
    TYPES.iter().for_each(|(name, fields)| define(name, fields));
    for package in ["std_msgs", "example_interfaces"] {
        let mut define = |name: &str, fields: &str| define(&format!("{package}/{name}"), fields);
        define("MultiArrayDimension", "string label\nuint32 size\nuint32 stride");
        define("MultiArrayLayout", "MultiArrayDimension[] dim\nuint32 data_offset");
        for name in PRIMITIVES.split(' ') {
            let data = name.to_lowercase();
            define(name, &format!("{data} data"));
            define(
                &format!("{name}MultiArray"),
                &format!("MultiArrayLayout layout\n{data}[] data"),
            );
        }
    }
    let schema = Schema::parse(Dialect::Cdr, name, &text).ok()?;
    (!schema.definition(&schema.name).ok()?.fields.is_empty()).then_some(schema)
}

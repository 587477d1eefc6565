//! The core's types as the tester's own ROS 2 messages.

use anyhow::Result;
use r2r::{adapta::msg, builtin_interfaces::msg::Time as Stamp};

use crate::{
    config::Session,
    core::{Observation, Time},
    run::packed::{self, Packed},
};

pub fn stamp(time: Time) -> Stamp {
    let (sec, nanosec) = time.to_stamp();
    Stamp { sec: sec as i32, nanosec }
}

pub fn time(stamp: &Stamp) -> Time {
    Time::from_stamp(stamp.sec.max(0) as u32, stamp.nanosec)
}

pub fn pack(now: Time, observation: &Observation, session: &Session) -> msg::Observation {
    let Packed { kind, subject, numbers } = packed::pack(observation, session);
    msg::Observation { stamp: stamp(now), kind: kind.into(), subject, numbers }
}

pub fn unpack(message: &msg::Observation, session: &Session) -> Result<(Time, Observation)> {
    let msg::Observation { stamp, kind, subject, numbers } = message;
    Ok((time(stamp), packed::unpack(kind, subject, numbers, session)?))
}

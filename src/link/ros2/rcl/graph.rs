//! What a node knows of the others.

use std::{ffi::CString, fmt, fs};

use anyhow::Result;
use itertools::Itertools;
use r2r::{
    QosProfile,
    qos::{DurabilityPolicy, ReliabilityPolicy},
};
use r2r_rcl::*;
use rustix::process::Pid;

use super::{Node, check, items, text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Publishes,
    Subscribes,
}

/// A publisher or a subscription of another node.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub side: Side,
    pub topic: String,
    /// With its namespace.
    pub node: String,
    pub r#type: String,
    pub qos: QosProfile,
    pub id: Vec<u8>,
}

// SAFETY, for every call in this file: the node is initialised, and rcl fills what it is given with
// arrays and C strings, which are read before they are freed.
impl Node {
    /// Takes the topic's full name.
    pub fn endpoints(&self, side: Side, topic: &str) -> Result<Vec<Endpoint>> {
        let (name, node) = (CString::new(topic)?, &self.parts().node);
        let ask = match side {
            Side::Publishes => rcl_get_publishers_info_by_topic,
            Side::Subscribes => rcl_get_subscriptions_info_by_topic,
        };
        let endpoint = |it: &rmw_topic_endpoint_info_t| unsafe {
            Endpoint {
                side,
                topic: topic.into(),
                node: format!(
                    "{}/{}",
                    text(it.node_namespace).trim_end_matches('/'),
                    text(it.node_name)
                ),
                r#type: text(it.topic_type),
                qos: it.qos_profile.into(),
                id: it.endpoint_gid.into(),
            }
        };
        unsafe {
            let mut allocator = rcutils_get_default_allocator();
            let mut found = rmw_get_zero_initialized_topic_endpoint_info_array();
            check(ask(node, &mut allocator, name.as_ptr(), false, &mut found))?;
            let (all, own) =
                (items(found.info_array, found.size).iter().map(endpoint), self.name());
            let others = all.filter(|it| it.node != own).collect();
            check(rmw_topic_endpoint_info_array_fini(&mut found, &mut allocator)).map(|()| others)
        }
    }

    /// Those of every topic but the ones that ROS itself keeps.
    pub fn all_endpoints(&self) -> Result<Vec<Endpoint>> {
        let topics = self.names(|node, allocator, names| unsafe {
            rcl_get_topic_names_and_types(node, allocator, false, names)
        })?;
        let mut all = Vec::new();
        for topic in
            topics.iter().filter(|it| !["/rosout", "/parameter_events"].contains(&it.as_str()))
        {
            all.extend(self.endpoints(Side::Publishes, topic)?);
            all.extend(self.endpoints(Side::Subscribes, topic)?);
        }
        Ok(all)
    }

    /// Lines that say what is there in place of a topic.
    pub fn nearest(&self, topic: &str) -> Result<String> {
        const MOST: usize = 8;
        let mut all = self.all_endpoints()?;
        all.retain(|it| !it.topic.starts_with("/adapta/") && it.topic != "/clock");
        all.sort_by_cached_key(|it| strsim::levenshtein(&it.topic, topic));
        Ok(match all.iter().take(MOST).map(|it| format!("\n  {it}")).join("") {
            none if none.is_empty() => "no other node has a topic in this ROS domain".into(),
            lines => format!("the nearest topics are:{lines}"),
        })
    }

    pub fn services(&self) -> Result<Vec<String>> {
        self.names(|node, allocator, names| unsafe {
            rcl_get_service_names_and_types(node, allocator, names)
        })
    }

    fn names(
        &self,
        ask: impl Fn(&rcl_node_t, &mut rcl_allocator_t, &mut rcl_names_and_types_t) -> i32,
    ) -> Result<Vec<String>> {
        unsafe {
            let mut found = rmw_get_zero_initialized_names_and_types();
            check(ask(&self.parts().node, &mut rcutils_get_default_allocator(), &mut found))?;
            let names =
                items(found.names.data, found.names.size).iter().map(|&it| text(it)).collect();
            check(rcl_names_and_types_fini(&mut found)).map(|()| names)
        }
    }
}

impl Endpoint {
    /// An endpoint is heard of a moment before its node.
    pub fn has_node(&self) -> bool {
        !self.node.contains("_NODE_NAME_UNKNOWN_")
    }

    /// Its process, if that can be told. Fast DDS puts the lower half of the id into its own.
    pub fn process(&self) -> Option<Pid> {
        let &[1, 15, _, _, low, high, ..] = &self.id[..] else { return None };
        let runs_ros = |id: &i32| {
            let maps = fs::read(format!("/proc/{id}/maps")).unwrap_or_default();
            memchr::memmem::find(&maps, b"librcl").is_some()
        };
        let ids = (0..64).map(|upper| upper << 16 | i32::from(u16::from_le_bytes([low, high])));
        Pid::from_raw(ids.filter(runs_ros).exactly_one().ok()?)
    }

    pub fn is_best_effort(&self) -> bool {
        self.qos.reliability == ReliabilityPolicy::BestEffort
    }

    pub fn is_latched(&self) -> bool {
        self.qos.durability == DurabilityPolicy::TransientLocal
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { topic, node, r#type, .. } = self;
        let does = if self.side == Side::Publishes { "published" } else { "subscribed to" };
        let reliability = if self.is_best_effort() { "best effort" } else { "reliable" };
        let durability = if self.is_latched() { ", transient local" } else { "" };
        write!(f, "{topic} ({type}, {reliability}{durability}), {does} by {node}")
    }
}

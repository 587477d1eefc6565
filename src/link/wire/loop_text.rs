//! What an adaptation loop says, in the SA-BSN's text fields.

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::{Value, json};

use super::codec::field;
use crate::core::{Component, LoopEvent};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::VariantArray)]
pub enum LoopTopic {
    Status,
    Strategy,
    Command,
}

/// `nodes` names the sensors, and then the hub.
pub fn encode(event: &LoopEvent, nodes: &[&str]) -> Option<(LoopTopic, Value)> {
    let node = |component: &Component| nodes.get(component.position(nodes.len() - 1));
    Some(match event {
        LoopEvent::Cycle { component, success } => {
            let content = if *success { "success" } else { "fail" };
            (LoopTopic::Status, json!({ "source": node(component)?, "content": content }))
        }
        LoopEvent::Plan(targets) => {
            let mut targets = nodes.iter().zip(targets).map(|(node, it)| format!("{node}:{it}"));
            (LoopTopic::Strategy, json!({ "content": targets.join(";") }))
        }
        LoopEvent::Command { component, rate } => (
            LoopTopic::Command,
            json!({ "target": node(component)?, "action": format!("freq={rate}") }),
        ),
        LoopEvent::Model(..) => return None,
    })
}

/// None for another kind of status or command.
pub fn decode(topic: LoopTopic, message: &Value, nodes: &[&str]) -> Result<Option<LoopEvent>> {
    let text =
        |name| field(message, name)?.as_str().with_context(|| format!("`{name}` is not text"));
    let number = |text: &str| text.parse().with_context(|| format!("`{text}` is not a number"));
    let component =
        |node| Component::all(nodes.len() - 1).zip(nodes).find(|it| *it.1 == node).map(|it| it.0);
    Ok(match topic {
        LoopTopic::Status => {
            let content = text("content")?;
            let ended =
                component(text("source")?).filter(|_| ["success", "fail"].contains(&content));
            ended.map(|component| LoopEvent::Cycle { component, success: content == "success" })
        }
        LoopTopic::Strategy => {
            let named =
                text("content")?.split(';').filter_map(|it| it.rsplit_once(':')).collect_vec();
            let target = |node: &&str| {
                named.iter().find(|it| it.0 == *node).map_or(Ok(1.0), |it| number(it.1))
            };
            Some(LoopEvent::Plan(nodes.iter().map(target).try_collect()?))
        }
        LoopTopic::Command => {
            match (component(text("target")?), text("action")?.strip_prefix("freq=")) {
                (Some(component), Some(rate)) => {
                    Some(LoopEvent::Command { component, rate: number(rate)? })
                }
                _ => None,
            }
        }
    })
}

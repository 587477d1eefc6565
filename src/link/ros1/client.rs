//! The thread that deals with the master: it joins the graph, keeps an eye on it, and leaves.

use std::{
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use anyhow::{Result, ensure};

use super::{News, Wiring, graph::Graph, node::Node};
use crate::config::Attach;

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// The same, while the session waits for the BSN.
const HURRIED: Duration = Duration::from_millis(50);
/// How long leaving may take, since a master can hang.
const FAREWELL: Duration = Duration::from_secs(2);

/// The node is in the graph for as long as this lives.
pub struct Client {
    node: Arc<Node>,
    stay: Option<mpsc::Sender<()>>,
    left: mpsc::Receiver<()>,
}

impl Client {
    pub fn start(node: Arc<Node>, wiring: Wiring) -> Self {
        let ((stay, stays), (running, left)) = (mpsc::channel(), mpsc::channel::<()>());
        let client = Self { node: node.clone(), stay: Some(stay), left };
        thread::spawn(move || {
            let wait = |time| stays.recv_timeout(time) == Err(mpsc::RecvTimeoutError::Timeout);
            while node.master.state().is_err() {
                if !wait(HURRIED) {
                    return;
                }
            }
            if let Err(error) = join(&node, &wiring).and_then(|()| watch(&node, &wiring, wait)) {
                node.tell(News::Graph(Err(error)));
            }
            _ = leave(&node, &wiring);
            drop(running);
        });
        client
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.stay = None;
        _ = self.left.recv_timeout(FAREWELL);
        self.node.close();
    }
}

fn join(node: &Node, wiring: &Wiring) -> Result<()> {
    let Node { master, uri, .. } = node;
    if wiring.attach == Attach::Patient {
        let Wiring { service, parameters, .. } = wiring;
        ensure!(
            !master.is_served(service)?,
            "another patient serves {service}; stop it, or attach with `listen`"
        );
        parameters.iter().try_for_each(|(name, value)| master.set_default(name, value))?;
        master.tell("registerService", &[service, &service_uri(node), uri])?;
    }
    for (topic, r#type) in node.subscriptions() {
        master.tell("registerSubscriber", &[topic, r#type, uri])?;
    }
    for (topic, r#type) in node.publications() {
        master.tell("registerPublisher", &[topic, r#type, uri])?;
    }
    Ok(())
}

fn watch(node: &Arc<Node>, wiring: &Wiring, wait: impl Fn(Duration) -> bool) -> Result<()> {
    let mut graph = Graph::new(node, wiring);
    loop {
        let sight = graph.look()?;
        let pause = if sight.lack.is_some() { HURRIED } else { LOOK_EVERY };
        if !(node.tell(News::Graph(Ok(sight))) && wait(pause)) {
            return Ok(());
        }
    }
}

fn leave(node: &Node, wiring: &Wiring) -> Result<()> {
    let Node { master, uri, .. } = node;
    if wiring.attach == Attach::Patient {
        master.tell("unregisterService", &[&wiring.service, &service_uri(node)])?;
    }
    for (topic, _) in node.subscriptions() {
        master.tell("unregisterSubscriber", &[topic, uri])?;
    }
    for (topic, _) in node.publications() {
        master.tell("unregisterPublisher", &[topic, uri])?;
    }
    Ok(())
}

fn service_uri(node: &Node) -> String {
    format!("rosrpc://{}:{}", node.host, node.port)
}

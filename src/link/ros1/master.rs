//! Calls to the master, and to other nodes.

use std::fs;

use anyhow::{Result, ensure};
use rustix::process::Pid;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_xmlrpc::Value;

use super::tcpros::{TIMEOUT, connect};

/// Topics, each with the names of its nodes.
pub type Registrations = Vec<(String, Vec<String>)>;

pub struct Master {
    pub uri: String,
    /// The tester's own node.
    pub caller: String,
}

impl Master {
    fn call<T: DeserializeOwned>(
        &self,
        uri: &str,
        method: &str,
        arguments: Vec<Value>,
    ) -> Result<T> {
        let request = serde_xmlrpc::request_to_string(
            method,
            [vec![self.caller.as_str().into()], arguments].concat(),
        )?;
        // By default ureq follows redirects and the environment's proxy, perhaps off the machine.
        let call = ureq::post(uri).config().timeout_global(Some(TIMEOUT)).proxy(None);
        let call = call.max_redirects(0).build().content_type("text/xml");
        let response = call.send(&request)?.into_body().read_to_string()?;
        let (code, message, _): (i32, String, IgnoredAny) =
            serde_xmlrpc::response_from_str(&response)?;
        ensure!(code == 1, "{method}: {message}");
        Ok(serde_xmlrpc::response_from_str::<(i32, String, T)>(&response)?.2)
    }

    /// Calls the master, whose answer does not matter.
    pub fn tell(&self, method: &str, arguments: &[&str]) -> Result<()> {
        let arguments = arguments.iter().map(|&it| it.into()).collect();
        self.call::<IgnoredAny>(&self.uri, method, arguments).map(drop)
    }

    /// The publishers and the subscribers.
    pub fn state(&self) -> Result<(Registrations, Registrations)> {
        let (publishers, subscribers, _): (_, _, Registrations) =
            self.call(&self.uri, "getSystemState", vec![])?;
        Ok((publishers, subscribers))
    }

    /// Leaves a parameter that someone has set alone.
    pub fn set_default(&self, name: &str, value: &str) -> Result<()> {
        if !self.call::<bool>(&self.uri, "hasParam", vec![name.into()])? {
            self.tell("setParam", &[name, value])?;
        }
        Ok(())
    }

    /// The master keeps the registrations of a node that was killed, so only its port can tell.
    pub fn living_node(&self, node: &str) -> Result<Option<String>> {
        self.living("lookupNode", node)
    }

    pub fn is_served(&self, service: &str) -> Result<bool> {
        Ok(self.living("lookupService", service)?.is_some())
    }

    fn living(&self, lookup: &str, name: &str) -> Result<Option<String>> {
        match self.call::<String>(&self.uri, lookup, vec![name.into()]) {
            Err(error) if error.is::<ureq::Error>() => Err(error),
            uri => Ok(uri.ok().filter(|uri| connect(authority(uri)).is_ok())),
        }
    }

    pub fn is_true(&self, parameter: &str) -> bool {
        self.call(&self.uri, "getParam", vec![parameter.into()]).unwrap_or(false)
    }

    /// The host and the port at which a node offers a topic.
    pub fn request_topic(&self, node: &str, topic: &str) -> Result<(String, u16)> {
        let protocols = Value::Array(vec![Value::Array(vec!["TCPROS".into()])]);
        let (_, host, port): (String, String, i32) =
            self.call(node, "requestTopic", vec![topic.into(), protocols])?;
        Ok((host, port.try_into()?))
    }

    /// The process of a node or of the master, if this one can see it. The id that a node gives
    /// may be from another machine or container, so that process must also hold the node's port.
    pub fn process(&self, uri: &str) -> Result<Option<Pid>> {
        let id: i32 = self.call(uri, "getPid", vec![])?;
        let port: u16 = authority(uri).rsplit(':').next().unwrap_or_default().parse()?;
        let tables = ["tcp", "tcp6"].map(|it| fs::read_to_string(format!("/proc/{id}/net/{it}")));
        let rows = tables.iter().flatten().flat_map(|table| table.lines());
        let sockets: Vec<_> = rows
            .map(|row| row.split_whitespace().collect::<Vec<_>>())
            .filter(|row| row.len() > 9 && row[1].ends_with(&format!(":{port:04X}")))
            .map(|row| format!("socket:[{}]", row[9]))
            .collect();
        let files = fs::read_dir(format!("/proc/{id}/fd")).into_iter().flatten().flatten();
        let mut files = files.filter_map(|it| fs::read_link(it.path()).ok());
        let holds = files.any(|file| sockets.iter().any(|it| file.as_os_str() == it.as_str()));
        Ok(holds.then(|| Pid::from_raw(id)).flatten())
    }
}

/// The `host:port` of a URI.
pub fn authority(uri: &str) -> &str {
    uri.split_once("://").map_or(uri, |(_, rest)| rest).trim_end_matches('/')
}

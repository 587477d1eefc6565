//! Asks the master and other nodes what roslibrust does not: parameters, liveness and types.

use std::{
    io::Write,
    net::{TcpStream, ToSocketAddrs},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_xmlrpc::Value;

use crate::link::wire::fields::{Fields, block, read_block};

const TIMEOUT: Duration = Duration::from_secs(5);

/// Topics, each with the names of its nodes.
pub type Registrations = Vec<(String, Vec<String>)>;

#[derive(Clone)]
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
        let response = ureq::post(uri)
            .timeout(TIMEOUT)
            .set("Content-Type", "text/xml")
            .send_string(&request)?
            .into_string()?;
        let (code, message, _): (i32, String, IgnoredAny) =
            serde_xmlrpc::response_from_str(&response)?;
        ensure!(code == 1, "{method}: {message}");
        Ok(serde_xmlrpc::response_from_str::<(i32, String, T)>(&response)?.2)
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
            self.call::<IgnoredAny>(&self.uri, "setParam", vec![name.into(), value.into()])?;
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

    /// The name and the md5 sum of the type that a node publishes.
    pub fn published_type(&self, node: &str, topic: &str) -> Result<(String, String)> {
        let protocols = Value::Array(vec![Value::Array(vec!["TCPROS".into()])]);
        let (_, host, port): (String, String, i32) =
            self.call(node, "requestTopic", vec![topic.into(), protocols])?;
        let mut stream = connect(&format!("{host}:{port}"))?;
        let fields = [
            format!("callerid={}_probe", self.caller),
            format!("topic={topic}"),
            "md5sum=*".into(),
            "type=*".into(),
        ];
        stream.write_all(&block(&fields.map(|field| block(field.as_bytes())).concat()))?;
        let header = read_block(&mut stream)?;
        let header = Fields::parse(&header)?;
        Ok((header.text("type")?.into(), header.text("md5sum")?.into()))
    }
}

/// The `host:port` of a URI.
pub fn authority(uri: &str) -> &str {
    uri.split_once("://").map_or(uri, |(_, rest)| rest).trim_end_matches('/')
}

fn connect(authority: &str) -> Result<TcpStream> {
    let mut addresses = authority.to_socket_addrs()?;
    let stream = addresses
        .find_map(|it| TcpStream::connect_timeout(&it, TIMEOUT).ok())
        .context("nothing listens")?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    Ok(stream)
}

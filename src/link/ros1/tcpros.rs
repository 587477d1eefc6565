//! A connection that carries one topic or service: a header each way, and then blocks.

use std::{
    collections::HashMap,
    io::{self, BufReader, Write},
    net::{TcpStream, ToSocketAddrs},
    time::Duration,
};

use anyhow::{Context, Result};

use crate::link::wire::fields::{Fields, block, read_block};

/// How long another node may take to answer.
pub const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Connection(BufReader<TcpStream>);

/// The fields of a header that the tester reads. One that is absent is empty.
pub type Header = HashMap<&'static str, String>;

impl Connection {
    pub fn new(stream: TcpStream) -> io::Result<Self> {
        // Without this a small message can wait for 40 ms.
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    pub fn send_header(&mut self, fields: &[(&str, &str)]) -> io::Result<()> {
        let fields = fields.iter().map(|(name, it)| block(format!("{name}={it}").as_bytes()));
        self.send(&block(&fields.collect::<Vec<_>>().concat()))
    }

    pub fn header(&mut self) -> Result<Header> {
        let bytes = self.message()?;
        let fields = Fields::parse(&bytes)?;
        let names = ["callerid", "topic", "service", "type", "md5sum", "error"];
        Ok(names.map(|name| (name, fields.text(name).unwrap_or_default().into())).into())
    }

    pub fn message(&mut self) -> Result<Vec<u8>> {
        read_block(&mut self.0)
    }

    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.get_mut().write_all(bytes)
    }

    /// From now on, a receiver that has fallen megabytes behind is an error, and holds nobody up.
    pub fn never_wait(&self) -> io::Result<()> {
        self.0.get_ref().set_nonblocking(true)
    }
}

pub fn connect(address: impl ToSocketAddrs) -> Result<TcpStream> {
    let mut addresses = address.to_socket_addrs()?;
    let stream = addresses.find_map(|it| TcpStream::connect_timeout(&it, TIMEOUT).ok());
    stream.context("nothing listens")
}

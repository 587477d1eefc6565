//! A connection that carries one topic or service: a header each way, and then blocks.

use std::{
    collections::HashMap,
    io::{self, Read, Write},
    net::{TcpStream, ToSocketAddrs},
    os::fd::{AsRawFd, RawFd},
    time::Duration,
};

use anyhow::{Context, Result, ensure};

use crate::link::wire::fields::{Fields, MAX_RECORD, block, read_block, read_length};

/// How long another node may take to answer.
pub const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Connection {
    stream: TcpStream,
    /// The beginning of a message whose end has not yet come.
    partial: Vec<u8>,
}

/// The fields of a header that the tester reads. One that is absent is empty.
pub type Header = HashMap<&'static str, String>;

impl Connection {
    pub fn new(stream: TcpStream) -> io::Result<Self> {
        // Without this a small message can wait for 40 ms.
        stream.set_nodelay(true)?;
        Ok(Self { stream, partial: Vec::new() })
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
        read_block(&mut self.stream)
    }

    /// Reads once, and gives each message that is then whole. Fails when the connection has ended.
    pub fn arrived(&mut self, mut each: impl FnMut(&[u8])) -> Result<()> {
        let mut buffer = [0; 8192];
        let count = self.stream.read(&mut buffer)?;
        ensure!(count > 0, "the connection has ended");
        self.partial.extend(&buffer[..count]);
        let mut rest = &self.partial[..];
        while let Some((mut length, body)) = rest.split_at_checked(4) {
            let length = read_length(&mut length)?;
            ensure!(length <= MAX_RECORD, "a message is too large");
            let Some((message, after)) = body.split_at_checked(length) else { break };
            each(message);
            rest = after;
        }
        self.partial.drain(..self.partial.len() - rest.len());
        Ok(())
    }

    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.stream.write_all(bytes)
    }

    /// From now on, a receiver that has fallen megabytes behind is an error, and holds nobody up.
    pub fn never_wait(&self) -> io::Result<()> {
        self.stream.set_nonblocking(true)
    }
}

impl AsRawFd for Connection {
    fn as_raw_fd(&self) -> RawFd {
        self.stream.as_raw_fd()
    }
}

pub fn connect(address: impl ToSocketAddrs) -> Result<TcpStream> {
    let mut addresses = address.to_socket_addrs()?;
    let stream = addresses.find_map(|it| TcpStream::connect_timeout(&it, TIMEOUT).ok());
    stream.context("nothing listens")
}

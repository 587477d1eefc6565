use std::{
    net::{Ipv4Addr, TcpListener},
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixDatagram},
    },
};

use anyhow::{Context, Result};

use crate::exit::CouldNotTest;

/// A name that no other session can take while this lives.
///
/// An abstract socket reaches as far as loopback does, and the kernel frees it however the
/// process ends.
pub struct Claim {
    _socket: UnixDatagram,
}

impl Claim {
    pub fn take(name: &str) -> Option<Self> {
        let address = SocketAddr::from_abstract_name(format!("adapta/{name}")).ok()?;
        Some(Self { _socket: UnixDatagram::bind_addr(&address).ok()? })
    }
}

/// A TCP port of this machine on which nothing listens, and that no other session will take.
pub struct Port {
    pub number: u16,
    _claim: Claim,
}

impl Port {
    pub fn take() -> Result<Self> {
        // Above the usual ROS master's, and below those that the system hands out.
        let free = (11_400..12_400).find_map(|number| {
            let _claim = Claim::take(&format!("port/{number}"))?;
            TcpListener::bind((Ipv4Addr::LOCALHOST, number)).ok().map(|_| Self { number, _claim })
        });
        free.context(CouldNotTest("no port is free for a ROS master".into()))
    }
}

use std::os::{
    linux::net::SocketAddrExt,
    unix::net::{SocketAddr, UnixDatagram},
};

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

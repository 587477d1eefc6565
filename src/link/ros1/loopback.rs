//! Keeps the ROS 1 client on this machine.
//!
//! roslibrust listens on every interface, and has no setting for it. So this program brings its
//! own `bind`, which the linker prefers to the C library's, and which changes the address for the
//! one thread that asks.

use std::{cell::Cell, net::Ipv4Addr};

use libc::{c_int, sockaddr, sockaddr_in, socklen_t};

thread_local! {
    static ADDRESS: Cell<Option<Ipv4Addr>> = const { Cell::new(None) };
}

/// From now on, what this thread binds to every interface is bound to `address`.
pub fn listen_only_on(address: Ipv4Addr) {
    ADDRESS.set(Some(address));
}

/// # Safety
/// As for the C library's: `address` points to `length` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn bind(socket: c_int, mut address: *const sockaddr, length: socklen_t) -> c_int {
    let mut confined: sockaddr_in;
    // SAFETY: the caller vouches for the pointer, and its length is checked before it is read.
    unsafe {
        if let Some(own) = ADDRESS.get()
            && length as usize >= size_of::<sockaddr_in>()
            && c_int::from((*address).sa_family) == libc::AF_INET
        {
            confined = address.cast::<sockaddr_in>().read_unaligned();
            confined.sin_addr.s_addr = own.to_bits().to_be();
            address = (&raw const confined).cast();
            // Accepted connections inherit this. Without it a small message can wait for 40 ms.
            let on: c_int = 1;
            libc::setsockopt(
                socket,
                libc::IPPROTO_TCP,
                libc::TCP_NODELAY,
                (&raw const on).cast(),
                size_of_val(&on) as _,
            );
        }
        libc::syscall(libc::SYS_bind, socket, address, length) as c_int
    }
}

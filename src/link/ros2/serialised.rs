//! Lets an r2r node publish and take the bytes of messages whose types it was built without.

use std::{cell::RefCell, ffi::c_void, ptr};

use anyhow::{Context, Result};
use futures::{StreamExt, stream::LocalBoxStream};
use r2r::{Node, Publisher, QosProfile, WrappedTypesupport};
use serde::{Deserialize, Serialize};

use super::{
    native::Support,
    rcl::{Buffer, borrowed},
};

/// Publishes on one topic.
pub trait Outlet {
    fn send(&self, cdr: Vec<u8>) -> Result<()>;
    fn subscribers(&self) -> usize;
}

pub fn publisher(
    node: &mut Node,
    topic: &str,
    r#type: &str,
    qos: QosProfile,
) -> Result<Box<dyn Outlet>> {
    Ok((seat(r#type)?.publisher)(node, topic, qos)?)
}

pub fn subscribe(node: &mut Node, topic: &str, r#type: &str, qos: QosProfile) -> Result<Messages> {
    Ok((seat(r#type)?.subscribe)(node, topic, qos)?)
}

type Messages = LocalBoxStream<'static, Vec<u8>>;

/// r2r asks a Rust type for its type support, so each message type borrows one of a few.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Serialised<const SEAT: usize>(Vec<u8>);

struct Seat {
    publisher: fn(&mut Node, &str, QosProfile) -> r2r::Result<Box<dyn Outlet>>,
    subscribe: fn(&mut Node, &str, QosProfile) -> r2r::Result<Messages>,
}

/// As many as a link of the SA-BSN's kind has types.
static SEATS: [Seat; 6] = [
    Seat::of::<0>(),
    Seat::of::<1>(),
    Seat::of::<2>(),
    Seat::of::<3>(),
    Seat::of::<4>(),
    Seat::of::<5>(),
];

thread_local! {
    static SEATED: RefCell<Vec<(String, Support)>> = RefCell::default();
}

impl Seat {
    const fn of<const SEAT: usize>() -> Self {
        Self {
            publisher: |node, topic, qos| {
                Ok(Box::new(node.create_publisher::<Serialised<SEAT>>(topic, qos)?))
            },
            subscribe: |node, topic, qos| {
                Ok(node.subscribe::<Serialised<SEAT>>(topic, qos)?.map(|it| it.0).boxed_local())
            },
        }
    }
}

fn seat(r#type: &str) -> Result<&'static Seat> {
    SEATED.with_borrow_mut(|seated| {
        let at = seated.iter().position(|(known, _)| known == r#type).unwrap_or(seated.len());
        if at == seated.len() {
            seated.push((r#type.into(), Support::load(r#type)?));
        }
        SEATS.get(at).context("the link has too many message types")
    })
}

fn support(seat: usize) -> Support {
    SEATED.with_borrow(|seated| seated[seat].1)
}

impl<const SEAT: usize> Outlet for Publisher<Serialised<SEAT>> {
    fn send(&self, cdr: Vec<u8>) -> Result<()> {
        Ok(self.publish(&Serialised(cdr))?)
    }

    fn subscribers(&self) -> usize {
        self.get_inter_process_subscription_count().unwrap_or(0)
    }
}

impl<const SEAT: usize> WrappedTypesupport for Serialised<SEAT> {
    type CStruct = c_void;

    fn get_ts() -> &'static r2r_rcl::rosidl_message_type_support_t {
        support(SEAT).handle
    }

    fn create_msg() -> *mut c_void {
        (support(SEAT).create)()
    }

    fn destroy_msg(message: *mut c_void) {
        // SAFETY: r2r passes what `create_msg` gave it.
        unsafe { (support(SEAT).destroy)(message) }
    }

    fn from_native(message: &c_void) -> Self {
        let mut buffer = Buffer::new();
        // SAFETY: as above.
        unsafe { r2r_rcl::rmw_serialize(ptr::from_ref(message), Self::get_ts(), &mut buffer.0) };
        Self(buffer.bytes().into())
    }

    fn copy_to_native(&self, message: &mut c_void) {
        // SAFETY: as above, and the bytes are only read.
        unsafe { r2r_rcl::rmw_deserialize(&borrowed(&self.0), Self::get_ts(), message) };
    }
}

//! A node's publishers, subscriptions and clients. Messages pass as bytes.

use std::{ffi::CString, ptr, time::Duration};

use anyhow::{Context, Result};
use r2r::QosProfile;
use r2r_rcl::*;

use super::{Node, Parts, borrowed, check};
use crate::{
    core::Time,
    link::ros2::native::{self, Native, Support},
};

#[derive(Clone, Copy)]
pub struct Publisher(usize);

#[derive(Clone, Copy)]
pub struct Subscription(usize);

/// It asks one question again and again, and wants only to know that it was answered.
pub struct Client {
    at: usize,
    request: Native,
    response: Native,
    /// The numbers of the latest request, and of the latest that was answered.
    asked: i64,
    answered: i64,
}

pub struct Taken<'a> {
    pub cdr: &'a [u8],
    /// By the system's clock, if the middleware says.
    pub sent: Option<Time>,
    pub arrived: Option<Time>,
    /// Among the messages of its publisher, if the middleware says.
    pub number: Option<u64>,
}

// SAFETY, for every call in this file: the node and its ports are initialised, and live as long as
// `self`. What is passed by pointer outlives the call.
impl Node {
    pub fn advertise(&mut self, topic: &str, r#type: &str, qos: QosProfile) -> Result<Publisher> {
        let (parts, support, name) =
            (self.parts_mut(), Support::load(r#type)?, CString::new(topic)?);
        unsafe {
            let mut port = rcl_get_zero_initialized_publisher();
            let options =
                rcl_publisher_options_t { qos: qos.into(), ..rcl_publisher_get_default_options() };
            check(rcl_publisher_init(
                &mut port,
                &parts.node,
                support.handle,
                name.as_ptr(),
                &options,
            ))
            .with_context(|| format!("cannot publish on {topic}"))?;
            parts.publishers.push(port);
        }
        Ok(Publisher(parts.publishers.len() - 1))
    }

    pub fn publish(&self, Publisher(at): Publisher, cdr: &[u8]) -> Result<()> {
        let port = &self.parts().publishers[at];
        check(unsafe { rcl_publish_serialized_message(port, &borrowed(cdr), ptr::null_mut()) })
    }

    /// Those whose QoS fits.
    pub fn count_subscribers(&self, Publisher(at): Publisher) -> usize {
        let mut count = 0;
        unsafe { rcl_publisher_get_subscription_count(&self.parts().publishers[at], &mut count) };
        count
    }

    pub fn subscribe(
        &mut self,
        topic: &str,
        r#type: &str,
        qos: QosProfile,
    ) -> Result<Subscription> {
        let (parts, support, name) =
            (self.parts_mut(), Support::load(r#type)?, CString::new(topic)?);
        unsafe {
            let mut port = rcl_get_zero_initialized_subscription();
            let options = rcl_subscription_options_t {
                qos: qos.into(),
                ..rcl_subscription_get_default_options()
            };
            check(rcl_subscription_init(
                &mut port,
                &parts.node,
                support.handle,
                name.as_ptr(),
                &options,
            ))
            .with_context(|| format!("cannot subscribe to {topic}"))?;
            parts.subscriptions.push(port);
        }
        Ok(Subscription(parts.subscriptions.len() - 1))
    }

    pub fn count_publishers(&self, Subscription(at): Subscription) -> usize {
        let mut count = 0;
        unsafe {
            rcl_subscription_get_publisher_count(&self.parts().subscriptions[at], &mut count)
        };
        count
    }

    /// The oldest message that has come. It does not wait.
    pub fn take(&mut self, Subscription(at): Subscription) -> Result<Option<Taken<'_>>> {
        let (parts, mut info) = (self.parts_mut(), rmw_message_info_t::default());
        let (port, buffer) = (&parts.subscriptions[at], &mut parts.buffer);
        let code =
            unsafe { rcl_take_serialized_message(port, &mut buffer.0, &mut info, ptr::null_mut()) };
        if code == RCL_RET_SUBSCRIPTION_TAKE_FAILED as i32 {
            return Ok(None);
        }
        check(code)?;
        let time = |nanos: i64| (nanos > 0).then(|| Time::from_nanos(nanos as u64));
        Ok(Some(Taken {
            cdr: buffer.bytes(),
            sent: time(info.source_timestamp),
            arrived: time(info.received_timestamp),
            number: Some(info.publication_sequence_number).filter(|it| (1..u64::MAX).contains(it)),
        }))
    }

    /// `request` is serialised.
    pub fn client(&mut self, service: &str, r#type: &str, request: &[u8]) -> Result<Client> {
        let [question, response] = Native::of_service(r#type)?;
        let (parts, support, name) =
            (self.parts_mut(), native::service_support(r#type)?, CString::new(service)?);
        let at = parts.clients.len();
        let mut client = Client { at, request: question, response, asked: 0, answered: 0 };
        client.request.set(request)?;
        unsafe {
            let (mut port, options) =
                (rcl_get_zero_initialized_client(), rcl_client_get_default_options());
            check(rcl_client_init(&mut port, &parts.node, support, name.as_ptr(), &options))?;
            parts.clients.push(port);
        }
        Ok(client)
    }

    pub fn is_served(&self, client: &Client) -> bool {
        let (parts, mut served) = (self.parts(), false);
        unsafe {
            rcl_service_server_is_available(&parts.node, &parts.clients[client.at], &mut served)
        };
        served
    }

    pub fn ask(&self, client: &mut Client) -> Result<()> {
        let port = &self.parts().clients[client.at];
        check(unsafe { rcl_send_request(port, client.request.pointer, &mut client.asked) })
    }

    /// Whether the latest request was.
    pub fn is_answered(&self, client: &mut Client) -> bool {
        let (port, mut header): (_, rmw_request_id_t) =
            (&self.parts().clients[client.at], unsafe { std::mem::zeroed() });
        while unsafe { rcl_take_response(port, &mut header, client.response.pointer) } == 0 {
            client.answered = client.answered.max(header.sequence_number);
        }
        client.answered >= client.asked
    }

    /// Sleeps until some client may have a response. False if the time is up first.
    pub fn await_response(&mut self, timeout: Duration) -> Result<bool> {
        let Parts { clients, context, .. } = self.parts_mut();
        wait(context, &[], clients, timeout)
    }

    pub fn await_message(&mut self, timeout: Duration) -> Result<bool> {
        let Parts { subscriptions, context, .. } = self.parts_mut();
        wait(context, subscriptions, &[], timeout)
    }
}

fn wait(
    context: &mut rcl_context_t,
    subscriptions: &[rcl_subscription_t],
    clients: &[rcl_client_t],
    timeout: Duration,
) -> Result<bool> {
    unsafe {
        let (mut set, allocator) =
            (rcl_get_zero_initialized_wait_set(), rcutils_get_default_allocator());
        check(rcl_wait_set_init(
            &mut set,
            subscriptions.len(),
            0,
            0,
            clients.len(),
            0,
            0,
            context,
            allocator,
        ))?;
        subscriptions
            .iter()
            .for_each(|it| _ = rcl_wait_set_add_subscription(&mut set, it, ptr::null_mut()));
        clients.iter().for_each(|it| _ = rcl_wait_set_add_client(&mut set, it, ptr::null_mut()));
        let woken = rcl_wait(&mut set, timeout.as_nanos() as i64) == RCL_RET_OK as i32;
        check(rcl_wait_set_fini(&mut set)).map(|()| woken)
    }
}

impl Client {
    pub fn was_ever_answered(&self) -> bool {
        self.answered > 0
    }
}

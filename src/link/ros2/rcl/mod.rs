//! A node on r2r's bindings of rcl, for what r2r's own node hides: who subscribes, when a message
//! came, and whether one was lost before it.

mod graph;
mod names;
mod ports;
mod server;

use std::{
    ffi::{CStr, CString, c_char},
    ptr,
    sync::mpsc,
    thread,
    time::Duration,
};

use anyhow::{Result, bail};
use r2r_rcl::*;

pub use self::{
    graph::{Endpoint, Side},
    names::{check_arguments, namespaces, resolve, within},
    ports::{Client, Publisher, Subscription},
    server::{Call, Server},
};

/// It has a context of its own, and so knows nothing of the peers of an earlier session.
pub struct Node(Option<Box<Parts>>);

/// rcl keeps pointers to the context, which therefore never moves.
struct Parts {
    context: rcl_context_t,
    node: rcl_node_t,
    publishers: Vec<rcl_publisher_t>,
    subscriptions: Vec<rcl_subscription_t>,
    clients: Vec<rcl_client_t>,
    services: Vec<rcl_service_t>,
    buffer: Buffer,
}

// SAFETY: rcl's objects belong to no thread.
unsafe impl Send for Parts {}

impl Node {
    pub fn new(name: &str) -> Result<Self> {
        let (name, arguments) = (CString::new(name)?, names::remapping()?);
        let arguments: Vec<_> = arguments.iter().map(|it| it.as_ptr()).collect();
        // SAFETY: each call gets zeroed or initialised objects, which outlive their use.
        unsafe {
            let mut parts = Box::new(Parts {
                context: rcl_get_zero_initialized_context(),
                node: rcl_get_zero_initialized_node(),
                publishers: Vec::new(),
                subscriptions: Vec::new(),
                clients: Vec::new(),
                services: Vec::new(),
                buffer: Buffer::new(),
            });
            let Parts { context, node, .. } = &mut *parts;
            let mut options = rcl_get_zero_initialized_init_options();
            check(rcl_init_options_init(&mut options, rcutils_get_default_allocator()))?;
            let started = rcl_init(arguments.len() as i32, arguments.as_ptr(), &options, context);
            rcl_init_options_fini(&mut options);
            check(started)?;
            let options =
                rcl_node_options_t { enable_rosout: false, ..rcl_node_get_default_options() };
            check(rcl_node_init(node, name.as_ptr(), c"".as_ptr(), context, &options))?;
            Ok(Self(Some(parts)))
        }
    }

    fn parts(&self) -> &Parts {
        self.0.as_ref().expect("it is there until the node is dropped")
    }

    fn parts_mut(&mut self) -> &mut Parts {
        self.0.as_mut().expect("it is there until the node is dropped")
    }

    /// With its namespace.
    pub fn name(&self) -> String {
        // SAFETY: the node is valid.
        unsafe { text(rcl_node_get_fully_qualified_name(&self.parts().node)) }
    }
}

impl Drop for Node {
    /// Fast DDS can deadlock here, as teardown.rs tells, so it gets a thread and a deadline.
    fn drop(&mut self) {
        let (parts, (done, ended)) = (self.0.take(), mpsc::channel::<()>());
        thread::spawn(move || drop((parts, done)));
        _ = ended.recv_timeout(Duration::from_secs(1));
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        let node = &mut self.node;
        // SAFETY: each was made by this node, or is zeroed, and is not used again.
        unsafe {
            self.publishers.iter_mut().for_each(|it| _ = rcl_publisher_fini(it, node));
            self.subscriptions.iter_mut().for_each(|it| _ = rcl_subscription_fini(it, node));
            self.clients.iter_mut().for_each(|it| _ = rcl_client_fini(it, node));
            self.services.iter_mut().for_each(|it| _ = rcl_service_fini(it, node));
            rcl_node_fini(node);
            rcl_shutdown(&mut self.context);
            rcl_context_fini(&mut self.context);
        }
    }
}

/// Turns a return code into rcl's own words.
pub fn check(code: i32) -> Result<()> {
    if code == RCL_RET_OK as i32 {
        return Ok(());
    }
    // SAFETY: the error is a C string of this thread.
    let error = unsafe { text(rcutils_get_error_string().str_.as_ptr()) };
    // SAFETY: it has no preconditions.
    unsafe { rcutils_reset_error() };
    bail!("{}", error.split(", at ").next().unwrap_or_default())
}

/// # Safety
/// It must be a C string, or null.
unsafe fn text(pointer: *const c_char) -> String {
    // SAFETY: the caller says so.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) });
    text.unwrap_or_default().to_string_lossy().into()
}

/// # Safety
/// It must point to that many items, or be null.
unsafe fn items<'a, T>(pointer: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller says so.
    if pointer.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(pointer, count) } }
}

/// Bytes for the middleware to read.
pub fn borrowed(cdr: &[u8]) -> rcl_serialized_message_t {
    rcl_serialized_message_t {
        buffer: cdr.as_ptr().cast_mut(),
        buffer_length: cdr.len(),
        buffer_capacity: cdr.len(),
        // SAFETY: it has no preconditions.
        allocator: unsafe { rcutils_get_default_allocator() },
    }
}

/// Bytes for the middleware to write. It makes room itself.
pub struct Buffer(pub rcl_serialized_message_t);

impl Buffer {
    pub fn new() -> Self {
        Self(rcl_serialized_message_t { buffer: ptr::null_mut(), ..borrowed(&[]) })
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the middleware keeps the length true.
        unsafe { items(self.0.buffer, self.0.buffer_length) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the memory is null or from its allocator.
        unsafe { rcutils_uint8_array_fini(&mut self.0) };
    }
}

//! A service of any installed type. Requests and responses pass as bytes.

use std::ffi::CString;

use anyhow::Result;
use r2r_rcl::*;

use super::{Node, check};
use crate::link::ros2::native::{self, Native};

pub struct Server {
    at: usize,
    request: Native,
    response: Native,
}

/// Says whom a response is for.
pub struct Call(rmw_request_id_t);

// SAFETY, for every call in this file: as in ports.rs.
impl Node {
    pub fn serve(&mut self, service: &str, r#type: &str) -> Result<Server> {
        let [request, response] = Native::of_service(r#type)?;
        let (parts, support, name) =
            (self.parts_mut(), native::service_support(r#type)?, CString::new(service)?);
        unsafe {
            let (mut port, options) =
                (rcl_get_zero_initialized_service(), rcl_service_get_default_options());
            check(rcl_service_init(&mut port, &parts.node, support, name.as_ptr(), &options))?;
            parts.services.push(port);
        }
        Ok(Server { at: parts.services.len() - 1, request, response })
    }

    /// The oldest call that has come, with its request. It does not wait.
    pub fn take_call(&mut self, server: &mut Server) -> Result<Option<(Call, &[u8])>> {
        let (parts, mut call) = (self.parts_mut(), Call(unsafe { std::mem::zeroed() }));
        let port = &parts.services[server.at];
        let code = unsafe { rcl_take_request(port, &mut call.0, server.request.pointer) };
        if code == RCL_RET_SERVICE_TAKE_FAILED as i32 {
            return Ok(None);
        }
        check(code)?;
        server.request.get(&mut parts.buffer)?;
        Ok(Some((call, parts.buffer.bytes())))
    }

    pub fn respond(&self, server: &mut Server, mut call: Call, cdr: &[u8]) -> Result<()> {
        server.response.set(cdr)?;
        let port = &self.parts().services[server.at];
        check(unsafe { rcl_send_response(port, &mut call.0, server.response.pointer) })
    }
}

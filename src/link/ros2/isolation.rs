//! Keeps a session on this machine, and apart from other sessions.

use std::{
    env,
    ffi::{CStr, c_char},
    io::Write,
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixDatagram},
    },
};

use anyhow::{Context, Result};

use super::Role;
use crate::{exit::CouldNotTest, session::Link};

unsafe extern "C" {
    safe fn rmw_get_implementation_identifier() -> *const c_char;
}

/// Holds for as long as it lives.
pub struct Isolation {
    _claims: Vec<UnixDatagram>,
    _profile: Option<tempfile::NamedTempFile>,
}

impl Isolation {
    /// # Safety
    /// It changes the environment, so no other thread may be running.
    pub unsafe fn enter(roles: &[Role], link: &Link) -> Result<Self> {
        let claims = roles.iter().map(|&role| claim(role)).collect::<Result<_>>()?;
        if link.allow_remote {
            return Ok(Self { _claims: claims, _profile: None });
        }
        let mut profile = tempfile::NamedTempFile::with_prefix("adapta-dds-")?;
        profile.write_all(include_bytes!("loopback.xml"))?;
        let path = profile.path().display().to_string();
        let settings: &[(&str, &str)] = if middleware().contains("fastrtps") {
            &[
                ("ROS_AUTOMATIC_DISCOVERY_RANGE", "SYSTEM_DEFAULT"),
                ("FASTRTPS_DEFAULT_PROFILES_FILE", &path),
                ("SKIP_DEFAULT_XML_FILE", "1"),
            ]
        } else {
            &[("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"), ("ROS_LOCALHOST_ONLY", "1")]
        };
        let ways_out = [
            "ROS_STATIC_PEERS",
            "ROS_DISCOVERY_SERVER",
            "ROS_LOCALHOST_ONLY",
            "FASTDDS_DEFAULT_PROFILES_FILE",
            "CYCLONEDDS_URI",
        ];
        // SAFETY: the caller runs no other thread.
        unsafe {
            ways_out.into_iter().for_each(|name| env::remove_var(name));
            settings.iter().for_each(|(name, value)| env::set_var(name, value));
        }
        Ok(Self { _claims: claims, _profile: Some(profile) })
    }
}

fn middleware() -> String {
    let name = rmw_get_implementation_identifier();
    // SAFETY: it is a static C string, or null if no middleware could be loaded.
    (!name.is_null())
        .then(|| unsafe { CStr::from_ptr(name) }.to_string_lossy().into())
        .unwrap_or_default()
}

/// The name of an abstract socket is a lock that reaches as far as loopback does, and that the
/// kernel frees however the process ends.
fn claim(role: Role) -> Result<UnixDatagram> {
    let domain = env::var("ROS_DOMAIN_ID").unwrap_or_default();
    let domain: u8 = if domain.is_empty() { Ok(0) } else { domain.parse() }
        .with_context(|| format!("ROS_DOMAIN_ID is `{domain}`, which is no domain"))?;
    let address = SocketAddr::from_abstract_name(format!("adapta/{domain}/{role}"))?;
    UnixDatagram::bind_addr(&address).ok().context(CouldNotTest(format!(
        "another session's {role} node is in ROS domain {domain}; give this one its own ROS_DOMAIN_ID"
    )))
}

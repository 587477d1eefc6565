//! Keeps a session on this machine, and apart from other sessions.

use std::{
    env,
    ffi::{CStr, c_char},
    io::Write,
};

use anyhow::{Context, Result, bail};

use super::Role;
use crate::{config::Link, exit::CouldNotTest, link::claim::Claim};

const DOMAIN: &str = "ROS_DOMAIN_ID";
/// The variables with which a node could reach another machine.
const WAYS_OUT: [&str; 6] = [
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS2_EASY_MODE",
    "FASTDDS_ENVIRONMENT_FILE",
    "CYCLONEDDS_URI",
];

unsafe extern "C" {
    safe fn rmw_get_implementation_identifier() -> *const c_char;
}

/// Holds for as long as it lives.
pub struct Isolation {
    _claims: Vec<Claim>,
    _profile: Option<tempfile::NamedTempFile>,
}

impl Isolation {
    /// A `movable` session starts its own BSN, and so can take any free domain if none is set.
    ///
    /// # Safety
    /// It changes the environment, so no other thread may be running.
    pub unsafe fn enter(roles: &[Role], link: &Link, movable: bool) -> Result<Self> {
        let claims = match env::var(DOMAIN).ok().filter(|domain| !domain.is_empty()) {
            Some(domain) => claim(
                domain
                    .parse()
                    .ok()
                    .with_context(|| format!("{DOMAIN} is `{domain}`, which is no domain"))?,
                roles,
            )?,
            None if movable => {
                // From the top, since launch files take domains from the bottom.
                let free =
                    (1..=101).rev().find_map(|domain| Some((domain, claim(domain, roles).ok()?)));
                let (domain, claims) =
                    free.context(CouldNotTest("no ROS domain is free".into()))?;
                // SAFETY: the caller runs no other thread.
                unsafe { env::set_var(DOMAIN, domain.to_string()) };
                claims
            }
            None => claim(0, roles)?,
        };
        if link.allow_remote {
            return Ok(Self { _claims: claims, _profile: None });
        }
        let mut profile = tempfile::NamedTempFile::with_prefix("adapta-dds-")?;
        profile.write_all(include_bytes!("loopback.xml"))?;
        let path = profile.path().display().to_string();
        let settings = confinement(&middleware(), &path)?;
        // SAFETY: the caller runs no other thread.
        unsafe {
            WAYS_OUT.into_iter().for_each(|name| env::remove_var(name));
            settings.iter().for_each(|(name, value)| env::set_var(name, value));
        }
        Ok(Self { _claims: claims, _profile: Some(profile) })
    }
}

/// The variables that keep a middleware on this machine. `profile` is the path of loopback.xml.
fn confinement<'a>(middleware: &str, profile: &'a str) -> Result<Vec<(&'static str, &'a str)>> {
    Ok(match middleware {
        "rmw_fastrtps_cpp" | "rmw_fastrtps_dynamic_cpp" => vec![
            ("ROS_AUTOMATIC_DISCOVERY_RANGE", "SYSTEM_DEFAULT"),
            // Fast DDS 2 reads the first, and Fast DDS 3 the second.
            ("FASTRTPS_DEFAULT_PROFILES_FILE", profile),
            ("FASTDDS_DEFAULT_PROFILES_FILE", profile),
            ("SKIP_DEFAULT_XML_FILE", "1"),
        ],
        "rmw_cyclonedds_cpp" => {
            vec![("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"), ("ROS_LOCALHOST_ONLY", "1")]
        }
        "" => bail!(CouldNotTest("ROS 2 finds no middleware; is it sourced?".into())),
        other => bail!(
            "adapta cannot keep {other} on this machine, and made-up vitals could reach a real \
             ward; set RMW_IMPLEMENTATION=rmw_fastrtps_cpp, or give --allow-remote"
        ),
    })
}

fn middleware() -> String {
    let name = rmw_get_implementation_identifier();
    if name.is_null() {
        return String::new();
    }
    // SAFETY: it is a static C string.
    unsafe { CStr::from_ptr(name) }.to_string_lossy().into()
}

fn claim(domain: u8, roles: &[Role]) -> Result<Vec<Claim>> {
    let claims = roles.iter().map(|role| {
        Claim::take(&format!("ros2/{domain}/{role}")).context(CouldNotTest(format!(
            "another session's {role} node is in ROS domain {domain}; give this one its own ROS_DOMAIN_ID"
        )))
    });
    claims.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_middleware_that_cannot_be_confined_is_refused() {
        let refusal = confinement("rmw_zenoh_cpp", "file").unwrap_err().to_string();
        assert!(refusal.contains("rmw_zenoh_cpp") && refusal.contains("--allow-remote"));
        assert!(confinement("rmw_cyclonedds_cpp", "file").is_ok());
    }

    #[test]
    fn both_versions_of_fast_dds_get_the_profile() {
        let settings = confinement("rmw_fastrtps_cpp", "file").unwrap();
        for name in ["FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"] {
            assert!(settings.contains(&(name, "file")));
        }
    }
}

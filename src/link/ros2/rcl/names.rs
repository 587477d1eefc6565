//! Gives a topic the name under which the graph knows it.

use std::{
    env,
    ffi::{CString, c_char},
    ptr,
};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use r2r_rcl::*;

use super::{check, text};
use crate::config::Link;

unsafe extern "C" {
    // r2r's bindings leave out its header.
    fn rcl_remap_topic_name(
        local: *const rcl_arguments_t,
        global: *const rcl_arguments_t,
        topic: *const c_char,
        node: *const c_char,
        namespace: *const c_char,
        allocator: rcl_allocator_t,
        remapped: *mut *mut c_char,
    ) -> rcl_ret_t;
    fn rcl_validate_topic_name(topic: *const c_char, fault: &mut i32, at: &mut usize) -> rcl_ret_t;
    safe fn rcl_topic_name_validation_result_string(fault: i32) -> *const c_char;
}

/// The command line's rules of remapping, as a command line.
pub(super) fn remapping() -> Result<Vec<CString>> {
    let words = env::args().skip_while(|word| word != "--ros-args").tuple_windows();
    let rules = words.filter(|(option, _)| option == "-r" || option == "--remap");
    let words =
        ["adapta".into(), "--ros-args".into()].into_iter().chain(rules.flat_map(<[_; 2]>::from));
    Ok(words.map(CString::new).try_collect()?)
}

/// Fails for a command line at which r2r would panic.
pub fn check_arguments() -> Result<()> {
    let words: Vec<_> = env::args().map(CString::new).try_collect()?;
    // SAFETY: they were just parsed.
    parse(&words).map(|mut it| _ = unsafe { rcl_arguments_fini(&mut it) })
}

fn parse(words: &[CString]) -> Result<rcl_arguments_t> {
    let words: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    // SAFETY: the strings outlive the call.
    unsafe {
        let (allocator, mut parsed) =
            (rcutils_get_default_allocator(), rcl_get_zero_initialized_arguments());
        check(rcl_parse_arguments(words.len() as i32, words.as_ptr(), allocator, &mut parsed))
            .map(|()| parsed)
    }
}

/// One for each bed.
pub fn namespaces(link: &Link) -> Vec<&str> {
    if link.namespace.is_empty() {
        vec![""]
    } else {
        link.namespace.iter().map(String::as_str).collect()
    }
}

/// A bed's topic. Where the namespace is relative too, the node's own comes before both.
pub fn within(namespace: &str, topic: &str) -> String {
    if namespace.is_empty() || topic.starts_with(['/', '~']) {
        return topic.into();
    }
    format!("{}/{topic}", namespace.trim_end_matches('/'))
}

/// `node` is the full name of the node that uses the topic.
pub fn resolve(topic: &str, node: &str) -> Result<String> {
    let (namespace, name) = node.rsplit_once('/').unwrap_or(("", node));
    let full = match topic.strip_prefix('~') {
        Some(private) => format!("{node}{private}"),
        None if topic.starts_with('/') => topic.into(),
        None => format!("{namespace}/{topic}"),
    };
    let namespace = if namespace.is_empty() { "/" } else { namespace };
    let [topic, name, namespace] = [&*full, name, namespace].map(CString::new);
    let (topic, name, namespace, mut rules) = (topic?, name?, namespace?, parse(&remapping()?)?);
    let mut fault = 0;
    // SAFETY: the string outlives the call, and the words for a fault are static.
    let words = unsafe {
        check(rcl_validate_topic_name(topic.as_ptr(), &mut fault, &mut 0))?;
        text(rcl_topic_name_validation_result_string(fault))
    };
    ensure!(fault == 0, "`{full}` is no name of a topic: {words}");
    // SAFETY: the strings outlive the calls, and what rcl allocates is freed by its allocator.
    unsafe {
        let allocator = rcutils_get_default_allocator();
        let mut remapped = ptr::null_mut();
        let (topic, name, namespace) = (topic.as_ptr(), name.as_ptr(), namespace.as_ptr());
        let code = rcl_remap_topic_name(
            ptr::null(),
            &rules,
            topic,
            name,
            namespace,
            allocator,
            &mut remapped,
        );
        rcl_arguments_fini(&mut rules);
        check(code).with_context(|| format!("cannot remap {full}"))?;
        let resolved = if remapped.is_null() { full } else { text(remapped) };
        allocator.deallocate.inspect(|free| free(remapped.cast(), allocator.state));
        Ok(resolved)
    }
}

//! Leaves the graph without hanging.
//!
//! Fast DDS 2.14 can deadlock when a process's last node is destroyed just as another process
//! leaves, which is how every session ends. So nodes are destroyed last, against a deadline.

use std::{sync::Mutex, thread, time::Duration};

use crate::exit::Exit;

const DEADLINE: Duration = Duration::from_secs(1);

static RETIRED: Mutex<Vec<r2r::Node>> = Mutex::new(Vec::new());

pub(super) fn retire(node: r2r::Node) {
    RETIRED.lock().expect("nothing panics under this lock").push(node);
}

/// Call this once all output is written.
pub fn leave(exit: Exit) {
    thread::spawn(move || {
        thread::sleep(DEADLINE);
        signal_hook::low_level::exit(exit as i32);
    });
    RETIRED.lock().expect("nothing panics under this lock").clear();
}

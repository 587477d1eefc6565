//! Sessions that are hung up on or killed, or whose output cannot be written.

use std::{fs, process::Command};

use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL};

use crate::fixture::{Desk, Running, free_port, wait_until};

/// The arguments, with whatever a shell allows, follow the path of adapta in `before`.
fn shell(desk: &Desk, before: &str, arguments: &str) -> Running {
    let line = format!("exec {before} {} {arguments}", env!("CARGO_BIN_EXE_adapta"));
    desk.start(Command::new("sh").args(["-c", &line]))
}

/// A session that waits for a master, and the `/proc` folder of a daemon that it has started.
fn with_a_daemon(desk: &Desk, before: &str) -> (Running, String) {
    desk.write("bsn", "setsid sh -c 'echo $$ > daemon; exec sleep 200' &");
    let master = format!("http://127.0.0.1:{}", free_port());
    let options = format!("run --target ros1 --master {master} --wait 3m --out out");
    let run = shell(desk, before, &format!("{options} --start 'sh bsn'"));
    let daemon = || fs::read_to_string(desk.path("daemon")).unwrap_or_default();
    wait_until("the daemon runs", || daemon().ends_with('\n'));
    (run, format!("/proc/{}", daemon().trim()))
}

#[test]
fn a_hangup_keeps_the_results_and_stops_the_bsn() {
    let desk = Desk::new();
    let (run, daemon) = with_a_daemon(&desk, "env --default-signal=HUP");
    run.signal(SIGHUP);
    run.wait().exits(3);
    assert!(desk.path("out/summary.json").exists() && !fs::exists(daemon).unwrap());
}

#[test]
fn a_tester_that_is_killed_leaves_no_bsn() {
    let desk = Desk::new();
    let (run, daemon) = with_a_daemon(&desk, "");
    run.signal(SIGKILL);
    wait_until("the daemon has ended", || !fs::exists(&daemon).unwrap());
}

#[test]
fn under_nohup_a_hangup_ends_nothing() {
    let desk = Desk::new();
    let (run, daemon) = with_a_daemon(&desk, "nohup");
    run.signal(SIGHUP);
    wait_until("it goes on waiting", || run.output().contains("waiting for a ROS master"));
    assert!(fs::exists(daemon).unwrap());
    run.signal(SIGINT);
    run.wait().exits(3);
}

#[test]
fn output_that_cannot_be_written_is_an_error_and_the_results_are_kept() {
    let (desk, run) = (Desk::new(), "run --target sim:fixed --suite quick --out");
    let full = shell(&desk, "", &format!("{run} a > /dev/full"));
    full.wait().exits(3).says("cannot write to standard output");
    assert!(desk.path("a/summary.json").exists());
    shell(&desk, "", "run --suite quick --out b > /dev/full 2>&1").wait().exits(1);
    shell(&desk, "", "run --scenario nonesuch 2> /dev/full").wait().exits(2);
}

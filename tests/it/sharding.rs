//! Studies that are split, killed, live, or on a cluster.

use std::{fs, process::Command};

use serde_json::Value;
use signal_hook::consts::{SIGKILL, SIGTERM};

use crate::{
    fixture::{Desk, free_port, program, source, wait_until},
    ros2::Lab,
};

const STUDY: &str = "experiment --runs 1 --duration 2m";

fn results(desk: &Desk, folder: &str) -> (Value, String) {
    let mut summary = desk.json(&format!("{folder}/summary.json"));
    summary["wall_seconds"].take();
    summary["command"].take();
    (summary, desk.read(&format!("{folder}/sessions.csv")))
}

fn journalled(desk: &Desk, folder: &str) -> usize {
    fs::read_to_string(desk.path(folder).join("sessions.jsonl"))
        .map_or(0, |it| it.matches('\n').count().saturating_sub(1))
}

#[test]
fn merged_shards_equal_the_whole_and_no_others_merge() {
    let desk = Desk::new();
    desk.adapta(&format!("{STUDY} --out whole")).exits(0);
    for (folder, options) in [
        ("a", "1/3"),
        ("b", "2/3"),
        ("c", "3/3"),
        ("zero", "0/3"),
        ("seed", "3/3 --seed 2"),
        ("half", "2/2"),
    ] {
        desk.adapta(&format!("{STUDY} --out {folder} --shard {options}")).exits(0);
    }
    desk.adapta("merge c a b --out merged").exits(0);
    assert_eq!(results(&desk, "merged"), results(&desk, "whole"));

    desk.adapta("merge a c").exits(2).says("the shard 2/3 is missing");
    desk.adapta("merge a b c zero").exits(2).says("c and zero are both the shard 3/3");
    desk.adapta("merge a b seed").exits(2).says("seed is a shard of another study");
    desk.adapta("merge a half").exits(2).says("another study");
    let journal = desk.read("c/sessions.jsonl");
    desk.write("c/sessions.jsonl", &journal[..journal.len() - 9]);
    desk.adapta("merge a b c").exits(2).says("c is not finished");
    desk.adapta(&format!("{STUDY} --shard 4/3")).exits(2);
}

#[test]
fn a_killed_study_is_not_complete_and_resumes_where_it_was() {
    let (desk, study) = (Desk::new(), "experiment --runs 1 --duration 30m --jobs 1");
    desk.adapta(&format!("{study} --out whole")).exits(0);
    let resume = format!("{study} --resume --out out");
    let running = desk.start(Command::new(env!("CARGO_BIN_EXE_adapta")).args(resume.split(' ')));
    wait_until("some sessions are finished", || journalled(&desk, "out") >= 3);
    running.signal(SIGKILL);
    running.wait();
    assert!(!desk.path("out/summary.json").exists());

    let before = desk.read("out/sessions.jsonl");
    desk.adapta(&format!("{study} --out out")).exits(2).says("already holds files");
    desk.adapta(&format!("{resume} --seed 2")).exits(2).says("another job");
    desk.adapta(&resume).exits(0);
    assert!(desk.read("out/sessions.jsonl").starts_with(&before[..before.rfind('\n').unwrap()]));
    assert_eq!(journalled(&desk, "out"), journalled(&desk, "whole"));
    assert_eq!(results(&desk, "out"), results(&desk, "whole"));
}

#[test]
fn a_live_study_gives_each_session_a_bsn_of_its_own_and_the_simulated_results() {
    let Some(lab) = Lab::new() else { return };
    let (desk, study) =
        (&lab.desk, "experiment --runs 1 --duration 40 --attach patient --shard 1/16");
    desk.write("fast.yaml", "link: {use_sim_time: true}");
    let node = lab.programs.join("bsn");
    desk.write(
        "bsn",
        format!(
            "echo $ROS_DOMAIN_ID >> domains; exec {} --config $ADAPTA_CONFIG --target sim:paper",
            node.display()
        ),
    );
    let mut live = Command::new(lab.programs.join("adapta"));
    live.args(study.split(' ')).args([
        "--target",
        "ros2",
        "--config",
        "fast.yaml",
        "--jobs",
        "2",
        "--start",
        "sh bsn",
        "--out",
        "live",
    ]);
    lab.start(&mut live).wait().exits(0);
    desk.adapta(&format!("{study} --out embedded")).exits(0);
    assert_eq!(
        desk.read("live/sessions.csv").replace("ros2", "sim:paper"),
        desk.read("embedded/sessions.csv")
    );
    let domains = desk.read("domains");
    assert_ne!(domains.lines().next(), domains.lines().nth(1));
}

#[test]
fn a_study_that_is_killed_stops_its_bsns() {
    let desk = Desk::new();
    let mut study = Command::new(env!("CARGO_BIN_EXE_adapta"));
    study.args([
        "experiment",
        "--target",
        "ros1",
        "--jobs",
        "2",
        "--start",
        "echo $$ $ROS_MASTER_URI >> started; exec sleep 600",
    ]);
    let running = desk.start(&mut study);
    let started = || fs::read_to_string(desk.path("started")).unwrap_or_default();
    wait_until("two BSNs have started", || started().matches('\n').count() == 2);
    running.signal(SIGKILL);
    let started = started();
    let (ids, masters): (Vec<_>, Vec<_>) =
        started.lines().filter_map(|it| it.split_once(' ')).unzip();
    assert_ne!(masters[0], masters[1]);
    wait_until("they have ended", || {
        ids.iter().all(|id| fs::metadata(format!("/proc/{id}")).is_err())
    });
}

#[test]
fn a_study_goes_on_when_its_program_is_replaced() {
    let desk = Desk::new();
    let study = "experiment --target ros1 --runs 1 --jobs 1 --shard 1/32 --start";
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"cp "$0" adapta && exec ./adapta "$@""#, env!("CARGO_BIN_EXE_adapta")]);
    shell.args(study.split(' ')).arg("rm -f adapta; echo >> started; false");
    desk.start(&mut shell).wait().exits(3);
    assert!(desk.read("started").len() > 1);
}

#[test]
fn the_control_of_a_live_study_is_attached_as_its_bsn_is() {
    let (desk, study) = (Desk::new(), "experiment --runs 1 --duration 5m --shard 1/32");
    desk.adapta(&format!("{study} --attach sensors --out simulated")).exits(0);
    desk.adapta(&format!("{study} --target ros1 --start false --out live")).exits(3);
    let (live, simulated) =
        (desk.read("live/sessions.jsonl"), desk.read("simulated/sessions.jsonl"));
    assert_eq!(journalled(&desk, "live"), 1);
    assert!(simulated.contains(live.lines().last().unwrap()));
}

#[test]
fn a_job_array_on_slurm_gives_the_whole_study() {
    let (Some(slurm), desk) = (program("ADAPTA_SLURM"), Desk::new()) else { return };
    let (folder, host) = (
        desk.path("").display().to_string(),
        fs::read_to_string("/proc/sys/kernel/hostname").unwrap(),
    );
    let (host, [controller, node]) =
        (host.trim().split('.').next().unwrap(), [free_port(), free_port()]);
    desk.write("slurm.conf", format!(
        "ClusterName=test\nSlurmctldHost={host}(127.0.0.1)\nSlurmctldPort={controller}\nSlurmdPort={node}\n\
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\nAuthType=auth/none\nCredType=cred/none\nSlurmUser=root\n\
        StateSaveLocation={folder}\nSlurmdSpoolDir={folder}/spool\nSlurmctldPidFile={folder}/c.pid\nSlurmdPidFile={folder}/d.pid\n\
        ProctrackType=proctrack/pgid\nSelectType=select/cons_tres\nSlurmdParameters=config_overrides\nSchedulerParameters=batch_sched_delay=0,sched_interval=1\n\
        NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2\nPartitionName=all Nodes=ALL Default=YES\n"
    ));
    let adapta = std::path::Path::new(env!("CARGO_BIN_EXE_adapta")).parent().unwrap();
    let start = |program: std::path::PathBuf, arguments: &str| {
        let mut command = Command::new(program);
        command
            .env("SLURM_CONF", desk.path("slurm.conf"))
            .env("PATH", format!("{}:/usr/bin:/bin", adapta.display()));
        desk.start(command.args(arguments.split(' ')))
    };
    let daemons = [start(slurm.join("slurmctld"), "-D"), start(slurm.join("slurmd"), "-D -N node")];
    start(source("examples/slurm-study"), "3 out --runs 1 --duration 2m").wait().exits(0);
    let logs = || daemons.iter().map(|it| it.output()).collect::<String>();
    wait_until("the shards are merged", || {
        assert!(!logs().contains("fatal"), "{}", logs());
        desk.path("out/study/summary.json").exists()
    });
    desk.adapta(&format!("{STUDY} --out whole")).exits(0);
    assert_eq!(results(&desk, "out/study"), results(&desk, "whole"));
    for daemon in daemons {
        daemon.signal(SIGTERM);
        daemon.wait();
    }
}

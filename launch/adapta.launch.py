"""The whole graph: the tester's three nodes and, unless the BSN speaks ROS 2, a `bsn` node."""

import os
from contextlib import ExitStack

import domain_coordinator
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    LogInfo,
    OpaqueFunction,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.events.process import ProcessExited
from launch_ros.actions import Node

# An argument that is left empty has the default of `adapta run`.
ARGUMENTS = {
    "target": "sim:paper, sim:upstream, sim:fixed, ros2, ros2:bsn2 or ros1",
    "scenario": "s1, s2, s3, full, or a YAML file",
    "baseline": "true turns adaptation off",
    "profile": "the patient's profile, or several with commas between",
    "model": "a model from `adapta learn`",
    "patient": "paper, measured, joint or replay",
    "records": "the stays to replay",
    "suite": "quick, or a CSV file to play in place of a patient",
    "attach": "sensors, patient or listen",
    "min_pass_rate": "the percentage of cases that must pass",
    "duration": "such as 90, 10m or 2h",
    "seed": "decides the patient and a simulated BSN",
    "config": "a YAML file of settings",
    "out": "a new or empty folder for the results",
    "accept": "a file of known findings that do not fail the session",
    "oracle": "a file from `adapta oracle train`",
    "no_checks": "true judges only the cases",
    "no_cases": "true writes no cases.csv",
    "use_sim_time": "true runs as fast as the nodes keep up",
    "master": "the URI of the ROS 1 master",
    "allow_remote": "true lets made-up vitals reach other machines",
    "wait": "how long to wait for the BSN to appear",
}
ORACLE_EXITS = {1: "the BSN failed", 2: "bad usage or input", 3: "could not test"}

# Holds the session's ROS domain until the launch ends.
reservations = ExitStack()


def end_with_oracle(event: ProcessExited, _: LaunchContext) -> list[Action]:
    """End the launch. Only an exception makes `ros2 launch` exit with a failure."""
    if event.returncode != 0:
        raise RuntimeError(ORACLE_EXITS.get(event.returncode, "the oracle node died"))
    return [Shutdown(reason="the BSN passed")]


def start(context: LaunchContext) -> list[Action]:
    """Start the nodes, each with every argument that was given."""
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    parameters = [
        word for name, value in given.items() if value for word in ("-p", f"{name}:={value}")
    ]
    nodes = ["patient", "monitor", "oracle"]
    actions: list[Action] = []
    if not given["target"].startswith("ros2"):
        nodes.append("bsn")
        if "ROS_DOMAIN_ID" not in os.environ:
            domain = str(reservations.enter_context(domain_coordinator.domain_id()))
            actions.append(SetEnvironmentVariable("ROS_DOMAIN_ID", domain))
            actions.append(LogInfo(msg=f"this session is in ROS_DOMAIN_ID={domain}"))
    for node in nodes:
        on_exit = end_with_oracle if node == "oracle" else None
        actions.append(
            Node(
                package="adapta",
                executable=node,
                ros_arguments=parameters,
                output="screen",
                on_exit=on_exit,
            )
        )
    return actions


def generate_launch_description() -> LaunchDescription:
    """Declare the arguments, then start the nodes."""
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])

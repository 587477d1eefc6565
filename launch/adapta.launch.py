"""The whole graph: the tester's three nodes and, unless the BSN speaks ROS 2, a `bsn` node."""

import difflib
import inspect
import os
from contextlib import ExitStack
from typing import TypeVar

import domain_coordinator
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    LogInfo,
    OpaqueFunction,
    RegisterEventHandler,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.event_handlers import OnExecutionComplete
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

# An argument that is left empty has the default of `adapta run`.
ARGUMENTS = {
    "spec": "what the BSN has to do: sa-bsn, news2, limit-alarm, risk-index, or a YAML file",
    "namespace": "where relative topics lie; several, with commas between, are several beds",
    "target": "sim:spec, sim:paper, sim:upstream, sim:fixed, ros2, ros2:bsn2 or ros1",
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
    "against": "the results of an earlier session, whose answers must be repeated",
    "oracle": "a file from `adapta oracle train`",
    "no_checks": "true judges only the cases",
    "record": "changes nothing, since the nodes always write recording.mcap",
    "no_cases": "true writes no cases.csv",
    "no_shrink": "changes nothing, since the nodes shrink no finding",
    "use_sim_time": "true runs as fast as the nodes keep up",
    "step": "the most that /clock moves at once, for a hub that is not simulated",
    "master": "the URI of the ROS 1 master",
    "allow_remote": "true lets made-up vitals reach other machines",
    "wait": "how long to wait for the BSN to appear",
}
# The arguments that `ros2 launch` itself reads.
STANDARD = {
    "launch-prefix",
    "launch-prefix-filter",
    "emulate_tty",
    "sigterm_timeout",
    "sigkill_timeout",
}
ORACLE_EXITS = {1: "the BSN failed", 2: "bad usage or input", 3: "could not test"}

# Holds the session's ROS domain until the launch ends.
reservations = ExitStack()

Entity = TypeVar("Entity")


def enclosing(kind: type[Entity]) -> list[Entity]:
    """Find the entities of a kind that launch is in the middle of visiting, the innermost first.

    Launch keeps the arguments of all files in one table, and records nowhere whose each one is.
    """
    visited = (frame.frame.f_locals.get("entity") for frame in inspect.stack(0))
    return [entity for entity in visited if isinstance(entity, kind)]


def given_names(context: LaunchContext) -> set[str]:
    """Name the arguments that are meant for this file, and refuse those that it does not know."""
    includes = enclosing(IncludeLaunchDescription)
    if not includes:
        return set(ARGUMENTS)
    passed = {
        perform_substitutions(context, normalize_to_list_of_substitutions(name))
        for name, _ in includes[0].launch_arguments
    } - STANDARD
    for name in sorted(passed - ARGUMENTS.keys()):
        if name == "start":
            raise RuntimeError(
                "`start` is no launch argument; include tester.launch.py in a launch file that "
                "starts your BSN, or use `adapta run --start`"
            )
        near = difflib.get_close_matches(name, ARGUMENTS, n=1)
        hint = f"did you mean `{near[0]}`?" if near else "--show-args lists them"
        raise RuntimeError(f"unknown argument `{name}`; {hint}")
    # The command line reaches this file through its parents, but for what they declare themselves.
    theirs = {
        entity.name
        for parent in enclosing(LaunchDescription)
        for entity in parent.entities
        if isinstance(entity, DeclareLaunchArgument)
    }
    typed = {word.partition(":=")[0] for word in context.argv}
    return passed | (typed & ARGUMENTS.keys()) - theirs


def on_end(name: str, node: Node) -> Action:
    """End the launch with the oracle. Only an exception makes `ros2 launch` exit with a failure."""

    def judge(context: LaunchContext) -> list[Action]:
        if node.return_code is None:
            raise RuntimeError(f"the {name} node could not be started")
        if name != "oracle":
            return []
        if node.return_code != 0:
            raise RuntimeError(ORACLE_EXITS.get(node.return_code, "the oracle node died"))
        return [] if context.is_shutdown else [Shutdown(reason="the BSN passed")]

    ended = OnExecutionComplete(target_action=node, on_completion=[OpaqueFunction(function=judge)])
    return RegisterEventHandler(ended)


def start(context: LaunchContext, defaults: dict[str, str]) -> list[Action]:
    """Start the nodes, each with every argument that was given."""
    settings = context.launch_configurations
    given = defaults | {name: settings[name] for name in given_names(context) if settings[name]}
    # A parent's SetParameter is for every node, and adapta's refuse a name that they do not know.
    settings["global_params"] = [
        shared
        for shared in settings.get("global_params", [])
        if not isinstance(shared, tuple) or shared[0] in ARGUMENTS
    ]
    names = ["patient", "monitor", "oracle"]
    actions: list[Action] = []
    if not given.get("target", "").lower().startswith("ros2"):
        names.append("bsn")
        if "ROS_DOMAIN_ID" not in os.environ:
            domain = str(reservations.enter_context(domain_coordinator.domain_id()))
            actions.append(SetEnvironmentVariable("ROS_DOMAIN_ID", domain))
            actions.append(LogInfo(msg=f"this session is in ROS_DOMAIN_ID={domain}"))
    texts = {name: ParameterValue(value, value_type=str) for name, value in given.items()}
    for name in names:
        parameters = [texts] if texts else None
        node = Node(package="adapta", executable=name, parameters=parameters, output="screen")
        actions += [on_end(name, node), node]
    return actions


def describe(defaults: dict[str, str]) -> LaunchDescription:
    """Declare the arguments and start the nodes, in a scope that no parent file sees."""
    arguments = [
        DeclareLaunchArgument(name, default_value=defaults.get(name, ""), description=description)
        for name, description in ARGUMENTS.items()
    ]
    nodes = OpaqueFunction(function=start, args=[defaults])
    return LaunchDescription([GroupAction([*arguments, nodes])])


def generate_launch_description() -> LaunchDescription:
    """Describe the graph with the defaults of `adapta run`."""
    return describe({})

"""The tester alone, beside a BSN that is started some other way."""

from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    """Describe the whole graph with a live target as its default.

    The other file is imported, since `--show-args` cannot list the arguments of an included one
    whose path is known only at run time.
    """
    graph = ModuleType("graph")
    SourceFileLoader("graph", str(Path(__file__).with_name("adapta.launch.py"))).exec_module(graph)
    return graph.describe({"target": "ros2"})

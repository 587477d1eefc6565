"""Runs an example hub as another team might: restyle.py HUB STYLE[,STYLE] [--ros-args ...]."""

import importlib
import itertools
import os
import socket
import stat
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import rclpy
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock
from rclpy.executors import MultiThreadedExecutor, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[2] / "examples/hubs"))
STYLES = sys.argv[2].split(",")
LOCK = threading.Lock()


def styled(callback):
    def call(*arguments):
        with LOCK:
            if "naps" in STYLES:
                time.sleep(0.002)
            callback(*arguments)

    return call


def unplugged(publish, message):
    """Publishes while every socket leads nowhere, so that the datagram is lost."""
    sockets = {}
    for number in map(int, os.listdir("/proc/self/fd")):
        with suppress(OSError):
            if stat.S_ISSOCK(os.fstat(number).st_mode):
                sockets[number] = None
    sockets = {number: os.dup(number) for number in sockets}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as nowhere:
        for number in sockets:
            os.dup2(nowhere.fileno(), number)
        publish(message)
    for number, saved in sockets.items():
        os.dup2(saved, number)
        os.close(saved)


class Styled(Node):
    def __init__(self, name, **options):
        described = Parameter("start_type_description_service", value="no-services" not in STYLES)
        with_parameters = not {"no-parameters", "no-services"} & {*STYLES}
        super().__init__(
            name,
            start_parameter_services=with_parameters,
            parameter_overrides=[described],
            **options,
        )
        self.group = ReentrantCallbackGroup() if "threads" in STYLES else None

    def create_subscription(self, kind, topic, callback, qos):
        if topic == "/clock":
            return super().create_subscription(kind, topic, callback, qos)
        call = styled(callback)
        return super().create_subscription(
            kind, topic, lambda message: call(message), qos, callback_group=self.group
        )

    def create_publisher(self, kind, topic, qos):
        if "lossy" in STYLES and topic != "/parameter_events":
            qos = qos_profile_sensor_data
        publisher = super().create_publisher(kind, topic, qos)
        if topic == "news2/score" and "LOST" in os.environ:
            publish, sent = publisher.publish, itertools.count(1)
            lost = range(*map(int, os.environ["LOST"].split("..")))
            publisher.publish = lambda it: (
                unplugged(publish, it) if next(sent) in lost else publish(it)
            )
        return publisher

    def create_timer(self, period, callback):
        clock = Clock() if "wall-timer" in STYLES else None
        return super().create_timer(period, styled(callback), self.group, clock)


rclpy.init()
Hub = importlib.import_module(sys.argv[1]).Hub
if "beds" in STYLES:
    executor, beds = SingleThreadedExecutor(), []
    for namespace in ["/bed1", "/bed2"]:
        rclpy.create_node = partial(Styled, namespace=namespace)
        beds.append(Hub())
        executor.add_node(beds[-1].node)
    if "shared" in STYLES:
        beds[1].points = beds[0].points
    executor.spin()
rclpy.create_node = Styled
hub = Hub()
if "late" in STYLES:
    time.sleep(3)
if "threads" in STYLES:
    rclpy.spin(hub.node, MultiThreadedExecutor(4))
elif "background" in STYLES:
    threading.Thread(target=rclpy.spin, args=[hub.node], daemon=True).start()
    while True:
        time.sleep(0.5)
elif "polls" in STYLES or "busy" in STYLES:
    while True:
        rclpy.spin_once(hub.node, timeout_sec=0)
        if "polls" in STYLES:
            time.sleep(0.0005)
else:
    rclpy.spin(hub.node)

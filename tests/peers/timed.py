"""Runs an example hub with another sense of time: timed.py HUB HABIT[,HABIT] [--ros-args ...]."""

import importlib
import sys
from pathlib import Path

import rclpy
from rclpy.clock import Clock
from rclpy.node import Node
from std_msgs.msg import UInt8

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[2] / "examples/hubs"))
example = importlib.import_module(sys.argv[1])
HABITS = sys.argv[2].split(",")
RATE = 0.5 if "half-rate" in HABITS else 2 if "double-rate" in HABITS else 1
UNIT = getattr(example, "SECOND", 1)
if "early" in HABITS:
    example.RISE = 9.5 * UNIT
if "late" in HABITS:
    example.RISE = 12.3 * UNIT


class Ticking(Node):
    """With the habit `counts`, it knows the time only by the ticks of a timer at 50 Hz."""

    ticks = 0

    def create_timer(self, period, callback):
        if "wall-timer" in HABITS:
            return super().create_timer(1.0, callback, clock=Clock())
        if "counts" not in HABITS:
            period = 1.95 if "slow-pace" in HABITS else min(period, 0.1 if UNIT > 1 else 1) / RATE
            return super().create_timer(period, callback)

        def tick():
            self.ticks += 1
            if self.ticks % round(period * 50) == 0:
                callback()

        return super().create_timer(0.02, tick)


class Hub(example.Hub):
    def now(self):
        return self.node.ticks / 50 * UNIT if "counts" in HABITS else super().now() * RATE

    def blip(self):
        """Once, between two readings, it gives a wrong score and takes it back."""
        tenths = round(self.now() * 10)
        if tenths == 114:
            self.score.publish(UInt8(data=15))
        if tenths == 116:
            self.answer()


rclpy.init()
rclpy.create_node = Ticking
hub = Hub()
if "blips" in HABITS:
    Node.create_timer(hub.node, 0.1, hub.blip)
rclpy.spin(hub.node)

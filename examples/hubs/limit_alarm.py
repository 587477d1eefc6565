"""A hub whose alarm rises and falls after delays, and is sent only when it changes.

It meets the spec `limit-alarm`, unless the variable BUG names one of BUGS.
"""

import math
import os
import sys
from contextlib import suppress
from functools import partial

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from std_msgs.msg import Bool, Float32

BUGS = {
    "pulse-edge": "a pulse of 130 is out of range",
    "no-low-pulse": "a pulse under 40 is in range",
    "spo2-edge": "an SpO2 of 89 is in range",
    "early": "the alarm rises after 8 s",
    "late": "the alarm rises after 13 s",
    "shared-timer": "both vitals run one timer",
    "falls-early": "the alarm falls after 3 s",
    "never-falls": "the alarm never falls",
    "nan-is-well": "a NaN counts as in range",
    "repeats": "the alarm is sent again and again",
}
BUG = os.environ.get("BUG", "")

LIMITS = {
    "pulse": (0 if BUG == "no-low-pulse" else 40, 129.5 if BUG == "pulse-edge" else 130),
    "spo2": (89 if BUG == "spo2-edge" else 90, math.inf),
}
SECOND = 10**9
RISE = {"early": 8, "late": 13}.get(BUG, 10) * SECOND
FALL = {"falls-early": 3, "never-falls": math.inf}.get(BUG, 5) * SECOND


class Hub:
    """Notes since when each vital is out of range, and looks at the clock four times a second."""

    def __init__(self) -> None:
        self.node = rclpy.create_node("limit_alarm")
        self.bad_since: dict[str, int] = {}
        self.well_since = 0
        self.raised = False
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.alarm = self.node.create_publisher(Bool, "alarms/physiological", latched)
        self.alarm.publish(Bool(data=False))
        for vital in LIMITS:
            take = partial(self.take, vital)
            self.node.create_subscription(Float32, f"vitals/{vital}", take, qos_profile_sensor_data)
        self.node.create_timer(0.25, self.decide)

    def now(self) -> int:
        return int(self.node.get_clock().now().nanoseconds)

    def take(self, vital: str, reading: Float32) -> None:
        if math.isnan(reading.data) and BUG != "nan-is-well":
            return
        low, high = LIMITS[vital]
        if reading.data < low or reading.data > high:
            others = self.bad_since.values() if BUG == "shared-timer" else []
            self.bad_since.setdefault(vital, min(others, default=self.now()))
        elif self.bad_since.pop(vital, None) is not None:
            self.well_since = self.now()

    def decide(self) -> None:
        now, before = self.now(), self.raised
        if any(now - since >= RISE for since in self.bad_since.values()):
            self.raised = True
        elif not self.bad_since and now - self.well_since >= FALL:
            self.raised = False
        if self.raised != before or BUG == "repeats":
            self.alarm.publish(Bool(data=self.raised))


if __name__ == "__main__":
    if BUG and BUG not in BUGS:
        sys.exit(f"BUG is one of {', '.join(BUGS)}")
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Hub().node)

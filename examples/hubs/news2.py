"""A hub that gives the National Early Warning Score 2 once a second.

It meets the spec `news2`, unless the variable BUG names one of BUGS.
"""

import math
import os
import sys
from contextlib import suppress
from functools import partial

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from std_msgs.msg import Bool, Float32, String, UInt8

BUGS = {
    "pulse-edge": "a pulse of 90 gets a point",
    "fever-edge": "39.1 °C gets one point, not two",
    "no-high-systolic": "a systolic pressure from 220 gets no points",
    "truncates": "values are cut off, not rounded",
    "band-edge": "the band is medium only from 6",
    "no-single-three": "one vital with 3 points does not raise the band",
    "keeps-silent": "a silent sensor stays in the score",
    "slow-timeout": "a sensor counts as silent only after 15 s",
    "nan-is-alive": "a NaN keeps a sensor from counting as silent",
    "scores-nothing": "with no sensor left, the score is 0",
    "stalls": "it stops answering after two minutes",
    "crashes": "a NaN ends the process",
}
BUG = os.environ.get("BUG", "")

# For each vital, the upper ends of its bands with their points.
CHART: dict[str, dict[float, int]] = {
    "resp_rate": {8: 3, 11: 1, 20: 0, 24: 2, math.inf: 3},
    "spo2": {91: 3, 93: 2, 95: 1, math.inf: 0},
    "nibp_systolic": {90: 3, 100: 2, 110: 1, 219: 0, math.inf: 3 * (BUG != "no-high-systolic")},
    "pulse": {40: 3, 50: 1, 90 - (BUG == "pulse-edge"): 0, 110: 1, 130: 2, math.inf: 3},
    "temperature": {35: 3, 36: 1, 38: 0, 39.1 if BUG == "fever-edge" else 39: 1, math.inf: 2},
}
TIMEOUT = 15 if BUG == "slow-timeout" else 10


def points_of(vital: str, value: float) -> int:
    """Look a value up in the chart, at the chart's precision."""
    steps = 10 if vital == "temperature" else 1
    charted = (int if BUG == "truncates" else round)(value * steps) / steps
    return next(points for end, points in CHART[vital].items() if charted <= end)


def band_of(points: list[int]) -> str:
    """Name the clinical risk."""
    if sum(points) >= 7:
        return "high"
    if sum(points) >= 5 + (BUG == "band-edge"):
        return "medium"
    return "low-medium" if 3 in points and BUG != "no-single-three" else "low"


class Hub:
    """Keeps each sensor's latest points, and answers on a timer."""

    def __init__(self) -> None:
        self.node = rclpy.create_node("news2")
        self.points: dict[str, int] = {}
        self.heard: dict[str, float] = {}
        self.answers = 0
        self.score = self.node.create_publisher(UInt8, "news2/score", 10)
        self.band = self.node.create_publisher(String, "news2/band", 10)
        self.technical = self.node.create_publisher(Bool, "alarms/technical", 10)
        for vital in CHART:
            take = partial(self.take, vital)
            self.node.create_subscription(Float32, f"vitals/{vital}", take, qos_profile_sensor_data)
        self.node.create_timer(1.0, self.answer)

    def now(self) -> float:
        return float(self.node.get_clock().now().nanoseconds / 1e9)

    def take(self, vital: str, reading: Float32) -> None:
        if math.isfinite(reading.data) or BUG == "crashes":
            self.points[vital] = points_of(vital, reading.data)
        elif BUG != "nan-is-alive" or vital not in self.points:
            return
        self.heard[vital] = self.now()

    def answer(self) -> None:
        self.answers += 1
        if BUG == "stalls" and self.answers > 120:
            return
        alive = [vital for vital, heard in self.heard.items() if self.now() - heard < TIMEOUT]
        self.technical.publish(Bool(data=len(alive) < len(CHART)))
        if alive or BUG == "scores-nothing":
            counted = list(self.points) if BUG == "keeps-silent" else alive
            points = [self.points[vital] for vital in counted]
            self.score.publish(UInt8(data=sum(points)))
            self.band.publish(String(data=band_of(points)))


if __name__ == "__main__":
    if BUG and BUG not in BUGS:
        sys.exit(f"BUG is one of {', '.join(BUGS)}")
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Hub().node)

"""A hub that answers each message of five vitals with one risk.

It meets the spec `risk-index`, unless the variable BUG names one of BUGS.
"""

import math
import os
import sys
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from std_msgs.msg import Float32, Float32MultiArray

BUGS = {
    "systolic-limit": "the systolic pressure is normal up to 181",
    "unbounded": "a deviation goes on rising beyond the critical limit",
    "weights": "the largest deviation weighs 0.75",
    "mean-of-five": "an absent vital counts in the mean",
    "remembers": "an absent vital keeps its last value",
    "answers-nothing": "a message with no vital gets an answer",
    "skips-repeats": "a risk that has not changed is not sent",
}
BUG = os.environ.get("BUG", "")

# In the message's order: critical below, normal from, normal up to, and critical above.
LIMITS: list[tuple[float, float, float, float]] = [
    (40, 51, 90, 131),
    (88, 96, 100, 101),
    (8, 12, 20, 25),
    (90, 111, 180 + (BUG == "systolic-limit"), 220),
    (35, 36.1, 38, 40),
]
WEIGHT = 0.75 if BUG == "weights" else 0.7


def deviation(value: float, lowest: float, low: float, high: float, highest: float) -> float:
    """Give 0 in the normal range, and 1 from the critical limit."""
    share = max(0, (low - value) / (low - lowest), (value - high) / (highest - high))
    return share if BUG == "unbounded" else min(share, 1)


class Hub:
    """Has no timer, and needs no memory."""

    def __init__(self) -> None:
        self.node = rclpy.create_node("risk_index")
        self.deviations: dict[int, float] = {}
        self.sent = math.nan
        self.risk = self.node.create_publisher(Float32, "risk", 10)
        self.node.create_subscription(Float32MultiArray, "vitals/all", self.answer, 10)

    def answer(self, vitals: Float32MultiArray) -> None:
        if BUG != "remembers":
            self.deviations.clear()
        for at, (value, limits) in enumerate(zip(vitals.data, LIMITS, strict=False)):
            if not math.isnan(value):
                self.deviations[at] = deviation(value, *limits)
        if not self.deviations and BUG != "answers-nothing":
            return
        present = list(self.deviations.values()) or [0.0]
        mean = sum(present) / (5 if BUG == "mean-of-five" else len(present))
        risk = WEIGHT * max(present) + (1 - WEIGHT) * mean
        if risk != self.sent or BUG != "skips-repeats":
            self.risk.publish(Float32(data=risk))
        self.sent = risk


if __name__ == "__main__":
    if BUG and BUG not in BUGS:
        sys.exit(f"BUG is one of {', '.join(BUGS)}")
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Hub().node)

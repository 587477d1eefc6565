"""A hub with three sensors and its own types. With the argument `deaf` it ignores breathing."""

import sys

import rclpy
from ward_interfaces.msg import Alarm, Measurement

NORMAL = {"pulse": (50, 110), "breathing": (10, 24), "skin": (35, 38)}

rclpy.init()
node = rclpy.create_node("ward")
alarms = node.create_publisher(Alarm, "/ward/alarm", 10)
abnormal = {}


def take(measurement):
    low, high = NORMAL[measurement.kind]
    if "deaf" not in sys.argv or measurement.kind != "breathing":
        abnormal[measurement.kind] = not low <= measurement.sample.value <= high


for kind in NORMAL:
    node.create_subscription(Measurement, f"/ward/{kind}", take, 10)
node.create_timer(0.05, lambda: alarms.publish(Alarm(score=75.0 * any(abnormal.values()))))
rclpy.spin(node)

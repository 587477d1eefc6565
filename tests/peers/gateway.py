"""A hub with its own types. All vitals share a topic, and the temperature comes in Fahrenheit."""

import rclpy
from ward_interfaces.msg import Alarm, Measurement

rclpy.init()
node = rclpy.create_node("gateway")
alarms = node.create_publisher(Alarm, "alarm", 10)
latest = {"pulse": 0.0, "skin": 0.0}


def take(measurement):
    if measurement.sample.value == measurement.sample.value:
        latest[measurement.kind] = measurement.sample.value
    alarms.publish(Alarm(score=0.5 * (latest["pulse"] > 120) + 0.25 * (latest["skin"] > 101.4)))


node.create_subscription(Measurement, "measurements", take, 10)
rclpy.spin(node)

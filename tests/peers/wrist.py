"""A hub on sensor_msgs. It says, whenever that changes, whether there is a fever or a jolt."""

import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Imu, Temperature
from std_msgs.msg import Bool

rclpy.init()
node = rclpy.create_node("wrist")
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
alarm = node.create_publisher(Bool, "alarm", latched)
alarm.publish(Bool(data=False))
causes = {"fever": False, "jolt": False}


def note(cause, holds):
    before = any(causes.values())
    causes[cause] = holds
    if any(causes.values()) != before:
        alarm.publish(Bool(data=not before))


node.create_subscription(Temperature, "skin", lambda it: note("fever", it.temperature > 39), 10)
node.create_subscription(Imu, "imu", lambda it: note("jolt", it.linear_acceleration.x > 60), 10)
rclpy.spin(node)

"""A hub in rclpy that speaks adapta's SA-BSN messages, and misbehaves as its argument says."""

import sys

import rclpy
from adapta.msg import SensorData, TargetSystemData
from rclpy.qos import qos_profile_sensor_data

FAULT = sys.argv[1]
SENSORS = {
    "oximeter": "oxi",
    "ecg": "ecg",
    "thermometer": "trm",
    "abps": "abps",
    "abpd": "abpd",
    "glucosemeter": "glc",
}

rclpy.init()
node = rclpy.create_node("hub")
qos = qos_profile_sensor_data if FAULT == "best-effort" else 5000
kind = SensorData if FAULT == "wrong-type" else TargetSystemData
publisher = node.create_publisher(kind, "/TargetSystemData", qos)
outcome = TargetSystemData()
readings = 0


def take(reading):
    global readings
    readings += 1
    setattr(outcome, f"{SENSORS[reading.type]}_risk", reading.risk)


def tick():
    if FAULT == "wrong-type" or (FAULT == "stall" and readings > 12):
        return
    outcome.seq += 2 if FAULT == "lossy" else 1
    worst = max(getattr(outcome, f"{prefix}_risk") for prefix in SENSORS.values())
    outcome.patient_status = float("nan") if FAULT == "nan" else worst
    publisher.publish(outcome)


for sensor in SENSORS:
    node.create_subscription(SensorData, f"/{sensor}_data", take, 10)
node.create_timer(0.001 if FAULT == "flood" else 0.1, tick)
rclpy.spin(node)

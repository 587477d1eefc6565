"""A hub with three sensors and its own types.

With the argument `deaf` it ignores breathing, with `scaled` it takes tenths and gives a fraction,
and with `lag=SECONDS` it takes each reading that much later. With `whole` it has sensors of its
own, which ask the patient, and with `biased` they add a tenth.
"""

import sys

import rclpy
from adapta.srv import PatientData
from ward_interfaces.msg import Alarm, Measurement, Sample

NORMAL = {"pulse": (50, 110), "breathing": (10, 24), "skin": (35, 38)}

rclpy.init()
node = rclpy.create_node("ward")
alarms = node.create_publisher(Alarm, "/ward/alarm", 10)
abnormal, coming = {}, []
LAG = sum(float(word[4:]) for word in sys.argv if word.startswith("lag="))
UNIT, ALARM = (10, 0.75) if "scaled" in sys.argv else (1, 75.0)


def now():
    return node.get_clock().now().nanoseconds / 1e9


def take(measurement):
    low, high = NORMAL[measurement.kind]
    if "deaf" not in sys.argv or measurement.kind != "breathing":
        value = measurement.sample.value / UNIT
        coming.append((now() + LAG, measurement.kind, not low <= value <= high))


def answer():
    while coming and coming[0][0] <= now():
        _, kind, abnormal[kind] = coming.pop(0)
    alarms.publish(Alarm(score=ALARM * any(abnormal.values())))


def add_sensor(kind):
    patient = node.create_client(PatientData, "/getPatientData")
    patient.wait_for_service()
    sensor = node.create_publisher(Measurement, f"/ward/{kind}", 10)

    def send(call):
        value = call.result().data * (1.1 if "biased" in sys.argv else 1)
        sensor.publish(Measurement(kind=kind, sample=Sample(value=value, charge=100)))

    request = PatientData.Request(vital_sign=kind)
    node.create_timer(0.5, lambda: patient.call_async(request).add_done_callback(send))


for kind in NORMAL:
    if "whole" in sys.argv:
        add_sensor(kind)
    node.create_subscription(Measurement, f"/ward/{kind}", take, 10)
node.create_timer(0.05, answer)
rclpy.spin(node)

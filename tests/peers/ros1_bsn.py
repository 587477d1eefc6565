"""A BSN in rospy with the SA-BSN's interface. Its arguments name the parts to run, and faults."""

import functools
import hashlib
import sys
import time

import genpy.dynamic
import rospy

SENSORS = {
    "thermometer": ("trm", "temperature"),
    "ecg": ("ecg", "heart_rate"),
    "oximeter": ("oxi", "oxigenation"),
    "abps": ("abps", "abps"),
    "abpd": ("abpd", "abpd"),
    "glucosemeter": ("glc", "glucose"),
}
HEADER = "\n" + "=" * 80 + "\nMSG: std_msgs/Header\nuint32 seq\ntime stamp\nstring frame_id\n"
HEALTHY = {"temperature": 37, "heart_rate": 90}
RISKS = {"LowRisk": 10, "MidRisk0": 40, "MidRisk1": 40, "HighRisk0": 90, "HighRisk1": 90}


def message(name, fields):
    """A class whose md5 sum genpy computes from the definition."""
    return genpy.dynamic.generate_dynamic(name, fields + HEADER)[name]


def extra(fault):
    return "\nbool extra" if fault in sys.argv else ""


numbers = [f"{p}_{kind}" for kind in ("batt", "risk", "data") for p, _ in SENSORS.values()]
Outcome = message(
    "messages/TargetSystemData",
    "Header header\n"
    + "\n".join(f"float64 {name}" for name in [*numbers, "patient_status"])
    + extra("other-outcome"),
)
Reading = message(
    "messages/SensorData",
    "Header header\nstring type\nfloat64 data\nfloat64 risk\nfloat64 batt" + extra("other-reading"),
)


class PatientData:
    _type = "services/PatientData"
    _md5sum = hashlib.md5(b"string vitalSignfloat64 data").hexdigest()
    _request_class = message("services/PatientDataRequest", "string vitalSign")
    _response_class = message("services/PatientDataResponse", "float64 data")


def hub():
    publisher, outcome = rospy.Publisher("/TargetSystemData", Outcome, queue_size=100), Outcome()
    heard = []

    def take(reading):
        heard.append(reading)
        setattr(outcome, f"{SENSORS[reading.type][0]}_risk", reading.risk)
        if "reactive" in sys.argv:
            tick(None)

    def tick(_):
        risks = {name: getattr(outcome, name) for name in numbers if name.endswith("risk")}
        status = float("nan") if "nan" in sys.argv else max(risks.values())
        if "nan-when-sick" in sys.argv and status > 20:
            status = float("nan")
        while "endless" in sys.argv and len(heard) > 12:
            pass
        if heard and not ("stall" in sys.argv and len(heard) > 12):
            publisher.publish(Outcome(patient_status=status, **risks))

    for kind in SENSORS:
        rospy.Subscriber(f"/{kind}_data", Reading, take)
    while "wall-timer" in sys.argv:
        time.sleep(1)
        tick(None)
    if "reactive" not in sys.argv:
        rospy.Timer(rospy.Duration(0.1), tick)


def sensors():
    publishers = {
        kind: rospy.Publisher(f"/{kind}_data", Reading, queue_size=100) for kind in SENSORS
    }
    ask = rospy.ServiceProxy("/getPatientData", PatientData)
    # Asking the master each time takes about as long as a cycle, and the clock waits no longer.
    parameter = functools.cache(rospy.get_param)
    while not rospy.is_shutdown():
        for kind, (_, key) in SENSORS.items():
            value, risk = HEALTHY.get(key, 75), 10
            if "own-patient" not in sys.argv:
                ask.wait_for_service()
                value = ask(key).data
                ranges = {name: parameter(f"/{key}_{name}").split(",") for name in RISKS}
                risk = next(
                    RISKS[n] for n, (a, b) in ranges.items() if float(a) <= value <= float(b)
                )
            publishers[kind].publish(Reading(type=kind, data=value, risk=risk, batt=100))
        rospy.sleep(0.1)


if "sim-time" in sys.argv:
    rospy.set_param("/use_sim_time", True)
rospy.init_node("bsn")
if "sim-time" in sys.argv:
    rospy.sleep(3)
hub()
print("the hub is up", flush=True)
if "sensors" in sys.argv:
    sensors()
rospy.spin()

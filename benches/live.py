"""Times adapta on the example hubs, beside a bare driver that judges and records nothing.

Usage, with ROS 2 sourced: live.py ADAPTA [SECONDS [ROUNDS]]

Each driver plays a short session and a long one. Their difference leaves the start-up out.
"""

import os
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import rclpy
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool, Float32, Float32MultiArray, UInt8

HUBS = Path(__file__).parents[1] / "examples/hubs"
READINGS = {
    "news2": {"resp_rate": 16, "spo2": 98, "nibp_systolic": 120, "pulse": 70, "temperature": 37},
    "limit-alarm": {"pulse": 70, "spo2": 98},
    "risk-index": {},
}
OUTPUTS = {
    "news2": (UInt8, "news2/score"),
    "limit-alarm": (Bool, "alarms/physiological"),
    "risk-index": (Float32, "risk"),
}
SHORT = 10


def hub_of(spec: str) -> list[str]:
    """Give the command that starts a hub in simulated time."""
    file = HUBS / f"{spec.replace('-', '_')}.py"
    return [sys.executable, str(file), "--ros-args", "-p", "use_sim_time:=true"]


class BareDriver:
    """Waits for the hub's answer where each step has one, and else for two calls of a service."""

    def __init__(self, spec: str) -> None:
        self.node, self.executor = rclpy.create_node("bare"), SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.spec, self.answers = spec, 0
        self.clock = self.node.create_publisher(Clock, "/clock", 1)
        readings = {name: Float32(data=float(it)) for name, it in READINGS[spec].items()}
        readings = readings or {"all": Float32MultiArray(data=[70.0, 98.0, 16.0, 120.0, 37.0])}
        self.sensors = [
            (self.node.create_publisher(type(reading), f"vitals/{name}", 10), reading)
            for name, reading in readings.items()
        ]
        self.node.create_subscription(*OUTPUTS[spec], self.hear, 10)
        service = f"/{spec.replace('-', '_')}/get_parameters"
        self.client = self.node.create_client(GetParameters, service)
        self.client.wait_for_service()
        # The hub has to discover the driver too.
        time.sleep(1)

    def hear(self, _answer: object) -> None:
        self.answers += 1

    def call_twice(self) -> None:
        for _ in range(2):
            call = self.client.call_async(GetParameters.Request())
            while not call.done():
                self.executor.spin_once()

    def send(self) -> None:
        for sensor, reading in self.sensors:
            sensor.publish(reading)

    def play(self, seconds: int, step: int) -> None:
        """Take steps of that many milliseconds."""
        self.send()
        self.call_twice()
        for now in range(step, seconds * 1000 + 1, step):
            before, clock = self.answers, Clock()
            if now % 1000 == 0:
                self.send()
            clock.clock.sec, clock.clock.nanosec = now // 1000, now % 1000 * 10**6
            self.clock.publish(clock)
            if now % 1000 or self.spec == "limit-alarm":
                self.call_twice()
                continue
            while self.answers == before:
                self.executor.spin_once()


def drive_bare(spec: str, step: int, seconds: int) -> None:
    """Start a hub, and step it."""
    with subprocess.Popen(hub_of(spec)) as hub:
        rclpy.init()
        try:
            driver = BareDriver(spec)
            driver.play(seconds, step)
            # Or its publishers would stay in the graph, as sensors of the next hub.
            driver.executor.shutdown()
            driver.node.destroy_node()
        finally:
            rclpy.shutdown()
            hub.terminate()


def drive_adapta(adapta: str, spec: str, step: int, seconds: int) -> None:
    """Play a session that is judged and recorded, and has to pass."""
    with tempfile.TemporaryDirectory() as out:
        options = f"--spec {spec} --target ros2 --use-sim-time --step {step}ms --duration {seconds}"
        start = ["--out", out, "--start", shlex.join(hub_of(spec))]
        run = subprocess.run([adapta, "run", *options.split(), *start], capture_output=True)
        if run.returncode != 0:
            sys.exit((run.stderr + run.stdout).decode())


def clocks() -> tuple[float, float]:
    """Read the wall clock, and the CPU time of this process and its children."""
    usages = map(resource.getrusage, [resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN])
    return time.monotonic(), sum(it.ru_utime + it.ru_stime for it in usages)


def cost(drive: Callable[[int], None], seconds: int) -> list[float]:
    """Give the wall time and the CPU time of one simulated second."""
    start = clocks()
    drive(SHORT)
    middle = clocks()
    drive(SHORT + seconds)
    spans = zip(start, middle, clocks(), strict=True)
    return [((third - second) - (second - first)) / seconds for first, second, third in spans]


def main(adapta: str, seconds: int = 6000, rounds: int = 3) -> None:
    """Print the medians. With a tenth of the step, a tenth of the time is played."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    print("| Hub | Step | adapta | Bare driver |\n|---|---|---|---|")
    for step in [1000, 100]:
        for spec in READINGS:
            drivers = [partial(drive_adapta, adapta, spec, step), partial(drive_bare, spec, step)]
            pairs = [[cost(it, seconds * step // 1000) for it in drivers] for _ in range(rounds)]
            cells = []
            for costs in zip(*pairs, strict=True):
                wall, cpu = map(statistics.median, zip(*costs, strict=True))
                cells.append(f"{1 / wall:,.0f}x, {cpu * 1000:.2f} ms")
            print(f"| `{spec}` | {step} ms | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))

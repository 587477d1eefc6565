"""The analyse and plan stages of a BSN's adaptation loop, as a program for adapta to test.

adapta loop test --program "python3 examples/planner.py"
"""

import json
import math
import sys
from typing import Any

Model = dict[str, Any]


def analyse(model: Model) -> None:
    """Find the system's reliability, and whether it calls for a plan."""
    hub = model["hub"]
    parts = [*model["sensors"].values(), hub]
    for part in parts:
        part["excluded"] = part["on"] is False
    measured = (it["reliability"] for it in parts if it["on"] and it["reliability"] is not None)
    complete = hub["on"] and all(part["on"] is not None for part in parts)
    model["reliability"] = math.prod(measured) if complete else 0.0
    error = abs(model["reliability"] - model["set_point"])
    due = model["since_planning"] >= model["period"]
    model["replan"] = due and error > model["band"] * model["set_point"]


def plan(model: Model) -> None:
    """Share the set-point evenly among the parts that are on."""
    parts = [*model["sensors"].values(), model["hub"]]
    included = sum(not part["excluded"] for part in parts)
    if model["replan"] and model["reliability"] > 0:
        for part in parts:
            part["planned"] = 1.0 if part["excluded"] else model["set_point"] ** (1 / included)


for line in sys.stdin:
    request = json.loads(line)
    if "analyse" in request["stage"]:
        analyse(request)
    if "plan" in request["stage"]:
        plan(request)
    print(json.dumps(request), flush=True)

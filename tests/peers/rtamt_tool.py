"""Writes, for each sample of each trace in jobs.json, whether RTAMT finds each formula true."""

import json
from pathlib import Path

import rtamt


def verdicts(formula, trace):
    monitor = rtamt.StlDiscreteTimeSpecification()
    monitor.declare_var("a", "float")
    monitor.declare_var("b", "float")
    monitor.spec = formula
    monitor.parse()
    a, b = zip(*trace, strict=True)
    samples = {"time": list(range(len(trace))), "a": list(a), "b": list(b)}
    return [robustness > 0 for _, robustness in monitor.evaluate(samples)]


rows = []
for job in json.loads(Path("jobs.json").read_text()):
    rows += zip(*(verdicts(formula, job["trace"]) for formula in job["formulas"]), strict=True)
Path("verdicts.json").write_text(json.dumps(rows))

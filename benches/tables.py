"""Times `adapta learn` against DuckDB, which must find the same transitions in the same CSV.

Usage: python3 benches/tables.py ADAPTA MILLIONS_OF_ROWS...
It needs the package `duckdb`, and 100 bytes for each row in TMPDIR.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

# For each vital, the highest value of each state but the last.
EDGES = {
    "heart-rate": [69, 84, 97, 115],
    "systolic": [-1, -1, 120, 140],
    "diastolic": [-1, -1, 80, 90],
    "glucose": [39, 54, 96, 120],
}
ROWS_IN_A_STAY = 1000
# Multiplying by it shuffles the rows, since it shares no factor with their number.
PRIME = 1_000_003

Counts = dict[tuple[str, int, int], int]


class Usage(NamedTuple):
    """What a process used, and what it printed."""

    wall: float
    cpu: float
    megabytes: float
    output: bytes

    def __str__(self) -> str:
        return f"{self.wall:6.2f} s, {self.cpu:6.2f} s of CPU, {self.megabytes:5.0f} MB"


def run(command: list[str], folder: Path) -> Usage:
    """Runs a command to its end."""
    with tempfile.TemporaryFile() as output:
        started = time.monotonic()
        child = subprocess.Popen(command, cwd=folder, stdout=output)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.monotonic() - started
        if status != 0:
            sys.exit(f"{command[0]} failed")
        output.seek(0)
        return Usage(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read())


def duckdb(query: str, folder: Path) -> Usage:
    """Prints the rows of a query as JSON."""
    script = (
        "import duckdb, json, sys; duckdb.execute('set enable_progress_bar = false');"
        "print(json.dumps(duckdb.execute(sys.argv[1]).fetchall()))"
    )
    return run([sys.executable, "-c", script, query], folder)


def write_table(rows: int, step: int, folder: Path) -> None:
    """Writes a long table, whose rows are in order if the step is 1."""
    duckdb(
        f"""copy (
            select 30000000 + n // {ROWS_IN_A_STAY} as stay,
                timestamp '2150-01-01' + to_minutes(n // 4 % 1000000) as time,
                {list(EDGES)}[n % 4 + 1] as parameter, 30 + hash(n) % 120 as value
            from (select range * {step} % {rows} as n from range({rows}))
        ) to 'table.csv'""",
        folder,
    )


def count_with_duckdb(folder: Path) -> tuple[Usage, Counts]:
    """Counts the transitions with a window function."""
    states = " ".join(
        f"when '{vital}' then " + " + ".join(f"(value > {edge})::tinyint" for edge in edges)
        for vital, edges in EDGES.items()
    )
    usage = duckdb(
        f"""select parameter, before, state, count(*) from (
            select parameter, case parameter {states} end as state,
                lag(state) over (partition by stay, parameter order by time) as before
            from 'table.csv'
        ) where before is not null group by all""",
        folder,
    )
    return usage, {(vital, a, b): count for vital, a, b, count in json.loads(usage.output)}


def count_with_adapta(adapta: str, folder: Path) -> tuple[Usage, Counts]:
    """Learns a model in which every stay is an adult's."""
    (folder / "all.yaml").write_text("profiles: {adult: {age: null}}")
    usage = run([adapta, "learn", "table.csv", "--config=all.yaml", "--out=model.json"], folder)
    chains = json.loads((folder / "model.json").read_text())["profiles"]["adult"]["chains"]
    return usage, {
        (vital, a, b): count
        for vital in EDGES
        for a, row in enumerate(chains[vital]["counts"])
        for b, count in enumerate(row)
        if count
    }


def main() -> None:
    """Compares the two on each size, with the rows in order and shuffled."""
    adapta = str(Path(sys.argv[1]).resolve())
    for millions in sys.argv[2:]:
        for order, step in [("sorted", 1), ("shuffled", PRIME)]:
            with tempfile.TemporaryDirectory() as name:
                write_table(int(float(millions) * 1e6), step, Path(name))
                ours, counts = count_with_adapta(adapta, Path(name))
                print(f"{millions} million rows, {order}\n  adapta {ours}", flush=True)
                theirs, expected = count_with_duckdb(Path(name))
            if counts != expected:
                sys.exit("the counts differ")
            wall, cpu = theirs.wall / ours.wall, theirs.cpu / ours.cpu
            print(f"  DuckDB {theirs}: {wall:.1f} times the time, {cpu:.1f} times the CPU")


if __name__ == "__main__":
    main()

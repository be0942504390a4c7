#!/usr/bin/env python3
"""Runs rows on a simulated machine of 2 cores and one of 64, and counts what all processors share.

It makes a build of its own in build-sharing/. README.md says what is counted, and how.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import record
from report import MET, MISSED, markdown, number
from sample import RunFailed, output_of

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build-sharing"
FEW, MANY = 2, 64
# For each operation: the most of any count, and by how much it may grow from FEW to MANY.
LIMIT, GROWTH = 0.05, 0.005


@dataclass(frozen=True)
class Workload:
    name: str
    operation: str
    warm_up: int
    count: int
    # Independent copies run side by side, so that there is work for every processor. A row that
    # spreads by itself has one copy for several.
    processors_for_copy: int = 1
    operations_for_count: float = 1


CONTROL = Workload("control", "a planted lock", 50, 500)
# Rows that start tasks warm up for longer, until the processors' caches of records have filled.
WORKLOADS = [
    Workload("yield2", "a yield", 10_000, 100_000),
    Workload("spawn", "a task", 60_000, 30_000),
    Workload("spawn_wait", "a task", 10_000, 10_000),
    Workload("priorities_spawn", "a task", 20_000, 10_000),
    Workload("pingpong", "a round trip", 3_000, 30_000),
    Workload("mpmc", "a message", 20_000, 200_000),
    Workload("mutex", "a lock", 20_000, 200_000),
    Workload("hedge", "a race", 3_000, 1_500),
    Workload("fan_out", "a request", 10_000, 20_000, 16),
    Workload("app_chat", "a message", 5_000, 10_000, 8),
    Workload("app_cache", "a request", 20_000, 200_000, 32),
    Workload("skynet", "a task", 100_000, 1_000_000, MANY, 1.111111),
    Workload("skynet_parallel", "a leaf", 100_000, 1_000_000, MANY),
    Workload("fib_parallel", "a fork", 1, 1, MANY, 2_178_308),
    Workload("parallel_flat", "a task", 10_000, 10_000, MANY),
    Workload("foreign", "a task", 200, 2_000, MANY),
]


@dataclass(frozen=True)
class Counts:
    """For each operation."""

    locks: float
    lines: float
    membarriers: float
    other_lines: float  # the scheduler's, which only some processors share
    own_lines: float  # the workload's
    nanoseconds: float  # of simulated time
    # The part of the time for which the scheduler's hottest line was passing between cores.
    hottest_load: float
    by_site: Counter[str]

    @property
    def judged(self) -> tuple[float, float, float]:
        return self.locks, self.lines, self.membarriers


def build() -> None:
    configure = (
        "cmake", "-S", ROOT, "-B", BUILD, "--log-level=WARNING", "-DBUILD_SHARED_LIBS=ON",
        f"-DCMAKE_PROJECT_sinew_INCLUDE={ROOT}/bench/sharing/instrument.cmake",
        "-DSINEW_BENCHMARKS=ON", "-DSINEW_ROBOT=OFF", "-DSINEW_TESTS=OFF", "-DSINEW_EXAMPLES=OFF")
    for command in configure, ("cmake", "--build", BUILD, "--target", "bench_sharing"):
        subprocess.run(command, stdout=sys.stderr, check=True)


def source_of(module: str, offset: int) -> str:
    """The innermost places in the project, of the calls that are inlined there."""
    frames = output_of("addr2line", "--inlines", "-e", module, hex(offset))
    places = re.findall(r"(?:scheduler|coro|bench)/(?:\S*/)?(\w+\.[ch]pp:\d+)", frames)
    return " in ".join(places[:4]) or Path(module).name


def simulate(workload: Workload, processors: int) -> dict:
    copies = max(processors // workload.processors_for_copy, 1)
    run = json.loads(output_of(BUILD / "bin/bench_sharing", workload.name, processors, copies,
                               workload.warm_up, workload.count))
    return run | {"operations": copies * workload.count * workload.operations_for_count}


def measure(workload: Workload) -> tuple[Counts, Counts]:
    """Of two processors, any line that moves is shared by all, even the record of a stolen task. So
    there a line counts only if the code that writes it mostly writes shared lines on MANY."""
    few, many = simulate(workload, FEW), simulate(workload, MANY)
    votes: Counter[tuple[str, int]] = Counter()
    for site in many["sites"]:
        if site["schedulers"]:
            votes[site["module"], site["offset"]] += site["transfers"] * (site["by_all"] or -1)
    for site in few["sites"]:
        site["by_all"] = votes[site["module"], site["offset"]] > 0
    return counts_of(few), counts_of(many)


def counts_of(counted: dict) -> Counts:
    operations, sites = counted["operations"], counted["sites"]
    schedulers = [site for site in sites if site["schedulers"]]
    shared = [site for site in schedulers if site["by_all"]]

    def each(chosen: list[dict], key: str = "transfers") -> float:
        return sum(site[key] for site in chosen) / operations

    by_site: Counter[str] = Counter()
    for site in shared:
        if each([site]) >= GROWTH / 5:
            by_site[source_of(site["module"], site["offset"])] += each([site])
    return Counts(
        locks=each(shared, "locks"),
        lines=each(shared),
        membarriers=counted["membarriers"] / operations,
        other_lines=each(schedulers) - each(shared),
        own_lines=each(sites) - each(schedulers),
        nanoseconds=counted["nanoseconds"] / operations,
        hottest_load=max((site["hottest"] for site in shared), default=0)
        / counted["most_transfers"],
        by_site=by_site,
    )


def cells(workload: Workload, few: Counts, many: Counts) -> dict[str, str]:
    def both(field: str) -> str:
        values = (getattr(counts, field) for counts in (few, many))
        return "; ".join(f"{value:.3f}" if value < 1 else number(value) for value in values)

    met = all(max(a, b) < LIMIT and b < a + GROWTH for a, b in zip(few.judged, many.judged))
    speed = FEW * few.nanoseconds / many.nanoseconds
    ceiling = speed / many.hottest_load if many.hottest_load else float("inf")
    return {
        "Row": workload.name,
        "Operation": workload.operation,
        "Locks": both("locks"),
        "Lines": both("lines"),
        "`membarrier`": both("membarriers"),
        "Lines that some share": both("other_lines"),
        "The workload's lines": both("own_lines"),
        "Speed, in cores": f"{speed:.0f}",
        "Ceiling, in cores": f"{ceiling:.0f}" if ceiling < 1000 else "over 1,000",
        "Result": MET if met else MISSED,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="a prefix: yield, spawn, ...")
    parser.add_argument("--record", action="store_true", help="put the table on the page")
    options = parser.parse_args()
    chosen = [row for row in WORKLOADS if row.name.startswith(tuple(options.rows) or "")]
    if not chosen:
        parser.error(f"the rows are: {', '.join(row.name for row in WORKLOADS)}")
    if options.record and options.rows:
        parser.error("--record writes the whole table, so it takes no rows")

    build()
    rows = []
    for workload in (CONTROL, *chosen):
        few, many = measure(workload)
        if workload is CONTROL:
            if not all(0.9 < counts.locks < 1.1 for counts in (few, many)):
                raise RunFailed(f"the planted lock was counted {few.locks} and {many.locks} times")
            continue
        rows.append(cells(workload, few, many))
        for processors, counts in (FEW, few), (MANY, many):
            print(f"{workload.name}/{processors}: {number(counts.nanoseconds)} ns", flush=True)
            for source, transfers in counts.by_site.most_common(6):
                print(f"  {transfers:7.3f}  {source}")
    print(f"\n{markdown(rows)}", end="")
    if options.record:
        record.rewrite(record.PAGE, lambda page: record.with_part(page, "sharing", markdown(rows)))
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (RunFailed, subprocess.CalledProcessError) as error:
        sys.exit(str(error))

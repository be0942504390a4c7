"""Finds the rows in the sides' programs, and runs those in turn."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

import build_cost
import http_load
from sample import RunFailed, Sample, output_of
from targets import BASELINES, INTERFACES

# Sinew's rows are in the programs bench_NAME. Each peer is the program of its name in lower case.
OURS = ("sinew", "script")
# These are built only where their libraries are installed, or only by `./dev bench`.
OPTIONAL = ("script", "QtScript", "sharedlib")
# These come to the same each time.
SIZES = ("parked", "parked_deep", "stackless_parked", "build_size")
USUAL_RUNS, SECONDS_TO_RUN_THRICE, SECONDS_TO_RUN_ONCE = 5, 0.2, 3
# A side that takes a hundred times as long for an operation makes only one in so many.
SHORTENED = {("Threads", "hook_condition"): 50, ("QtScript", "script_message"): 20}


@dataclass
class Row:
    """A workload at a number of processors, and what has been measured of it."""

    name: str
    unit: str = ""
    size: tuple[int, int] = (0, 0)  # of the warm-up and of the run
    samples: dict[str, list[Sample]] = field(default_factory=dict)
    configurations: dict[str, str] = field(default_factory=dict)
    failures: list[tuple[str, str]] = field(default_factory=list)  # the side, and why

    @property
    def workload(self) -> str:
        return self.name.split("/")[0]

    @property
    def processors(self) -> int:
        return int(self.name.split("/")[1])

    def add(self, side: str, sample: Sample) -> None:
        self.samples.setdefault(side, []).append(sample)

    def value(self, side: str) -> float | None:
        samples = self.samples.get(side)
        return median(sample.value for sample in samples) if samples else None

    def peak_mib(self, side: str) -> float:
        return median(sample.peak_mib for sample in self.samples[side])


def configurations(side: str, row: Row) -> list[str]:
    """The ways to set a peer up that could be its best for this row."""
    starts_tasks = row.workload.startswith(
        ("spawn", "skynet", "parallel", "scope", "promise", "hedge", "fan_out", "phases"))
    allocates = row.workload.startswith(
        ("timeout", "crowd10", "priorities_spawn", "stream_str", "app_"))
    if side == "Go" and (starts_tasks or allocates):
        return ["default", "no_gc"]
    if side != "Fiber" or row.workload in build_cost.UNITS:
        return ["default"]
    bases = ["default", "pooled"] if row.processors == 1 else ["work_stealing", "shared_work"]
    if row.name == "foreign/2":  # spinning threads would take the core of the one that asks
        return [f"{base},suspend" for base in bases]
    dispatching = [f"{base},dispatch" for base in bases]
    # What these two leave out is worse, and needs about 10 GB.
    if row.workload == "parked":
        return ["default"]
    if row.workload == "skynet_handles":
        return dispatching
    return bases + dispatching if starts_tasks else bases


def has_run_enough(side: str, row: Row, repeat: int | None) -> bool:
    """Unless `repeat` is given, slow runs are repeated less, but an odd number of times."""
    seconds = [sample.seconds for sample in row.samples.get(side, [])]
    if not seconds:
        return False
    if row.workload in SIZES:
        return True
    if repeat is not None:
        return len(seconds) >= repeat
    if len(seconds) == 1:
        return seconds[0] > SECONDS_TO_RUN_ONCE and row.workload not in http_load.UNITS
    is_slow = median(seconds) > SECONDS_TO_RUN_THRICE or row.workload in http_load.UNITS
    return is_slow and len(seconds) == 3


class Programs:
    def __init__(self, folder: Path, peers: list[str]) -> None:
        self.folder = folder
        paths = {name: folder / f"bench_{name.lower()}" for name in (*OURS, *INTERFACES, *peers)}
        self.paths = {
            name: path for name, path in paths.items() if path.exists() or name not in OPTIONAL
        }
        self.workloads = {
            side: output_of(self.paths[side]).split() for side in peers if side in self.paths
        }
        for side in self.workloads.keys() & build_cost.SIDES:
            self.workloads[side] += build_cost.UNITS
        if "Go" in self.workloads:
            self.workloads["Go"] += http_load.UNITS
        self.ours = {
            row.removesuffix("/iterations:1"): path
            for name, path in self.paths.items()
            if name in OURS
            for row in output_of(path, "--benchmark_list_tests").split()
        }

    def row_names(self) -> list[str]:
        repeated = [
            f"{way}_{row}" for way, rows in INTERFACES.items() if way in self.paths for row in rows
        ]
        http = http_load.ROWS if (self.folder / "bench_http").exists() else []
        return [*self.ours, *http, *repeated, *(f"{workload}/1" for workload in build_cost.UNITS)]

    def measure(self, row: Row, repeat: int | None) -> bool:
        """Returns whether every run of ours succeeded."""
        # Boost.Fiber's idle threads spin, so it is not meant to have more of them than cores.
        peers = [
            side
            for side, workloads in self.workloads.items()
            if row.workload in workloads and (side == "Go" or row.processors <= 2)
        ]
        for _ in range(repeat or USUAL_RUNS):
            try:
                if not has_run_enough("Sinew", row, repeat):
                    row.add("Sinew", timed(lambda: self._run_ours(row)))
            except RunFailed as error:
                row.failures.append(("Sinew", str(error)))
                row.samples.clear()
                return False
            for side in peers:
                if not has_run_enough(side, row, repeat):
                    self._run_peer(side, row)
        return True

    def _run_ours(self, row: Row) -> Sample:
        if row.name in self.ours:
            return run_benchmark(self.ours[row.name], row.name, row)
        if row.workload in build_cost.UNITS:
            row.unit = build_cost.UNITS[row.workload]
            return build_cost.measure("Sinew", row.workload, self.folder)
        if row.workload in http_load.UNITS:
            row.unit = http_load.UNITS[row.workload]
            return http_load.measure("Sinew", row.workload, row.processors, self.folder)
        way, native = row.name.split("_", 1)
        row.add(BASELINES[way], run_benchmark(self.ours[native], native, row))
        if way == "sharedlib":
            return run_benchmark(self.paths[way], native, row)
        return run_plain(self.paths[way], native.split("/")[0], row, "default")

    def _run_peer(self, side: str, row: Row) -> None:
        """The first run tries every configuration, and later ones keep the best."""
        known = row.configurations.get(side)
        tried: dict[str, Sample] = {}
        for choice in [known] if known else configurations(side, row):
            try:
                tried[choice] = timed(lambda: self._run_configured(side, row, choice))
            except RunFailed as error:
                row.failures.append((side, str(error)))
        if tried:
            best = row.configurations[side] = min(tried, key=lambda choice: tried[choice].value)
            row.add(side, tried[best])

    def _run_configured(self, side: str, row: Row, configuration: str) -> Sample:
        if row.workload in build_cost.UNITS:
            return build_cost.measure(side, row.workload, self.folder)
        if row.workload in http_load.UNITS:
            return http_load.measure(side, row.workload, row.processors, self.folder)
        divisor = SHORTENED.get((side, row.workload), 1)
        shortened = replace(row, size=(row.size[0] // divisor, row.size[1] // divisor))
        return run_plain(self.paths[side], row.workload, shortened, configuration)


def timed(run: Callable[[], Sample]) -> Sample:
    start = time.monotonic()
    return replace(run(), seconds=time.monotonic() - start)


def run_benchmark(program: Path, name: str, row: Row) -> Sample:
    """Runs a program on Google Benchmark, which also gives `row` its unit and size."""
    text = output_of(program, f"--benchmark_filter=^{name}/", "--benchmark_format=json")
    [result] = json.loads(text)["benchmarks"]
    row.unit = result["label"]
    row.size = round(result["warm_up"]), round(result["count"])
    turns = tuple(result[key] for key in sorted(result) if key.startswith("turns"))
    return Sample(result["value"], result["peak_mib"], turns)


def run_plain(program: Path, workload: str, row: Row, configuration: str) -> Sample:
    text = output_of(program, workload, row.processors, *row.size, configuration)
    value, peak_mib = map(float, text.split())
    return Sample(value, peak_mib)

#!/usr/bin/env python3
"""Runs Sinew and its peers in turn, and prints a Markdown table of medians and targets."""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from targets import INTERFACES, NATIVE, TARGETS, Target

# Sinew's rows are in the programs bench_NAME. Each peer is the program of its name in lower case.
OURS = ("sinew", "script")
PEERS = ("Go", "Fiber", "QtScript", "Floor")
# These are built only where their libraries are installed.
OPTIONAL = ("script", "QtScript")
# The slowest run takes some ten seconds, so one that takes this long has hung.
TIME_LIMIT_SECONDS = 90


class RunFailed(Exception):
    pass


@dataclass(frozen=True)
class Sample:
    value: float
    peak_mib: float
    turns: tuple[float, ...] = ()


@dataclass
class Row:
    """A workload at a number of processors, and what has been measured of it."""

    name: str
    unit: str = ""
    native: str = ""  # the row with the same work in C++, if this is through another interface
    size: tuple[int, int] = (0, 0)  # of the warm-up and of the run
    samples: dict[str, list[Sample]] = field(default_factory=dict)
    configurations: dict[str, str] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    @property
    def workload(self) -> str:
        return self.name.split("/")[0]

    @property
    def processors(self) -> int:
        return int(self.name.split("/")[1])

    def value(self, side: str) -> float | None:
        samples = self.samples.get(side)
        return median(sample.value for sample in samples) if samples else None

    def peak_mib(self, side: str) -> float:
        return median(sample.peak_mib for sample in self.samples[side])


def output_of(program: Path, *arguments: object) -> str:
    command = [str(program), *map(str, arguments)]
    try:
        result = subprocess.run(command, capture_output=True, text=True, timeout=TIME_LIMIT_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RunFailed(str(error)) from error
    if result.returncode != 0:
        reason = result.stderr.strip().splitlines()[-1:]
        raise RunFailed(": ".join([f"`{' '.join(command)}` gave {result.returncode}", *reason]))
    return result.stdout


def configurations(side: str, row: Row) -> list[str]:
    """The ways to set a peer up that could be its best for this row."""
    starts_tasks = row.workload.startswith(("spawn", "skynet", "parallel", "scope", "promise"))
    allocates = row.workload.startswith(("timeout", "crowd10", "priorities_spawn", "stream_strings"))
    if side == "Go" and (starts_tasks or allocates):
        return ["default", "no_gc"]
    if side != "Fiber":
        return ["default"]
    bases = ["default", "pooled"] if row.processors == 1 else ["work_stealing", "shared_work"]
    if row.name == "foreign/2":  # spinning threads would take the core of the one that asks
        return [f"{base},suspend" for base in bases]
    dispatching = [f"{base},dispatch" for base in bases]
    # What these two leave out is worse, and needs about 10 GB.
    if row.workload == "parked":
        return ["default"]
    if row.workload == "skynet":
        return dispatching
    return bases + dispatching if starts_tasks else bases


class Programs:
    def __init__(self, folder: Path, peers: list[str]) -> None:
        names = (*OURS, *INTERFACES, *peers)
        paths = {name: folder / f"bench_{name.lower()}" for name in names}
        self.paths = {
            name: path for name, path in paths.items() if path.exists() or name not in OPTIONAL
        }
        self.workloads = {
            side: output_of(self.paths[side]).split() for side in peers if side in self.paths
        }
        self.ours = {
            row.removesuffix("/iterations:1"): path
            for name, path in self.paths.items()
            if name in OURS
            for row in output_of(path, "--benchmark_list_tests").split()
        }

    def run_interface(self, row: Row, native: Row) -> None:
        """Its program takes a peer's arguments, and runs in turn with the native row."""
        self.run_ours(native)
        row.samples.setdefault(NATIVE, []).extend(native.samples["Sinew"])
        row.unit, row.size = native.unit, native.size
        program = self.paths[row.workload.partition("_")[0]]
        text = output_of(program, native.workload, row.processors, *row.size, "default")
        value, peak_mib = map(float, text.split())
        row.samples.setdefault("Sinew", []).append(Sample(value, peak_mib))

    def run_ours(self, row: Row) -> None:
        if row.native:
            return self.run_interface(row, Row(row.native))
        arguments = f"--benchmark_filter=^{row.name}/", "--benchmark_format=json"
        [result] = json.loads(output_of(self.ours[row.name], *arguments))["benchmarks"]
        row.unit = result["label"]
        row.size = round(result["warm_up"]), round(result["count"])
        turns = tuple(result[key] for key in sorted(result) if key.startswith("turns"))
        sample = Sample(result["value"], result["peak_mib"], turns)
        row.samples.setdefault("Sinew", []).append(sample)

    def run_peer(self, side: str, row: Row) -> None:
        """The first run tries every configuration, and later ones keep the best."""
        known = row.configurations.get(side)
        tried: dict[str, Sample] = {}
        for choice in [known] if known else configurations(side, row):
            try:
                text = output_of(self.paths[side], row.workload, row.processors, *row.size, choice)
            except RunFailed as error:
                row.failures.append(f"{side}: {error}")
            else:
                value, peak_mib = map(float, text.split())
                tried[choice] = Sample(value, peak_mib)
        if tried:
            best = row.configurations[side] = min(tried, key=lambda choice: tried[choice].value)
            row.samples.setdefault(side, []).append(tried[best])

    def measure(self, row: Row, repeat: int) -> bool:
        """Returns whether every run of ours succeeded."""
        # Resident memory is slow to fill, and is the same each time.
        for _ in range(1 if row.workload in ("parked", "crowd1m") else repeat):
            try:
                self.run_ours(row)
            except RunFailed as error:
                row.failures.append(f"Sinew: {error}")
                row.samples.clear()
                return False
            for side, workloads in self.workloads.items():
                # Boost.Fiber's idle threads spin, so it is not meant for more of them than cores.
                if row.workload in workloads and (side == "Go" or row.processors <= 2):
                    self.run_peer(side, row)
        return True


def choose(names: list[str], wanted: list[str]) -> list[str]:
    """The rows that start with any of `wanted`, and those that their targets refer to."""
    for prefix in wanted:
        if not any(name.startswith(prefix) for name in names):
            raise RunFailed(f"no row starts with '{prefix}'. The rows are: {', '.join(names)}")
    chosen = {name for name in names if not wanted or name.startswith(tuple(wanted))}
    chosen |= {target.row for name in chosen for target in TARGETS.get(name, []) if target.row}
    return [name for name in names if name in chosen]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def figure(row: Row, side: str) -> str:
    value, ours = row.value(side), row.value("Sinew")
    if value is None or ours is None:
        return "failed" if any(text.startswith(side) for text in row.failures) else ""
    text = number(value)
    if side != "Sinew":
        text += f" ({number(value / ours)} ×)"
    if row.workload.startswith("skynet"):
        text += f", {number(row.peak_mib(side))} MiB"
    return text


def shares(row: Row) -> str:
    """Those of the median run: medians of the shares could hide that one processor did it all."""
    samples = sorted(row.samples.get("Sinew", []), key=lambda sample: sample.value)
    turns = samples[len(samples) // 2].turns if samples else ()
    return " / ".join(f"{100 * part / max(sum(turns), 1):.0f}" for part in turns)


def judge(target: Target, row: Row, rows: dict[str, Row]) -> tuple[str, str]:
    """Returns the verdict, and a description with the bound that the target came to."""
    ours = row.value("Sinew")
    base = rows[target.row or row.name].value(target.side) if target.side else 1.0
    if ours is None or base is None:
        return "not measured", target.text
    if target.memory:
        ours = row.peak_mib("Sinew")
    bound = target.limit * base
    text = f"{target.text} ({number(bound)})" if target.side else target.text
    return "met" if ours <= bound else "**missed**", text


def print_report(rows: dict[str, Row]) -> None:
    peers = [side for side in (*PEERS, NATIVE) if any(figure(row, side) for row in rows.values())]
    headings = ["Row", "Procs", "Unit", "Sinew", *peers, "Shares, %", "Target", "Result"]
    table = [headings, ["---"] * len(headings)]
    verdicts: dict[str, list[str]] = {}
    for row in rows.values():
        judged = [judge(target, row, rows) for target in TARGETS.get(row.name, [])]
        for verdict, _ in judged:
            verdicts.setdefault(verdict, []).append(row.name)
        table.append(
            [row.workload, str(row.processors), row.unit]
            + [figure(row, side) for side in ("Sinew", *peers)]
            + [shares(row), "; ".join(text for _, text in judged)]
            + ["; ".join(verdict for verdict, _ in judged)]
        )
    for cells in table:
        print("|", " | ".join(cells), "|")

    print("\nLower is better. Beside a peer's figure is its ratio to Sinew's.\n")
    print(f"- Targets met: {len(verdicts.pop('met', []))}")
    for verdict, names in verdicts.items():
        print(f"- Targets {verdict}: {len(names)} ({', '.join(dict.fromkeys(names))})")
    for side in PEERS:
        users: dict[str, list[str]] = {}
        for row in rows.values():
            users.setdefault(row.configurations.get(side, "default"), []).append(row.name)
        for choice in sorted(users.keys() - {"default"}):
            print(f"- {side} did best with `{choice}` in {', '.join(users[choice])}")
    for row in rows.values():
        for failure in dict.fromkeys(row.failures):
            print(f"- {row.name} failed for {failure}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="a prefix: yield, spawn/2, ...")
    parser.add_argument("--repeat", type=int, default=5, help="runs of each side (default: 5)")
    parser.add_argument("--no-peers", action="store_true", help="run only Sinew and the floor")
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the programs' folder")
    options = parser.parse_args()
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")
    try:
        programs = Programs(options.bin.resolve(), ["Floor"] if options.no_peers else list(PEERS))
        natives = {f"{way}_{name}": name for way, names in INTERFACES.items() for name in names}
        chosen = choose([*programs.ours, *natives], options.rows)
        rows = {name: Row(name, native=natives.get(name, "")) for name in chosen}
    except RunFailed as error:
        parser.error(str(error))

    succeeded = True
    for position, row in enumerate(rows.values(), start=1):
        succeeded &= programs.measure(row, options.repeat)
        progress = f"[{position}/{len(rows)}] {row.name}: {figure(row, 'Sinew')} {row.unit}"
        print(progress, file=sys.stderr)
    print_report(rows)
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())

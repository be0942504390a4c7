#!/usr/bin/env python3
"""Runs Sinew and its peers in turn, and prints a Markdown table of medians and targets."""

import argparse
import sys
import time
from pathlib import Path

import record
from programs import Programs, Row
from report import MET, MISSED, NOT_MEASURED, Result, figure, number, table, tally
from sample import RunFailed
from targets import PEERS, TARGETS, Target


def choose(names: list[str], wanted: list[str]) -> list[str]:
    """The rows that start with any of `wanted`, and those that their targets refer to."""
    for prefix in wanted:
        if not any(name.startswith(prefix) for name in names):
            raise RunFailed(f"no row starts with '{prefix}'. The rows are: {', '.join(names)}")
    chosen = {name for name in names if not wanted or name.startswith(tuple(wanted))}
    chosen |= {target.row for name in chosen for target in TARGETS.get(name, []) if target.row}
    return [name for name in names if name in chosen]


def shares(row: Row) -> list[int]:
    """Those of the median run: medians of the shares could hide that one processor did it all."""
    samples = sorted(row.samples.get("Sinew", []), key=lambda sample: sample.value)
    turns = samples[len(samples) // 2].turns if samples else ()
    return [round(100 * part / max(sum(turns), 1)) for part in turns]


def judge(target: Target, row: Row, rows: dict[str, Row]) -> tuple[str, str]:
    """Returns a description with the bound that the target came to, and the verdict."""
    ours = row.value("Sinew")
    other = rows.get(target.row or row.name, Row(""))
    base = other.value(target.side) if target.side else 1.0
    if ours is None or base is None:
        return target.text, NOT_MEASURED
    if target.memory:
        ours = row.peak_mib("Sinew")
        base = other.peak_mib(target.side) if target.side else 1.0
    bound = target.limit * base
    text = f"{target.text} ({number(bound)})" if target.side else target.text
    return text, MET if ours <= bound else MISSED


def result_of(row: Row, rows: dict[str, Row]) -> Result:
    sides = [*row.samples, *(side for side, _ in row.failures)]
    weighed = row.samples if "skynet" in row.workload else {}
    return Result(
        row.name,
        row.unit,
        values={side: row.value(side) for side in sides},
        peaks_mib={side: row.peak_mib(side) for side in weighed},
        shares=shares(row),
        targets=dict(judge(target, row, rows) for target in TARGETS.get(row.name, [])),
    )


def print_report(results: list[Result], rows: list[Row]) -> None:
    print(table(results))
    print("Lower is better. Beside a peer's figure is its ratio to Sinew's.\n")
    print(tally(results), end="")
    for side in PEERS:
        users: dict[str, list[str]] = {}
        for row in rows:
            users.setdefault(row.configurations.get(side, "default"), []).append(row.name)
        for choice in sorted(users.keys() - {"default"}):
            print(f"- {side} did best with `{choice}` in {', '.join(users[choice])}")
    for row in rows:
        for side, reason in dict.fromkeys(row.failures):
            print(f"- {row.name} failed for {side}: {reason}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="a prefix: yield, spawn/2, ...")
    parser.add_argument("--repeat", type=int, help="runs of each side (default: 5; 3 or 1 if slow)")
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the programs' folder")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--no-peers", action="store_true", help="run only Sinew and the floor")
    mode.add_argument("--record", action="store_true", help="put the rows on the performance page")
    options = parser.parse_intermixed_args()
    if options.repeat is not None and options.repeat < 1:
        parser.error("--repeat must be at least 1")
    try:
        programs = Programs(options.bin.resolve(), ["Floor"] if options.no_peers else list(PEERS))
        names = programs.row_names()
        rows = {name: Row(name) for name in choose(names, options.rows)}
        kept = record.rows_to_keep(replaces_all=not options.rows) if options.record else []
    except RunFailed as error:
        parser.error(str(error))

    succeeded = True
    for position, row in enumerate(rows.values(), start=1):
        start = time.monotonic()
        succeeded &= programs.measure(row, options.repeat)
        progress = f"{row.name}: {figure(result_of(row, rows), 'Sinew')} {row.unit}"
        seconds = time.monotonic() - start
        print(f"[{position}/{len(rows)}] {progress}, in {seconds:.0f} s", file=sys.stderr)
    results = [result_of(row, rows) for row in rows.values()]
    print_report(results, list(rows.values()))
    if options.record:
        record.Record(record.this_machine(), record.merge(kept, results, names)).publish()
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())

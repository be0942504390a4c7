"""The README's table, and that of the peers which are measured by hand."""

import json
from pathlib import Path

from report import Result, markdown, number
from targets import RIVALS

# For each row, the figures of the unpackaged peers, and of a packaged one in the same minutes.
BY_HAND: dict[str, dict[str, float]] = json.loads(
    Path(__file__).with_name("by_hand.json").read_text(encoding="utf-8"))
FULL_NAMES = {"Fiber": "Boost.Fiber", "TBB": "oneTBB"}

HEADLINES = {
    "yield2/1": "A yield between two tasks in one loop",
    "yield_sites/1": "A yield among 1,000 tasks, from varied call sites",
    "spawn/1": "Starting and finishing a task that never waits",
    "spawn_wait/1": "The same for a task that waits, and so needs a stack",
    "pingpong/1": "A round trip over two channels",
    "pingpong_wrapped/1": "The same behind wrapper functions",
    "mpmc_apart/2": "A message on a channel that two processors share",
    "skynet_wait_group/2": "A tree of a million tasks, joined by wait groups, on two processors",
    "skynet_handles/2": "The same, joined by handles or channels",
    "skynet/2": "The same, joined by a `Scope` or a task group",
    "skynet_parallel/2": "The same through [`parallel_reduce`](docs/cpp/parallel.md), which makes"
                         " no task for each leaf",
    "hedge/2": "A race of three tasks, with the losers cancelled, on two processors",
    "echo/1": "A round trip over loopback TCP",
    "parked/1": "Memory of a parked task",
    "stackless_parked/1": "Memory of a parked [stackless task](docs/cpp/stackless.md)",
}


def amount(value: float | None, unit: str) -> str:
    return "" if value is None else f"{number(value)} {unit}"


def unpackaged(name: str) -> dict[str, float]:
    return {peer: value for peer, value in BY_HAND.get(name, {}).items() if peer not in RIVALS}


def fastest_other(result: Result) -> str:
    """Of the peers other than Go, which has a column of its own."""
    figures = {f"{peer}†": value for peer, value in unpackaged(result.name).items()}
    for side in RIVALS:
        if side != "Go" and (value := result.values.get(side)):
            figures[FULL_NAMES.get(side, side)] = value
    if not figures:
        return ""
    peer = min(figures, key=figures.__getitem__)
    return f"{amount(figures[peer], result.unit)}, {peer}"


def headline_table(results: list[Result]) -> str:
    by_name = {result.name: result for result in results}
    return markdown([
        {
            "On one processor, unless it says two": text,
            **{side: amount(result.values.get(side), result.unit) for side in ("Sinew", "Go")},
            "The best C++ library": fastest_other(result),
        }
        for name, text in HEADLINES.items()
        if (result := by_name.get(name))
    ])


def by_hand_table(results: list[Result]) -> str:
    peers = list(dict.fromkeys(peer for name in BY_HAND for peer in unpackaged(name)))
    return markdown([
        {
            "Row": result.name,
            "Unit": result.unit,
            "Sinew": number(ours),
            **{peer: number(figures[peer]) if peer in figures else "" for peer in peers},
            "Packaged peer: then; now": ", ".join(
                f"{side} {number(figures[side])}; {number(now)}"
                for side in RIVALS
                if side in figures and (now := result.values.get(side))
            ),
        }
        for result in results
        if (figures := BY_HAND.get(result.name)) and (ours := result.values.get("Sinew"))
    ])

"""A row's finished figures, and how they are written as Markdown."""

from collections.abc import Iterable
from dataclasses import dataclass

from targets import BASELINES, PEERS

MET, MISSED, NOT_MEASURED = "met", "**missed**", "not measured"


@dataclass(frozen=True)
class Result:
    name: str  # WORKLOAD/PROCESSORS
    unit: str
    values: dict[str, float | None]  # each side's median, or None if it failed
    peaks_mib: dict[str, float]  # where memory matters beside time
    shares: list[int]  # each processor's percentage of the turns
    targets: dict[str, str]  # each target's verdict


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def figure(result: Result, side: str) -> str:
    value, ours = result.values.get(side), result.values.get("Sinew")
    if value is None:
        return "failed" if side in result.values else ""
    text = number(value)
    if side != "Sinew" and ours:
        text += f" ({number(value / ours)} ×)"
    if side in result.peaks_mib:
        text += f", {number(result.peaks_mib[side])} MiB"
    return text


def cells(result: Result) -> dict[str, str]:
    workload, processors = result.name.split("/")
    return {
        "Row": workload,
        "Procs": processors,
        "Unit": result.unit,
        **{side: figure(result, side) for side in ("Sinew", *PEERS, *BASELINES.values())},
        "Shares, %": " / ".join(map(str, result.shares)),
        "Target": "; ".join(result.targets),
        "Result": "; ".join(result.targets.values()),
    }


def table(results: Iterable[Result]) -> str:
    return markdown([cells(result) for result in results])


def markdown(rows: list[dict[str, str]]) -> str:
    """A table with only the columns that some row fills. With no rows it is empty."""
    if not rows:
        return ""
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    lines = [headings, ["---"] * len(headings), *([row[key] for key in headings] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def tally(results: Iterable[Result]) -> str:
    names: dict[str, list[str]] = {MET: []}
    for result in results:
        for verdict in result.targets.values():
            names.setdefault(verdict, []).append(result.name)
    text = f"- Targets met: {len(names.pop(MET))}\n"
    for verdict, rows in names.items():
        text += f"- Targets {verdict}: {len(rows)} ({', '.join(dict.fromkeys(rows))})\n"
    return text

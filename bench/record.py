#!/usr/bin/env python3
"""Rewrites the generated parts of README.md, the performance page and its chart from recorded.json.

Each part lies between a marker and the next `<!-- end -->`:

    <!-- rows: PREFIX... -->   a table; a row goes to the table with its longest prefix
    <!-- rows: -->             the table of the rows that no other takes
    <!-- summary -->           the machine, and the targets met and missed
    <!-- by hand -->           the figures of by_hand.json, beside Sinew's
    <!-- headline -->          in README.md, the rows that headline.py lists

count_sharing.py writes the part after `<!-- sharing -->`.
"""

import json
import os
import platform
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import chart
from headline import by_hand_table, headline_table
from report import Result, table, tally
from sample import RunFailed, output_of

FIGURES = Path(__file__).with_name("recorded.json")
README = Path(__file__).parents[1] / "README.md"
PAGE = README.parent / "docs/project/performance.md"
CHART = PAGE.with_suffix(".svg")
ROWS_MARKER = re.compile(r"^<!-- (rows:[^>]*) -->$", re.M)


def with_part(page: str, marker: str, text: str) -> str:
    part = re.compile(rf"^(<!-- {re.escape(marker)} -->\n).*?^(?=<!-- end -->)", re.M | re.S)
    return part.sub(lambda found: f"{found[1]}\n{text}\n", page)


def rewrite(path: Path, change: Callable[[str], str]) -> None:
    path.write_text(change(path.read_text(encoding="utf-8")), encoding="utf-8")


@dataclass(frozen=True)
class Record:
    machine: str
    results: list[Result]

    @staticmethod
    def from_json(text: str) -> "Record":
        stored = json.loads(text)
        return Record(stored["machine"], [Result(**fields) for fields in stored["results"]])

    def to_json(self) -> str:
        """A line for each row, so that a diff shows which were measured again."""
        rows = ",\n".join(json.dumps(asdict(row), ensure_ascii=False) for row in self.results)
        return f'{{"machine": {json.dumps(self.machine)}, "results": [\n{rows}\n]}}\n'

    def fill_in(self, page: str) -> str:
        markers = {marker: marker.split()[1:] or [""] for marker in ROWS_MARKER.findall(page)}
        prefixes = [prefix for own in markers.values() for prefix in own]
        if "" not in prefixes:
            raise RunFailed("the page has no `<!-- rows: -->` for the rows that no table takes")

        def home(result: Result) -> str:
            return max(filter(result.name.startswith, prefixes), key=len)

        for marker, own in markers.items():
            page = with_part(page, marker, table(row for row in self.results if home(row) in own))
        page = with_part(page, "summary", f"- Machine: {self.machine}\n{tally(self.results)}")
        return with_part(page, "by hand", by_hand_table(self.results))

    def fill_in_readme(self, readme: str) -> str:
        return with_part(readme, "headline", headline_table(self.results))

    def publish(self) -> None:
        FIGURES.write_text(self.to_json(), encoding="utf-8")
        rewrite(PAGE, self.fill_in)
        rewrite(README, self.fill_in_readme)
        CHART.write_text(chart.svg(self.results), encoding="utf-8")


def load() -> Record:
    return Record.from_json(FIGURES.read_text(encoding="utf-8"))


def this_machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"


def rows_to_keep(replaces_all: bool) -> list[Result]:
    """Is called before measuring, so that no long run is lost to what could have been known."""
    output_of("gnuplot", "--version")
    if replaces_all:
        return []
    recorded = load()
    if recorded.machine != this_machine():
        raise RunFailed(
            f"the recorded figures are from {recorded.machine}, and this is {this_machine()}."
            " Record every row, so that they are all from one machine."
        )
    return recorded.results


def merge(old: list[Result], new: list[Result], order: list[str]) -> list[Result]:
    """Rows that are not in `order`, because their program is not built here, come last."""
    results = {result.name: result for result in (*old, *new)}
    return [results[name] for name in dict.fromkeys([*order, *results]) if name in results]


if __name__ == "__main__":
    load().publish()

"""Shows that the performance page holds the recorded figures, and that recording loses none."""

import unittest

import record
from chart import ratios
from report import MISSED, Result
from sample import RunFailed


def result(name: str, **values: float | None) -> Result:
    return Result(name, "ns", values, {}, [], {})


class Recording(unittest.TestCase):
    def test_the_page_shows_the_recorded_figures(self) -> None:
        page = record.PAGE.read_text(encoding="utf-8")
        self.assertEqual(record.load().fill_in(page), page, "run bench/record.py")

    def test_new_rows_replace_only_their_namesakes(self) -> None:
        old = [result("unbuilt/1", Sinew=1), result("a/1", Sinew=2), result("c/1", Sinew=3)]
        new = [result("b/1", Sinew=4), result("c/1", Sinew=5)]
        merged = record.merge(old, new, order=["a/1", "b/1", "c/1", "d/1"])
        self.assertEqual(merged, [old[1], new[0], new[1], old[0]])

    def test_a_record_survives_its_file(self) -> None:
        values = {"Sinew": 1.5, "Go": None}
        row = Result("a/2", "µs", values, {"Sinew": 6}, [1, 99], {"≤ 1": MISSED})
        stored = record.Record('a "machine"', [row])
        self.assertEqual(record.Record.from_json(stored.to_json()), stored)

    def test_each_row_goes_to_one_table_and_the_prose_stays(self) -> None:
        rows = [result("a/1", Sinew=2, Go=5), result("ab/1", Sinew=1, Fiber=None)]
        page = "x\n<!-- rows: -->\nold\n<!-- end -->\ny\n<!-- rows: c ab -->\n<!-- end -->\nz\n"
        self.assertEqual(
            record.Record("", rows).fill_in(page),
            "x\n<!-- rows: -->\n\n"
            "| Row | Procs | Unit | Sinew | Go |\n| --- | --- | --- | --- | --- |\n"
            "| a | 1 | ns | 2 | 5 (2.5 ×) |\n\n"
            "<!-- end -->\ny\n<!-- rows: c ab -->\n\n"
            "| Row | Procs | Unit | Sinew | Fiber |\n| --- | --- | --- | --- | --- |\n"
            "| ab | 1 | ns | 1 | failed |\n\n"
            "<!-- end -->\nz\n",
        )

    def test_a_page_that_could_drop_rows_is_refused(self) -> None:
        with self.assertRaises(RunFailed):
            record.Record("", []).fill_in("<!-- rows: a -->\n<!-- end -->\n")

    def test_the_chart_compares_with_the_best_peer_and_keeps_losses(self) -> None:
        rows = [
            result("lost/1", Sinew=4, Go=8, Fiber=1),
            result("won/1", Sinew=2, Go=6, Fiber=None, Floor=1),
            result("alone/1", Sinew=1),
        ]
        self.assertEqual(ratios(rows), [(3, "won/1"), (0.25, "lost/1")])


if __name__ == "__main__":
    unittest.main()

"""Shows that the performance page holds the recorded figures, and that recording loses none."""

import unittest

import record
from chart import ratios
from headline import fastest_other
from programs import Row, has_run_enough
from report import MET, MISSED, Result
from run import judge
from sample import RunFailed, Sample
from targets import Target


def result(name: str, **values: float | None) -> Result:
    return Result(name, "ns", values, {}, [], {})


class Recording(unittest.TestCase):
    def test_the_page_shows_the_recorded_figures(self) -> None:
        page = record.PAGE.read_text(encoding="utf-8")
        self.assertEqual(record.load().fill_in(page), page, "run bench/record.py")

    def test_the_readme_shows_the_recorded_figures(self) -> None:
        readme = record.README.read_text(encoding="utf-8")
        self.assertIn("| A round trip over two channels |", readme)
        self.assertEqual(record.load().fill_in_readme(readme), readme, "run bench/record.py")

    def test_the_readme_names_the_best_library_but_no_floor(self) -> None:
        row = result("a/1", Sinew=9, Go=1, Fiber=5, TBB=4, Asio=None, Floor=2)
        self.assertEqual(fastest_other(row), "4 ns, oneTBB")
        self.assertRegex(fastest_other(result("yield2/1", Fiber=1e9)), "†$")

    def test_slow_runs_are_repeated_less_unless_a_number_is_given(self) -> None:
        def runs(seconds: float, repeat: int | None = None, name: str = "a/1") -> int:
            row = Row(name)
            for _ in range(repeat or 5):
                if not has_run_enough("Go", row, repeat):
                    row.add("Go", Sample(1, seconds=seconds))
            return len(row.samples["Go"])

        self.assertEqual([runs(0.1), runs(1), runs(10)], [5, 3, 1])
        self.assertEqual([runs(10, repeat=4), runs(10, name="https/1")], [4, 3])

    def test_a_memory_target_compares_peaks_and_not_times(self) -> None:
        target = Target("less", 1, "Go", memory=True)
        for ours, verdict in (Sample(9, peak_mib=1), MET), (Sample(1, peak_mib=9), MISSED):
            row = Row("a/1", samples={"Sinew": [ours], "Go": [Sample(5, peak_mib=4)]})
            self.assertEqual(judge(target, row, {row.name: row}), ("less (4)", verdict))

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

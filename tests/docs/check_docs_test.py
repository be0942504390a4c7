"""Shows that the check of the manual can fail, and does so only for faults."""

import tempfile
import unittest
from pathlib import Path

from check_docs import problems

PROGRAM = "int f() {\n  if (a) {\n    b();\n  }\n\n  return 1;\n}\n"
FROM = "<!-- from: f.cpp -->\n"


def check(page: str, name: str = "page.md") -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "docs").mkdir()
        (root / "f.cpp").write_text(PROGRAM)
        (root / "README.md").write_text("# Title\n## `go` and more\n")
        (root / "tests").mkdir()
        (root / "tests/a_test.cpp").write_text("TASK_TEST(Task, Runs) {}\n// TEST(Task, Gone)\n")
        (root / "tests/CMakeLists.txt").write_text("add_test(NAME Deb.${name})\ndeb(Installs)\n")
        (root / "docs" / name).write_text(page, encoding="utf-8")
        return [problem.removeprefix(f"docs/{name}:") for problem in problems(root)]


class CheckDocs(unittest.TestCase):
    def test_an_excerpt_may_lose_its_common_indentation(self) -> None:
        page = FROM + "```cpp\nif (a) {\n  b();\n}\n\nreturn 1;\n```\n"
        self.assertEqual(check(page), [])
        self.assertEqual(check("\ufeff" + page.replace("\n", "\r\n")), [])

    def test_changed_skipped_reindented_or_no_lines_are_found(self) -> None:
        for code in "return 2;", "b();\nreturn 1;", "if (a) {\nb();", "":
            self.assertEqual(
                check(f"{FROM}```cpp\n{code}\n```\n"), ["2: the block is not an excerpt of f.cpp"]
            )

    def test_only_code_needs_a_source(self) -> None:
        self.assertEqual(
            check("```sh\nls\n```\n```js\nb();\n```\n"),
            ["4: the block has no <!-- from: FILE --> line"],
        )

    def test_a_missing_source_is_found(self) -> None:
        page = "<!-- from: g.cpp -->\n```cpp\nb();\n```\n"
        self.assertEqual(check(page), ["2: g.cpp does not exist"])

    def test_an_unclosed_block_is_found(self) -> None:
        self.assertEqual(check("```sh\nls\n"), ["1: the block is never closed"])

    def test_good_links_and_code_that_looks_like_one_pass(self) -> None:
        page = "# Top\n[a](../README.md#go-and-more) [b](#top) [c](https://example.org) `[&](x)`\n"
        self.assertEqual(check(page), [])

    def test_broken_links_are_found(self) -> None:
        self.assertEqual(
            check("[a](README.md)\n[b](../README.md#none)\n"),
            [
                "1: the link README.md leads to no file",
                "2: the link ../README.md#none leads to no heading",
            ],
        )

    def test_the_guarantees_name_only_tests_that_exist(self) -> None:
        page = "`Task.Runs` `Task.*` `Deb.Installs` `task.h`\n`Task.Gone` `Task.Run` `Gone.*`\n"
        self.assertEqual(
            check(page, "guarantees.md"),
            [f"2: there is no test {name}" for name in ("Task.Gone", "Task.Run", "Gone.*")],
        )


if __name__ == "__main__":
    unittest.main()

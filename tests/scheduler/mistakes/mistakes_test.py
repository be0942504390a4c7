"""Compiles common mistakes, and checks that each gets a short error that says what to do.

The arguments are the project's folder and the compiler's command.
"""

import subprocess
import sys
import unittest
from pathlib import Path

ROOT, *COMPILER = sys.argv[1:]
MOST_LINES = 35  # Clang goes on for longest, after a capture by value
PROGRAM = """
#include <sinew/channel.hpp>
#include <sinew/select.hpp>
#include <sinew/task.hpp>
void mistaken(sinew::Channel<int>& numbers) {
  %s
}
"""
MISTAKES = {
    "sinew::Channel<void> done(1); done.send(); done.recv();": "use Channel<std::monostate>",
    "sinew::Channel<int&> references;": "use a pointer",
    "sinew::go([numbers]() mutable { numbers.send(1); });": "capture it by reference",
    "sinew::go([=] { numbers.send(1); });": "capture it by reference",
    "select(on(numbers.receiving(), [](int) {}));": "is std::optional<T>",
    "sinew::select(sinew::on(numbers.recv(), [] {}));": "the -ing form",
    "select(on(numbers.receiving(), [] { return 1; }), on(numbers.sending(1), [] {}));":
        "must all return the same type",
}


def errors_of(program: str, standard: str = "c++20") -> str:
    command = [*COMPILER, f"-std={standard}", "-fsyntax-only", "-xc++", "-"]
    return subprocess.run(command, input=program, stderr=subprocess.PIPE, text=True).stderr


class Mistakes(unittest.TestCase):
    def expect(self, errors: str, advice: str, most_errors: int) -> None:
        self.assertIn(advice, errors)
        self.assertLessEqual(errors.count("error: "), most_errors, errors)
        self.assertLessEqual(len(errors.splitlines()), MOST_LINES, errors)

    def test_misuse_of_channels_and_select(self) -> None:
        for code, advice in MISTAKES.items():
            with self.subTest(code):
                self.expect(errors_of(PROGRAM % code), advice, most_errors=3)

    def test_an_older_standard_with_any_header(self) -> None:
        headers = [*Path(ROOT).glob("coro/include/sinew/*.hpp"),
                   *Path(ROOT).glob("scheduler/include/sinew/*.hpp")]
        self.assertGreater(len(headers), 30)
        for header in headers:
            with self.subTest(header.name):
                if errors := errors_of(f"#include <sinew/{header.name}>\n", "c++17"):
                    self.expect(errors, "compile with -std=c++20", most_errors=1)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])

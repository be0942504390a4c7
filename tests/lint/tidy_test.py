"""Shows that linting files together misses nothing that linting them one by one finds."""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
INCLUDES = f"-I{shlex.quote(str(SOURCE))}/scheduler/include"
FIRST = '#include "shared.hpp"\nstatic int own() { return 1; }\nint first() { return own(); }\n'


def lint(second: str) -> tuple[int, str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(SOURCE / ".clang-tidy", folder)
        (folder / "shared.hpp").write_text("#pragma once\nnamespace n {\nint f();\n}\n")
        texts = {folder / "first.cpp": FIRST, folder / "second.cpp": second}
        for file, text in texts.items():
            file.write_text(text)
        (folder / "compile_commands.json").write_text(json.dumps([
            {"directory": name, "file": str(file),
             "command": f"c++ {INCLUDES} -o CMakeFiles/both.dir/{file.name}.o -c {file.name}"}
            for file in texts]))
        run = subprocess.run([sys.executable, SOURCE / "cmake/tidy.py", folder, "1"], check=False,
                             input="\n".join(map(str, texts)), stdout=subprocess.PIPE, text=True)
        return run.returncode, run.stdout


class JoinedFiles(unittest.TestCase):
    def test_clean_files_pass_in_one_run(self) -> None:
        self.assertEqual(lint('#include "shared.hpp"\nint second() { return n::f(); }\n'), (0, ""))

    def test_a_clash_of_private_names_is_only_noted(self) -> None:
        status, output = lint(FIRST.replace("first", "second"))
        self.assertEqual(status, 0)
        self.assertIn("redefinition of 'own'", output)

    def test_checks_of_main_files_see_a_later_file(self) -> None:
        for check, line in {
            "clang-analyzer-core.NullDereference": "int g() { int* p = nullptr; return *p; }",
            "misc-unused-using-decls": "using n::f;",
            "readability-duplicate-include": '#include "shared.hpp"',
        }.items():
            with self.subTest(check):
                status, output = lint(f'#include "shared.hpp"\n{line}\n')
                self.assertEqual(status, 1)
                self.assertRegex(output, rf"second\.cpp:2:.*\[{check}")

    def test_a_guarded_field_needs_its_lock(self) -> None:
        status, output = lint("#include <sinew/detail/thread_safety.hpp>\n"
                              "struct SINEW_CAPABILITY Lock {};\n"
                              "struct Counter { Lock lock; int count SINEW_GUARDED_BY(lock); };\n"
                              "int peek(const Counter& counter) { return counter.count; }\n")
        self.assertEqual(status, 1)
        self.assertRegex(output, r"second\.cpp:4:.*\[clang-diagnostic-thread-safety")


if __name__ == "__main__":
    unittest.main()

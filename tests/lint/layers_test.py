"""Plants each kind of wrong include in a small tree, and expects cmake/layers.py to name it."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECKER = Path(__file__).resolve().parents[2] / "cmake/layers.py"
HEADERS = [
    "scheduler/include/sinew/task.hpp", "scheduler/include/sinew/detail/list.hpp",
    "scheduler/src/platform/futex.hpp", "scheduler/src/runtime/wait/waiter.hpp",
    "scheduler/src/io/transfer.hpp", "hal/include/sinew/hal/motor.hpp", "hal/src/sim/model.hpp",
    "script/js/engine.hpp",
]


def check(file, text):
    with tempfile.TemporaryDirectory() as folder:
        for name in [*HEADERS, file]:
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text if name == file else "")
        run = subprocess.run([sys.executable, CHECKER], cwd=folder, input=file, check=False,
                             stdout=subprocess.PIPE, text=True)
        return run.returncode, run.stdout


class Layers(unittest.TestCase):
    def test_includes_of_earlier_layers_pass(self):
        for file, text in [
            ("scheduler/src/sync/a.cpp", '#include "runtime/wait/waiter.hpp"\n#include <vector>'),
            ("scheduler/src/runtime/task/a.cpp", "#include <sinew/detail/list.hpp>"),
            ("hal/src/trik/a.cpp", "#include <sinew/task.hpp>"),
            ("script/js/a.cpp", '#include <quickjs.h>\n#include "js/engine.hpp"'),
        ]:
            with self.subTest(file):
                self.assertEqual(check(file, text), (0, ""))

    def test_each_fault_is_named(self):
        for file, text, complaint in [
            ("scheduler/src/platform/a.cpp", '#include "runtime/wait/waiter.hpp"', "must not"),
            ("scheduler/src/platform/a.cpp", '#include "../io/transfer.hpp"', "must not"),
            ("scheduler/src/sync/a.cpp", '#include "io/transfer.hpp"', "must not"),
            ("scheduler/src/io/a.cpp", "#include <sinew/hal/motor.hpp>", "later layer"),
            ("scheduler/include/sinew/a.hpp", '#include "platform/futex.hpp"', "public one"),
            ("scheduler/src/new/a.cpp", "", "no place"),
            ("hal/src/trik/a.cpp", '#include "sim/model.hpp"', "must not"),
            ("hal/src/trik/a.cpp", '#include "platform/futex.hpp"', "no private header"),
            ("hal/src/trik/a.cpp", "#include <sinew/detail/list.hpp>", "detail of scheduler"),
            ("hal/src/trik/a.cpp", "sinew::detail::List list;", "uses sinew::detail"),
            ("script/api/a.cpp", "#include <quickjs.h>", "only script/js"),
            ("script/api/a.cpp", '#include "js/engine.hpp"', "must not"),
        ]:
            with self.subTest(file=file, text=text):
                status, output = check(file, text)
                self.assertEqual(status, 1)
                self.assertIn(complaint, output)


if __name__ == "__main__":
    unittest.main()

"""Reads file names, and prints a line of arguments for each run of clang-tidy.

Most of a test file's time goes on GoogleTest's headers and ours, so the files of one test program
are linted together, in the batches in which they are compiled.
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

BATCH = 9  # as in tests/CMakeLists.txt

wanted = {Path(line).resolve(): line for line in sys.stdin.read().splitlines()}
programs: defaultdict[str, list[str]] = defaultdict(list)
for entry in json.loads(Path(sys.argv[1]).read_text(encoding="utf-8")):
    program = re.search(r"CMakeFiles/(\w+_test)\.dir/", entry["command"])
    if program and (name := wanted.pop(Path(entry["file"]).resolve(), None)):
        programs[program[1]].append(name)

for names in programs.values():
    for start in range(0, len(names), BATCH):
        *included, main = names[start : start + BATCH]
        includes = (f'"--extra-arg=-include{Path(name).resolve()}"' for name in included)
        print(main, "--checks=-bugprone-suspicious-include", *includes)
for name in wanted.values():
    print(name)

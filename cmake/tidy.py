"""Runs clang-tidy on the files named on standard input. Arguments: the build folder, and how many
runs there may be at a time.

Most of a file's time goes on its headers. So the files that share a folder and a target are joined
and linted as one, which stands in for the first of them: it gets that file's flags and
configuration, and the checks that look only at a main file see all of it. Only if that finds
something, which may be no more than a clash of private names, is each file linted by itself.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

TEST_BATCH = 9  # as tests/CMakeLists.txt compiles them, so that their names are known not to clash
INCLUDE = re.compile(r'#include [<"][^>"]+[>"]')
OBJECT_AND_SOURCE = re.compile(r" -o \S*CMakeFiles/(\w+)\.dir/.*")
HIDDEN_WARNINGS = re.compile(r"^\d+ warnings? .*generated\.\n", re.MULTILINE)


def batches(files: set[Path], build: Path) -> list[list[Path]]:
    """The longest come first, so that none is left running alone at the end."""
    alike: defaultdict[tuple[Path, str], list[Path]] = defaultdict(list)
    left = set(files)
    for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8")):
        file = Path(entry["file"]).resolve()
        if file in left:
            left.remove(file)
            alike[file.parent, OBJECT_AND_SOURCE.sub(r" \1", entry["command"])].append(file)

    found = [[file] for file in sorted(left)]
    for (_, flags_and_target), group in alike.items():
        size = TEST_BATCH if flags_and_target.endswith("_test") else len(group)
        found += (group[start : start + size] for start in range(0, len(group), size))
    return sorted(found, key=lambda batch: -sum(file.stat().st_size for file in batch))


def join(batch: list[Path]) -> str:
    """Drops each file's first mention of a header that an earlier file has included."""
    lines: list[str] = []
    included: set[str] = set()
    for file in batch:
        earlier = set(included)
        for line in file.read_text(encoding="utf-8").splitlines():
            if include := INCLUDE.match(line):
                included.add(include[0])
                if include[0] in earlier:
                    earlier.remove(include[0])
                    continue
            lines.append(line)
    return "\n".join(lines) + "\n"


def findings(file: Path, build: Path, *options: str) -> str:
    """Empty if the file is clean."""
    run = subprocess.run(["clang-tidy-22", "--quiet", "-p", build, *options, file], check=False,
                         stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    if run.returncode == 0:
        return ""
    return HIDDEN_WARNINGS.sub("", run.stdout) or f"{file}: clang-tidy gave {run.returncode}\n"


def joint_findings(batch: list[Path], build: Path) -> str:
    with TemporaryDirectory() as folder:
        joined, overlay = Path(folder, "joined"), Path(folder, "overlay.json")
        joined.write_text(join(batch), encoding="utf-8")
        stand_in = {"type": "file", "name": str(batch[0]), "external-contents": str(joined)}
        overlay.write_text(
            json.dumps({"version": 0, "use-external-names": False, "roots": [stand_in]},
                       ensure_ascii=False), encoding="utf-8")
        return findings(batch[0], build, f"--vfsoverlay={overlay}")


def is_clean(batch: list[Path], build: Path) -> bool:
    together = joint_findings(batch, build) if len(batch) > 1 else None
    if together == "":
        return True
    apart = "".join(findings(file, build) for file in batch)
    if together and not apart:
        cause = together.rpartition(" error: ")[2].partition("\n")[0]
        print(f"note: {batch[0].parent} is slow to lint, as its files clash: {cause}", flush=True)
    print(apart, end="", flush=True)
    return not apart


def main() -> int:
    build, jobs = Path(sys.argv[1]), int(sys.argv[2])
    files = {Path(line).resolve() for line in sys.stdin.read().splitlines()}
    with ThreadPoolExecutor(jobs) as pool:
        verdicts = list(pool.map(lambda batch: is_clean(batch, build), batches(files, build)))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())

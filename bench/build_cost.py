"""What the README's example costs to build and to ship, and what its twins in small/ do."""

import re
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from sample import RunFailed, Sample, output_of

UNITS = {"build_time": "ms", "build_size": "KiB"}
SIDES = ("Sinew", "Go", "Fiber")
# Every Linux system has these, so nobody has to ship them.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so")


def seconds_to_run(*words: object) -> float:
    start = time.perf_counter()
    output_of(*words)
    return time.perf_counter() - start


def build_with_cmake(target: str, build: Path) -> float:
    """The time is that of compiling and linking, without CMake's own look at the tree."""
    command = "cmake", "--build", build, "--target", target
    output_of(*command)
    idle = seconds_to_run(*command)
    for compiled in list((build / "bench/small/CMakeFiles" / f"{target}.dir").rglob("*.o")):
        compiled.unlink()
    return seconds_to_run("env", "CCACHE_DISABLE=1", *command) - idle


def build_with_go(program: Path) -> float:
    """Go's cache holds its library after the first build, but never a source in a new folder."""
    for _ in range(2):
        with TemporaryDirectory() as folder:
            source = shutil.copy(Path(__file__).with_name("small") / "pipeline.go", folder)
            program.unlink(missing_ok=True)
            seconds = seconds_to_run("go", "build", "-ldflags=-s -w", "-o", program, source)
    return seconds


def measure(side: str, workload: str, programs: Path) -> Sample:
    program = programs / f"small_{side.lower()}"
    if side == "Go":
        seconds, libraries = build_with_go(program), []
    else:
        seconds = build_with_cmake(program.name, programs.parent)
        libraries = [Path(path) for path in re.findall(r"=> (/.*) \(", output_of("ldd", program))]
    if output_of(program).split() != ["1", "4", "9", "16"]:
        raise RunFailed(f"{program} gave the wrong output")
    if workload == "build_time":
        return Sample(seconds * 1000)
    shipped = [program, *(path for path in libraries if not SYSTEM_LIBRARY.match(path.name))]
    return Sample(sum(path.stat().st_size for path in shipped) / 1024)

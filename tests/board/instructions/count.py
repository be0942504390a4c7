"""Counts the ARMv5 instructions and the system calls of a few operations, under qemu-user.

qemu logs each block of instructions as it translates it, and again each time that it runs it. Each
program is run with two numbers of repeats, and the difference leaves its start and its end out.
"""

import argparse
import os
import signal
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[2]
# qemu only imitates the kernel's helpers for user space. These are their lengths on an ARMv5, in
# Linux's arch/arm/kernel/entry-armv.S.
KERNEL_HELPERS = {0xFFFF0F60: ("__kuser_cmpxchg64", 9), 0xFFFF0FA0: ("__kuser_memory_barrier", 1),
                  0xFFFF0FC0: ("__kuser_cmpxchg", 5), 0xFFFF0FE0: ("__kuser_get_tls", 2)}
SYSTEM_CALL = "system call"
# Nanoseconds between readings of the clock that make the scheduler's maintenance due every time.
SLOW_CLOCK = 100_000
SCRIPT = "for (var i = 0; i < {count}; ++i) brick.sensor(A1).read();"


class Row(NamedTuple):
    name: str
    command: str
    repeats: int
    clock_step: int = 0


ROWS = [
    Row("yield", "board_switches yield {count}", 4000),
    Row("yield_with_maintenance", "board_switches yield {count}", 1000, SLOW_CLOCK),
    Row("round_trip", "board_switches round_trip {count}", 2000),
    Row("sensor_simulated", "sinew run {script}", 1000),
    Row("sensor_on_board", "sinew run {script} --robot trik --config {config}", 100, SLOW_CLOCK),
]


def tally(log) -> Counter[str]:
    """Instructions by function, and system calls under SYSTEM_CALL."""
    runs: Counter[bytes] = Counter()
    blocks: dict[int, list[bytes]] = {}
    block = None
    for line in log:
        if line.startswith(b"Trace"):  # Trace CPU: HOST [BASE/ADDRESS/FLAGS/FLAGS] FUNCTION
            runs[line] += 1
        elif line.startswith(b"IN:"):
            block = None
        elif line.startswith(b"0x"):  # ADDRESS: CODE MNEMONIC OPERANDS
            address, _, mnemonic, *_ = line.split()
            if block is None:
                block = blocks[int(address[:-1], 16)] = []
            block.append(mnemonic)
    counts: Counter[str] = Counter()
    for line, times in runs.items():
        address = int(line.split(b"/")[1], 16)
        if address in KERNEL_HELPERS:
            function, length = KERNEL_HELPERS[address]
            counts[function] += length * times
        else:
            function = line.partition(b"]")[2].decode().strip() or "(shared libraries)"
            counts[function] += len(blocks[address]) * times
            counts[SYSTEM_CALL] += blocks[address].count(b"svc") * times
    return counts


def run(row: Row, count: int, programs: Path) -> Counter[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".js") as script:
        print(SCRIPT.format(count=count), file=script, flush=True)
        program, *arguments = (word.format(count=count, script=script.name, config=HERE / "config")
                               for word in row.command.split())
        reading, writing = os.pipe()
        command = ["qemu-arm", "-cpu", "arm926", "-L", PROJECT / ".deps/armel",
                   "-d", "in_asm,exec,nochain", "-D", f"/dev/fd/{writing}",
                   "-E", f"LD_PRELOAD={programs / 'libboard_stand_ins.so'}",
                   "-E", f"CLOCK_STEP={row.clock_step}", programs / program, *arguments]
        with subprocess.Popen(command, pass_fds=[writing], restore_signals=False) as emulator:
            os.close(writing)
            with open(reading, "rb") as log:
                counts = tally(log)
    if emulator.returncode != 0:
        raise SystemExit(f"{row.name} ended with status {emulator.returncode}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev board count")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(row.name for row in ROWS))
    parser.add_argument("--functions", action="store_true", help="list the count of each function")
    parser.add_argument("--programs", type=Path, default=PROJECT / "build-armel/bin", metavar="FOLDER",
                        help="count another build's programs")
    options = parser.parse_args()
    if unknown := set(options.rows) - {row.name for row in ROWS}:
        parser.error(f"no row is called {unknown.pop()}")

    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # the controller has one core
    signal.signal(signal.SIGVTALRM, signal.SIG_IGN)  # turns off the engine's timer on CPU time
    print(f"{'':24}{'instructions':>14}{'system calls':>14}")
    for row in (row for row in ROWS if row.name in options.rows or not options.rows):
        counts = run(row, 2 * row.repeats, options.programs)
        counts.subtract(run(row, row.repeats, options.programs))
        calls = counts.pop(SYSTEM_CALL) / row.repeats
        print(f"{row.name:24}{counts.total() / row.repeats:14.0f}{calls:z14.1f}", flush=True)
        if options.functions:
            lines = (f"{count / row.repeats:10.0f}  {function}\n"
                     for function, count in counts.most_common() if count >= row.repeats)
            subprocess.run(["c++filt", "--no-params"], input="".join(lines), text=True, check=True)


if __name__ == "__main__":
    main()

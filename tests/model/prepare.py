"""Copies the scheduler's sources for the checks, with every mutant built in behind a switch.

prepare.py PROJECT OUTPUT  writes the copies, and subject.cpp, which includes those to be compiled.
prepare.py                 lists the mutants, as CHECK.MUTANT.
"""

import re
import sys
from pathlib import Path

from mutants import MUTANTS

COPIED = ["coro/include", "coro/src/context", "scheduler/include", "scheduler/src"]
# What else these call comes from the ordinary libraries, and the engine does not see its accesses.
COMPILED = ["coro/src/context/context.cpp"] + [
    f"scheduler/src/{pattern}.cpp"
    for pattern in ["platform/[!fm]*", "runtime/async/*", "runtime/fork_join/*",
                    "runtime/processor/*", "runtime/scheduler/*", "runtime/task/*",
                    "runtime/timer/*", "runtime/wait/*", "sync/*", "diagnostics/deadlock", "process/scheduler"]
]

# The only ways in which the checked code differs from the product: file, pattern, replacement.
ADAPTATIONS = [
    # The engine cannot see into assembly, so take the portable paths, which are ARM's.
    ("", r"\b__x86_64__\b", "MODEL_UNDEFINED"),
    # Let a lock be biased again within a short check.
    ("platform/lock.cpp", r"kProbation = \d+", "kProbation = 1"),
    ("platform/lock.cpp", r"kStreak = \d+", "kStreak = 1"),
    # Let a fork's owner stop locking within a short check.
    ("fork_join/region.cpp", r"kLockedSteps = \d+", "kLockedSteps = 1"),
    # Let sharing a lock cost enough for a consolidation, although steps here are so slow.
    ("processor/consolidation.cpp", r"kCostOfHandover = \d+ns", "kCostOfHandover = 40us"),
    ("processor/consolidation.cpp", r"kFewestHandovers = \d+", "kFewestHandovers = 16"),
    # The checks have at most two threads that push at once.
    ("platform/cross_thread_queue.hpp", r"kLanes = \d+", "kLanes = 2"),
    # Making a processor takes a step for each place in its caches.
    ("processor/stack_cache.hpp", r"\? 256 : 32", "? 4 : 4"),
    ("tls/tls_pool.hpp", r"kBatch = \d+", "kBatch = 1"),
    # Where ASan would be told that a task's block is free, tell the engine.
    ("runtime/task/blocks.hpp", r"__SANITIZE_ADDRESS__", "__GNUC__"),
    ("runtime/task/blocks.hpp", r"__asan_poison_memory_region", "model::retire"),
    ("runtime/task/blocks.hpp", r"__asan_unpoison_memory_region", "model::revive"),
]


def find_once(text: str, wanted: str, start: int, end: int) -> re.Match[str] | None:
    """Line breaks and indentation do not matter."""
    pattern = re.compile(r"\s*".join(map(re.escape, wanted.split())))
    matches = list(pattern.finditer(text, start, end))
    return matches[0] if len(matches) == 1 else None


def mutate(name: str, text: str) -> str:
    """Leaves out a mutant that no longer applies, whose test then fails."""
    insertions: list[tuple[int, str]] = []
    for mutant in MUTANTS:
        if not name.endswith(mutant.file):
            continue
        switch = f'model::is_mutant("{mutant.name}")'
        found: list[tuple[int, str]] = []
        for edit in mutant.edits:
            context = find_once(text, edit.context, 0, len(text))
            target = context and find_once(text, edit.target, *context.span())
            if not target:
                print(f"{name}: mutant {mutant.name} needs exactly one '{edit.context}'")
                break
            found.append((target.start(), edit.before.replace("SWITCH", switch)))
            found.append((target.end(), edit.after.replace("SWITCH", switch)))
        else:
            insertions += found
    for position, insertion in sorted(insertions, reverse=True):
        text = text[:position] + insertion + text[position:]
    return text


def write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def prepare(project: Path, output: Path) -> None:
    unused = set(ADAPTATIONS)
    for path in (path for folder in COPIED for path in (project / folder).rglob("*.[ch]pp")):
        name = path.relative_to(project).as_posix()
        text = mutate(name, path.read_text(encoding="utf-8"))
        for file, pattern, replacement in ADAPTATIONS:
            if name.endswith(file) and re.search(pattern, text):
                text = re.sub(pattern, replacement, text)
                unused.discard((file, pattern, replacement))
        write_if_changed(output / name, text)
    if unused:
        sys.exit(f"these adaptations no longer apply: {unused}")
    sources = (path for pattern in COMPILED for path in sorted(project.glob(pattern)))
    includes = (f'#include "{path.relative_to(project)}"\n' for path in sources)
    (output / "subject.cpp").write_text("".join(includes), encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        prepare(Path(sys.argv[1]), Path(sys.argv[2]))
    else:
        print(";".join(f"{mutant.check}.{mutant.name}" for mutant in MUTANTS))

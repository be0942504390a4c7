"""Checks that includes follow the layers that docs/architecture.md describes.

Each entry of a layer's list may include only the entries before it. Folders that share an entry may
include each other, unless SEPARATE forbids it. Across layers only public headers may be included,
and only those of earlier layers. Reads the names of the files to check from standard input.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS: dict[str, list[list[str]]] = {
    "coro": [["src"]],
    "scheduler": [["src/platform"], ["src/runtime"], ["src/sync", "src/io"], ["src/diagnostics"],
                  ["src/process"], ["compat"]],
    "hal": [["src/text"], ["src/graphics"], ["src/device"], ["src/bus", "src/safety"], ["src/net"],
            ["src/trik", "src/sim"]],
    "script": [["runtime"], ["api"], ["js"], ["server"], ["cli"]],
}
SEPARATE = [{"src/trik", "src/sim"}, {"src/sync", "src/io"}]
# Where a quoted include may start from, besides the including file's own folder.
ROOTS = ["src", "compat", "."]
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)[>"]', re.MULTILINE)


def place_of(file: Path) -> tuple[int, str] | None:
    """The rank and folder of a private file within its layer."""
    inside = file.relative_to(file.parts[0])
    for rank, folders in enumerate(LAYERS[file.parts[0]]):
        for folder in folders:
            if inside.is_relative_to(folder):
                return rank, folder
    return None


def fault_of_public(file: Path, header: str) -> str | None:
    layers = list(LAYERS)
    own = file.parts[0]
    if header == "quickjs.h" and not file.is_relative_to("script/js"):
        return "only script/js may name the engine"
    for layer in layers:
        if not Path(layer, "include", header).exists():
            continue
        if layers.index(layer) > layers.index(own):
            return f"{layer} is a later layer"
        if layer != own and "detail" in Path(header).parts:
            return f"that is a detail of {layer}"
    return None


def fault_of_private(file: Path, header: str) -> str | None:
    layer = Path(file.parts[0])
    folders = [file.parent, *(layer / root for root in ROOTS)]
    found = [folder / header for folder in folders if (folder / header).exists()]
    own = place_of(file)
    if not found or own is None:
        return "that is no private header of this layer, or this file is a public one"
    other = place_of(found[0].resolve().relative_to(Path.cwd()))
    if other is None or other[0] > own[0] or {own[1], other[1]} in SEPARATE:
        return f"{own[1]} must not depend on it"
    return None


def faults_of(file: Path) -> Iterator[str]:
    if file.parts[1] != "include" and place_of(file) is None:
        yield f"{file}: its folder has no place in the layers"
        return
    text = file.read_text(encoding="utf-8")
    for bracket, header in INCLUDE.findall(text):
        if fault := (fault_of_public if bracket == "<" else fault_of_private)(file, header):
            yield f"{file}: includes {header}, but {fault}"
    if file.parts[0] in ("hal", "script") and "sinew::detail" in text:
        yield f"{file}: uses sinew::detail"


def main() -> int:
    files = map(Path, sys.stdin.read().splitlines())
    faults = [fault for file in files if file.parts[0] in LAYERS for fault in faults_of(file)]
    print(*faults, sep="\n", end="\n" if faults else "")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

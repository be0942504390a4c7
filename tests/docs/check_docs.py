"""Checks the manual of the project whose folder is the argument.

Each C++ or JavaScript block follows a line `<!-- from: FILE -->`, and is a contiguous excerpt of
that file but for common indentation. Each relative link leads to a file, and to a heading if it
names one. Each test that docs/project/guarantees.md names, as `Suite.Name` or `Suite.*`, exists.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import filter as matching
from pathlib import Path
from textwrap import dedent
from urllib.parse import unquote, urlsplit

NEEDS_A_SOURCE = {"c", "cpp", "c++", "js", "javascript"}
FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*([^\s`]*)[^`]*")
SOURCE = re.compile(r"\s*<!-- from: (\S+) -->\s*")
HEADING = re.compile(r"#+ +(.*)")
INLINE_CODE = re.compile(r"(`+).*?\1")
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|^\[[^\]^]+\]:\s+(\S+)")
TEST_NAME = re.compile(r"`([A-Z]\w*\.(?:[A-Z]\w*|\*))`")
CPP_TEST = re.compile(r"^\w*TEST(?:_[FP])?\(\s*(\w+),\s*(\w+)", re.MULTILINE)
CMAKE_SUITE = re.compile(r"add_test\(NAME (\w+)\.")
CMAKE_NAME = re.compile(r"^\s*\w+\((?:NAME \w+\.)?([A-Z][a-z]\w*)", re.MULTILINE)


@dataclass
class Block:
    number: int
    fence: str
    language: str
    source: str | None
    lines: list[str] = field(default_factory=list)
    closed: bool = False


def read_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8-sig").splitlines()


def parse(page: Path) -> tuple[list[tuple[int, str]], list[Block]]:
    """Splits a page into numbered lines of prose, and fenced blocks."""
    prose: list[tuple[int, str]] = []
    blocks: list[Block] = []
    source = None
    for number, line in enumerate(read_lines(page), start=1):
        if blocks and not blocks[-1].closed:
            blocks[-1].closed = line.strip().startswith(blocks[-1].fence)
            if not blocks[-1].closed:
                blocks[-1].lines.append(line)
        elif fence := FENCE.fullmatch(line):
            blocks.append(Block(number, fence[1], fence[2].lower(), source))
            source = None
        elif line.strip():
            marker = SOURCE.fullmatch(line)
            source = marker[1] if marker else None
            prose.append((number, line))
    return prose, blocks


def is_excerpt(excerpt: list[str], lines: list[str]) -> bool:
    wanted = dedent("\n".join(excerpt))
    windows = (lines[start : start + len(excerpt)] for start in range(len(lines)))
    return bool(wanted.strip()) and any(dedent("\n".join(part)) == wanted for part in windows)


def block_problem(block: Block, root: Path) -> str | None:
    if not block.closed:
        return "the block is never closed"
    if block.source is None:
        needed = block.language in NEEDS_A_SOURCE
        return "the block has no <!-- from: FILE --> line" if needed else None
    if not (root / block.source).is_file():
        return f"{block.source} does not exist"
    if not is_excerpt(block.lines, read_lines(root / block.source)):
        return f"the block is not an excerpt of {block.source}"
    return None


def anchors(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    found: set[str] = set()
    for _, line in parse(page)[0]:
        if heading := HEADING.fullmatch(line):
            anchor = plain = re.sub(r"[^\w\- ]", "", heading[1].strip().lower()).replace(" ", "-")
            repeats = 0
            while anchor in found:
                repeats += 1
                anchor = f"{plain}-{repeats}"
            found.add(anchor)
    return found


def link_problem(link: str, page: Path) -> str | None:
    url = urlsplit(link)
    if url.scheme or url.netloc:
        return None
    target = page.parent / unquote(url.path) if url.path else page
    if not target.exists():
        return f"the link {link} leads to no file"
    if url.fragment and target.suffix == ".md" and unquote(url.fragment) not in anchors(target):
        return f"the link {link} leads to no heading"
    return None


def declared_tests(root: Path) -> set[str]:
    """A CMake file may give a suite in one place, and pass names to a function in others."""
    tests: set[str] = set()
    for source in root.glob("tests/**/*.cpp"):
        tests.update(map(".".join, CPP_TEST.findall(source.read_text(encoding="utf-8"))))
    for script in root.glob("tests/**/CMakeLists.txt"):
        text = script.read_text(encoding="utf-8")
        for suite in CMAKE_SUITE.findall(text):
            tests.update(f"{suite}.{name}" for name in CMAKE_NAME.findall(text))
    return tests


def missing_tests(prose: list[tuple[int, str]], root: Path) -> Iterator[tuple[int, str]]:
    tests = declared_tests(root)
    for number, line in prose:
        for name in TEST_NAME.findall(line):
            if not matching(tests, name):
                yield number, f"there is no test {name}"


def problems(root: Path) -> Iterator[str]:
    if not (root / "README.md").is_file():
        yield "README.md does not exist"
    patterns = "*.md", "bench/*.md", "examples/**/*.md", "docs/**/*.md"
    for page in sorted(page for pattern in patterns for page in root.glob(pattern)):
        prose, blocks = parse(page)
        found = [(block.number, block_problem(block, root)) for block in blocks]
        for number, line in prose:
            for link in LINK.finditer(INLINE_CODE.sub("", line)):
                found.append((number, link_problem(link[1] or link[2], page)))
        if page.name == "guarantees.md":
            found.extend(missing_tests(prose, root))
        for number, problem in found:
            if problem:
                yield f"{page.relative_to(root)}:{number}: {problem}"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1]))) or 0)

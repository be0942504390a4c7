"""Makes the archive for a TRIK controller. Arguments: the armel `sinew` program, the archive, and
the folders into which Debian's libraries and its QuickJS were unpacked.

The firmware's libraries differ from one release to the next, so the archive has its own copy of
each, down to the C library and the loader. A static program would not do, as it cannot load Cairo.
"""

import gzip
import hashlib
import io
import re
import subprocess
import sys
import tarfile
from pathlib import Path

HERE = Path(__file__).parent
TRIPLET = "arm-linux-gnueabi"
HOME = b"/opt/sinew"  # as in toolchains/armel.cmake
SIZE_LIMIT = 10_000_000
LIBRARY_NAME = re.compile(rb"(?<=\0)lib[\w.+-]+\.so\.\d+(?=\0)")
# It is several times the size of all the rest, and only simulated worlds have SVG pictures.
LEFT_OUT = {"librsvg-2.so.2"}
# Leaves out only iconv's tables for the older encodings of Chinese, Japanese and Korean, which would
# be a fifth of the archive.
LARGEST_CONVERTER = 75_000
# Libraries that look for their data at a path compiled into them. The environment could name
# another, but would pass it on to the firmware's programs too.
DATA_PATHS = {
    "libc.so.6": (f"/usr/lib/{TRIPLET}/gconv".encode(), HOME + b"/lib/gconv"),
    "libfontconfig.so.1": (b"/etc/fonts", HOME),
}


def needed_by(file: Path) -> set[str]:
    listing = subprocess.check_output([f"{TRIPLET}-readelf", "--dynamic", file], text=True)
    return set(re.findall(r"\(NEEDED\).*\[(.+)\]", listing))


def libraries_of(program: Path, folder: Path) -> set[str]:
    """Those that it links, those that it names in order to load them later, and all of theirs."""
    named = {name.decode() for name in LIBRARY_NAME.findall(program.read_bytes())}
    found: set[str] = set()
    wanted = needed_by(program) | named - LEFT_OUT
    while wanted:
        found.add(name := wanted.pop())
        if not (folder / name).exists():
            sys.exit(f"sinew needs {name}: add its package to cross_libraries in ports.sh")
        wanted |= needed_by(folder / name) - found
    return found


def relocated(library: bytes, old: bytes, new: bytes) -> bytes:
    """Pads with slashes, since the code may depend on the path's length."""
    if old not in library or len(new) > len(old):
        sys.exit(f"cannot make a library look in {new.decode()} in place of {old.decode()}")
    return library.replace(old, new.rjust(len(old), b"/"))


def stripped(program: Path) -> bytes:
    """Keeps the names of functions, for the backtrace of a crash."""
    copy = program.with_suffix(".stripped")
    subprocess.check_call([f"{TRIPLET}-strip", "--strip-debug", "--discard-all", "-o", copy, program])
    contents = copy.read_bytes()
    copy.unlink()
    return contents


def licences(root: Path, used: set[Path]) -> dict[str, bytes]:
    """The copyright file of each package that owns one of the `used` files."""
    found = {}
    for package in (root / ".packages").iterdir():
        version, *paths = package.read_text(encoding="utf-8").splitlines()
        if any(not (file := root / path).is_symlink() and file.resolve() in used for path in paths):
            text = (root / "usr/share/doc" / package.name / "copyright").read_bytes()
            found[f"licences/{package.name}"] = f"Debian's {package.name} {version}\n\n".encode() + text
    return found


def contents(program: Path, root: Path, quickjs: Path) -> dict[str, bytes]:
    folder = root / "usr/lib" / TRIPLET
    debian = {f"lib/{name}": folder / name for name in libraries_of(program, folder)}
    debian |= {f"lib/{file.relative_to(folder)}": file
               for file in (folder / "gconv").rglob("*")
               if file.is_file() and file.stat().st_size < LARGEST_CONVERTER}
    debian["fonts/DejaVuSans.ttf"] = root / "usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
    ours = {name: HERE / f"{name}.sh" for name in ("install", "uninstall", "start")}
    ours |= {name: HERE / name for name in ("common.sh", "fonts.conf")}
    ours["sinew-service"] = HERE / "../../script/server/sinew-service"

    files = {name: source.read_bytes() for name, source in (debian | ours).items()}
    files["bin/sinew"] = stripped(program)
    for name, (old, new) in DATA_PATHS.items():
        files[f"lib/{name}"] = relocated(files[f"lib/{name}"], old, new)
    files |= licences(root, {source.resolve() for source in debian.values()})
    files |= licences(quickjs, {(quickjs / "usr/include/quickjs/quickjs.h").resolve()})
    files["checksums"] = "".join(f"{hashlib.md5(data).hexdigest()}  {name}\n"
                                 for name, data in sorted(files.items())).encode()
    return files


def pack(files: dict[str, bytes]) -> bytes:
    """Has no real dates, so the same files give the same archive."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, data in sorted(files.items()):
            entry = tarfile.TarInfo(f"sinew-board/{name}")
            entry.size = len(data)
            entry.mtime = 1  # tar may warn of 0, and of a time ahead of the robot's unset clock
            entry.mode = 0o755 if data.startswith((b"#!", b"\x7fELF")) else 0o644
            archive.addfile(entry, io.BytesIO(data))
    return gzip.compress(packed.getvalue(), mtime=0)


def main() -> None:
    program, archive, root, quickjs = map(Path, sys.argv[1:])
    files = contents(program, root, quickjs)
    packed = pack(files)
    if len(packed) >= SIZE_LIMIT:
        sys.exit(f"the archive has {len(packed)} bytes, and must stay under {SIZE_LIMIT}")
    archive.parent.mkdir(parents=True, exist_ok=True)
    archive.write_bytes(packed)
    print(f"{archive}: {len(packed) / 1e6:.1f} MB, and {sum(map(len, files.values())) / 1e6:.1f} MB unpacked")


if __name__ == "__main__":
    main()

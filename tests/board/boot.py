"""Tests the board's archive on a real ARM kernel, with one core and 192 MB under qemu-system.

It makes a disk that imitates TRIK's firmware, and boots it once for each stage of guest/stages.sh.
The machine has no network card. Its devices stand in for the controller's:

- a clock chip with 56 bytes of memory, at the coprocessor's I2C address, keeps the last power that
  each motor was given;
- a keyboard, into whose evdev node the tests write key presses;
- a screen of 240 by 320.
"""

import argparse
import select
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent.parent
KERNEL = PROJECT / ".deps/guest-kernel"
PACKAGES = PROJECT / ".deps/guest"
PROGRAMS = PROJECT / "build-armel/bin"
WORK = PROJECT / "build-armel/guest"

MODULES = ["virtio_mmio", "virtio_blk", "crc32c_generic", "ext4", "virtio_gpu", "virtio_input", "evdev",
           "i2c_versatile", "i2c_dev", "dummy"]
# Each stage, and whether the system calls that Linux 4.14 lacks are refused in it.
STAGES = [("lose_power", True), ("install", True), ("use_and_upgrade", True),
          ("use_and_switch_off", False), ("uninstall", False), ("stock_again", False)]
SILENCE_LIMIT = 600  # seconds; only there to end a hang
LAST_WORDS = (b"reboot: ", b"sysrq: Resetting", b"Kernel panic")


def put(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def make_initramfs(release: str) -> Path:
    root = WORK / "initramfs"
    put(PACKAGES / "bin/busybox", root / "busybox")
    put(HERE / "guest/initramfs.sh", root / "init")
    if not (KERNEL / "lib/modules" / release / "modules.dep").exists():
        subprocess.check_call(["depmod", "--basedir", KERNEL, release])
    listing = subprocess.check_output(["modprobe", "--dirname", KERNEL, "--set-version", release,
                                       "--show-depends", "--all", *MODULES], text=True)
    modules = dict.fromkeys(line.split()[1] for line in listing.splitlines() if line.startswith("insmod"))
    for number, module in enumerate(map(Path, modules)):
        put(module, root / f"modules/{number:02}-{module.name}")
    image = WORK / "initramfs.cpio"
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    subprocess.run(["cpio", "--quiet", "-o", "-H", "newc", "-O", image], input=names, text=True,
                   cwd=root, check=True)
    return image


def make_disk() -> Path:
    root = WORK / "root"
    shutil.copytree(PACKAGES, root, symlinks=True)
    shutil.copytree(HERE / "guest", root / "test")
    put(HERE / "guest/inittab", root / "etc/inittab")
    put(PROJECT / "build/sinew-board.tar.gz", root / "test")
    put(PROJECT / "tests/hal/board/mock/system-config.xml", root / "test")
    shutil.copytree(PROJECT / "examples/robot", root / "test/examples")
    for name in ("js_test", "old_kernel"):
        put(PROGRAMS / name, root / "test")
    image = WORK / "disk.ext4"
    subprocess.check_call(["mke2fs", "-q", "-t", "ext4", "-d", root, image, "300M"],
                          stdout=subprocess.DEVNULL)
    return image


def boot(release: str, initramfs: Path, disk: Path, variables: str) -> bytes:
    """Shows the console until the machine stops, and returns it."""
    command = [
        "qemu-system-arm", "-M", "vexpress-a9", "-smp", "1", "-m", "192", "-nic", "none",
        "-display", "none", "-monitor", "none", "-serial", "stdio", "-no-reboot",
        "-audiodev", "none,id=mute", "-global", "pl041.audiodev=mute",
        "-kernel", KERNEL / f"boot/vmlinuz-{release}", "-initrd", initramfs,
        "-dtb", KERNEL / f"usr/lib/linux-image-{release}/vexpress-v2p-ca9.dtb",
        "-append", f"console=ttyAMA0 loglevel=1 {variables}",
        "-drive", f"if=none,id=disk,format=raw,cache=unsafe,file={disk}",
        "-global", "virtio-mmio.force-legacy=false",
        "-device", "virtio-blk-device,drive=disk", "-device", "virtio-keyboard-device",
        "-device", "virtio-gpu-device,xres=240,yres=320", "-device", "ds1338,address=0x48"]
    console = b""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, bufsize=0) as machine:
        try:
            while not any(words in console for words in LAST_WORDS):
                if not select.select([machine.stdout], [], [], SILENCE_LIMIT)[0]:
                    sys.exit("the machine hangs")
                if not (text := machine.stdout.read(4096)):
                    break
                console += text
                sys.stdout.buffer.write(text.replace(b"\r", b""))
                sys.stdout.flush()
        finally:
            machine.kill()
    return console


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev board test")
    parser.add_argument("--repeat", type=int, default=1000, metavar="N",
                        help="how often to run the preemption tests")
    repeat = parser.parse_args().repeat

    shutil.rmtree(WORK, ignore_errors=True)
    release = next((KERNEL / "lib/modules").iterdir()).name
    initramfs, disk = make_initramfs(release), make_disk()
    for stage, is_old in STAGES:
        print(f"\n=== {stage}" + (", with only the system calls of Linux 4.14" if is_old else ""), flush=True)
        share = (repeat + is_old) // 2  # two stages share the repeats
        console = boot(release, initramfs, disk, f"stage={stage} old={int(is_old)} repeat={share}")
        if b"STAGE PASSED" not in console or b"STAGE FAILED" in console:
            sys.exit(f"\n{stage} failed; the machine's disk is {disk}")
    print(f"\nEvery stage passed on Linux {release}.")


if __name__ == "__main__":
    main()

"""The board's install and uninstall, on a folder that stands for the board's disk.

Commands that the tests must control are scripts on the PATH, and so is the archive's loader.
`./dev board test` runs the real archive on a real kernel.
"""

import hashlib
import itertools
import os
import shutil
import subprocess
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

SOURCE = Path(__file__).resolve().parents[2] / "cmake/board"
STOCK = ("id:5:initdefault:\n#S0:5:respawn:/sbin/getty\ntg:5:respawn:/etc/trik/trikGui.sh\n"
         "ms:5:respawn:/etc/trik/current-media-sensor\ngs:5:respawn:/etc/trik/current-gamepad-service\n")
# Ends the whole script, as a power cut would, in place of the change that has the number $CUT.
CUTTER = '''read -r done <"$COUNT"; echo $((done + 1)) >"$COUNT"
if [ "$done" = "${CUT:-}" ]; then kill -9 0; fi
'''


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    path.chmod(0o755)


class Installer(unittest.TestCase):
    def setUp(self) -> None:
        folder = TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.root, self.archive = self.folder / "root", self.folder / "the archive"
        self.inittab = self.root / "etc/inittab"
        self.settings = self.root / "etc/default/sinew"

        files = {name: (SOURCE / f"{name}.sh").read_text() for name in ("install", "uninstall", "start")}
        files["common.sh"] = (SOURCE / "common.sh").read_text()
        files["lib/ld-linux.so.3"] = '#!/bin/sh\necho "$*" >&2; exit "${CHECK:-0}"\n'
        files["checksums"] = "".join(f"{hashlib.md5(text.encode()).hexdigest()}  {name}\n"
                                     for name, text in files.items())
        for name, text in files.items():
            write(self.archive / name, text)
        commands = {name: f'{CUTTER}exec {shutil.which(name)} "$@"' for name in ("cp", "ln", "mv", "rm", "chmod")}
        commands |= {"sync": "", "ip": "echo 'default via 10.0.0.1 dev wlan0'; echo '10.0.0.0/24 dev wlan0'",
                     "uname": 'if [ "$1" = -m ]; then echo "${MACHINE:-armv5tejl}"; else echo "${LINUX:-4.14.108+}"; fi'}
        for name, text in commands.items():
            write(self.folder / "bin" / name, f"#!/bin/sh\n{text}\n")
        self.make_stock()

    def make_stock(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        write(self.inittab, STOCK)
        write(self.root / "sbin/reboot", "#!/bin/sh\necho rebooted\n")
        write(self.root / "home/root/trik/scripts/mine.js", "print(1)")
        write(self.root / "home/root/trik/localSettings.ini", "[General]\r\nhullNumber=12\r\n")
        (self.root / "etc/rc5.d").mkdir()
        (self.root / "etc/rc5.d/S09xserver-nodm").symlink_to("../init.d/xserver-nodm")

    def attempt(self, script: str, **variables: str) -> subprocess.CompletedProcess[str]:
        write(self.folder / "count", "0\n")
        environment = {"PATH": f"{self.folder}/bin:{os.environ['PATH']}", "SINEW_ROOT": str(self.root),
                       "COUNT": str(self.folder / "count"), **variables}
        return subprocess.run([self.archive / script], env=environment, text=True, capture_output=True,
                              start_new_session=True, check=False)

    def complete(self, script: str, **variables: str) -> str:
        result = self.attempt(script, **variables)
        self.assertEqual((result.returncode, result.stdout.split()[-1:]), (0, ["rebooted"]), result.stderr)
        return result.stderr

    def disk(self) -> dict[Path, str]:
        return {path: os.readlink(path) if path.is_symlink() else path.read_text()
                for path in self.root.rglob("*") if path.is_symlink() or path.is_file()}

    def boots_into(self) -> str:
        """Fails unless exactly one shell is started, and has what it needs."""
        lines = self.inittab.read_text().splitlines()
        started = [line[:2] for line in lines if line.startswith(("tg:", "gs:", "sw:"))]
        self.assertIn("id:5:initdefault:", lines)
        if started == ["tg", "gs"]:
            self.assertTrue((self.root / "etc/rc5.d/S09xserver-nodm").is_symlink())
            return "trik"
        self.assertEqual(started, ["sw"])
        subprocess.run(["md5sum", "--quiet", "-c", "checksums"], cwd=self.root / "opt/sinew", check=True)
        self.assertEqual(os.readlink(self.root / "usr/local/bin/sinew"), "/opt/sinew/bin/sinew")
        self.assertIn("--listen", self.settings.read_text())
        return "sinew"

    def test_installs_twice_and_uninstalls_to_what_was_there(self) -> None:
        stock = self.disk()
        self.assertIn("--allow 10.0.0.0/24 --allow 127.0.0.1 --allow 192.168.77.0/24\n",
                      self.complete("install", LINUX="5.4.0"))
        self.assertEqual(self.boots_into(), "sinew")
        self.assertEqual(list(self.root.glob("etc/rc5.d/S*")), [])
        hull = self.root / "home/root/trik/sinew-mailbox.txt"
        self.assertEqual(hull.read_text(), "12\n")

        installed = self.inittab.read_text()
        kept = {self.settings: 'OPTIONS="--listen 10.9.9.9"\n', hull: "3\n"}
        for path, text in kept.items():
            write(path, text)
        self.assertIn("--listen 10.9.9.9\n", self.complete("install"))
        self.assertEqual(self.inittab.read_text(), installed)
        self.assertEqual(sorted(os.listdir(self.root / "opt")), ["sinew", "sinew.2"])
        for _ in range(2):
            self.complete("uninstall")
            self.assertEqual(self.disk(), stock | kept)

    def test_refuses_what_cannot_work_and_changes_nothing(self) -> None:
        def expect_refusal(cause: str, **variables: str) -> None:
            before = self.disk()
            result = self.attempt("install", **variables)
            self.assertEqual(result.returncode, 1)
            self.assertIn(cause, result.stderr)
            self.assertEqual(self.disk(), before)

        for release in ("3.6.7", "3.18.1", "4.9.0-rc1"):
            expect_refusal(f"has Linux {release}, and Sinew needs 4.14", LINUX=release)
        expect_refusal("this machine is x86_64", MACHINE="x86_64")
        expect_refusal("cannot start with this robot's configuration", CHECK="2")
        write(self.archive / "start", "")
        expect_refusal("damaged")
        write(self.inittab, "id:2:initdefault:\n")
        expect_refusal("not TRIK's firmware")

    def test_takes_over_an_installation_by_hand(self) -> None:
        by_hand = STOCK.replace("tg:", "#tg:").replace("gs:", "#gs:")
        write(self.inittab, by_hand + "sw:5:respawn:/etc/trik/sinew-service")
        write(self.root / "usr/local/bin/sinew", "an older program")
        self.complete("install")
        self.assertEqual(self.boots_into(), "sinew")
        self.complete("uninstall")
        self.assertEqual(self.inittab.read_text(), STOCK)

    def test_leaves_the_gamepad_service_if_the_settings_do(self) -> None:
        self.complete("install")
        write(self.settings, "OPTIONS=--no-gamepad-port")
        self.complete("install")
        self.assertIn("\ngs:5:", self.inittab.read_text())

    def test_a_cut_at_any_step_leaves_a_robot_that_boots_and_can_finish(self) -> None:
        for before, script, seen in [([], "install", {"trik", "sinew"}), (["install"], "install", {"sinew"}),
                                     (["install"], "uninstall", {"trik", "sinew"})]:
            shells = set()
            for step in itertools.count():
                self.make_stock()
                for earlier in before:
                    self.complete(earlier)
                if self.attempt(script, CUT=str(step)).returncode == 0:
                    break
                shells.add(self.boots_into())
                self.complete(script)
                self.assertEqual(self.boots_into(), "sinew" if script == "install" else "trik")
            self.assertEqual(shells, seen)


if __name__ == "__main__":
    unittest.main()

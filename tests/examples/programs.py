"""Starts the HTTPS example, and the servers and clients that it is tested with, on loopback."""

import os
import socket
import ssl
import subprocess
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

EXAMPLES = Path(os.environ["EXAMPLES"])
# A time limit in milliseconds that only a hung test reaches.
NEVER = 60_000


def output_of(*command: object, **options) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def until(condition: Callable[[], bool]) -> None:
    """For what no event reports. CTest's time limit ends the wait."""
    while not condition():
        time.sleep(0.005)


def make_certificate(path: Path) -> None:
    """A self-signed certificate for "localhost", and its key, in one file."""
    path.write_text(output_of(
        "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
        "-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost", "-keyout", "-",
        stderr=subprocess.DEVNULL))


class ProgramTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, *command: object, **options) -> subprocess.Popen:
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        process = subprocess.Popen(list(map(str, command)), **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process


class ServiceTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.certificate = self.folder / "localhost.pem"
        make_certificate(self.certificate)
        self.tls = ssl.create_default_context(cafile=self.certificate)
        self.start_redis()

    def start_redis(self) -> None:
        self.redis = self.start("redis-server", "--port", 0, "--unixsocket", self.folder / "redis",
                                "--save", "", cwd=self.folder)
        next(line for line in self.redis.stdout if "ready to accept" in line.lower())

    def ask_redis(self, *words: str) -> str:
        return output_of("redis-cli", "-s", self.folder / "redis", *words).strip()

    def await_blocked_clients(self, count: int) -> None:
        until(lambda: f"blocked_clients:{count}" in self.ask_redis("INFO", "clients").split())

    def start_service(self, timeout: int = NEVER, grace: int = NEVER) -> None:
        self.service = self.start(EXAMPLES / "https_service", self.certificate, self.certificate,
                                  self.folder / "redis", 0, timeout, grace)
        self.port = int(self.service.stdout.readline().removeprefix("listening on 127.0.0.1:"))

    def finish_service(self, cancelled: int = 0) -> str:
        """Waits for the end that SIGTERM brings, and returns the errors that were printed."""
        output, errors = self.service.communicate()
        self.assertEqual(self.service.returncode, 0, errors)
        self.assertEqual(output, f"drained, and cancelled {cancelled} connections\n")
        return errors

    def stop_service(self) -> str:
        self.service.terminate()
        return self.finish_service()

    def connect(self) -> ssl.SSLSocket:
        plain = socket.create_connection(("127.0.0.1", self.port))
        client = self.tls.wrap_socket(plain, server_hostname="localhost")
        self.addCleanup(client.close)
        return client

    def curl_command(self, path: str, *options: object) -> list[object]:
        return ["curl", "--silent", "--noproxy", "*", "--cacert", self.certificate, "--ipv4",
                *options, f"https://localhost:{self.port}{path}"]

    def curl(self, path: str, *options: object) -> str:
        """The body, and then the status."""
        return output_of(*self.curl_command(path, "--write-out", "%{http_code}", *options))

    def wrk(self, requests: int) -> None:
        """Fails on any answer but 200. wrk then vanishes, with requests under way."""
        self.ask_redis("SET", "/values/load", "first")
        script = Path(__file__).with_name("load.lua")
        wrk = self.start("wrk", "-t1", "-c32", "-d1000s", "--timeout", "1000s", "-s", script,
                         f"https://127.0.0.1:{self.port}", "--", requests)
        output = wrk.communicate()
        self.assertEqual(wrk.returncode, 7, output)

    def sockets_of_clients(self) -> int:
        """How many TCP connections the service still holds."""
        process = Path(f"/proc/{self.service.pid}")
        rows = [line.split() for line in (process / "net/tcp").read_text().splitlines()[1:]]
        return sum(row[1].endswith(f":{self.port:04X}") and row[9] != "0" for row in rows) - 1

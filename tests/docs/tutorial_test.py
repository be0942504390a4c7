"""Does over loopback what the tutorial tells its reader to do, and checks what it promises.

The arguments are the echo server, the chat server and, in a cross build, the emulator's command.
Every step waits for a line from the server, so CTest's time limit is the only clock.
"""

import signal
import socket
import subprocess
import sys
import unittest
from contextlib import suppress
from typing import TextIO

ECHO_SERVER, CHAT_SERVER, *EMULATOR = sys.argv[1:]
OVERLONG_LINE = "x" * (65 << 10)


def say(client: TextIO, line: str) -> None:
    client.write(line + "\n")
    client.flush()


def overflow(client: TextIO) -> None:
    with suppress(ConnectionError), client:  # the server may hang up before the end of the line
        say(client, OVERLONG_LINE)


class Tutorial(unittest.TestCase):
    def start(self, program: str) -> None:
        self.server = subprocess.Popen(
            [*EMULATOR, program], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        self.addCleanup(self.server.communicate)
        self.addCleanup(self.server.kill)
        self.port = int(self.server.stdout.readline().removeprefix("listening on 127.0.0.1:"))

    def connect(self) -> TextIO:
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            return connection.makefile("rw")  # the file keeps the connection open

    def join(self, name: str) -> TextIO:
        client = self.connect()
        self.assertEqual(client.readline(), "What is your name?\n")
        say(client, name)
        self.assertEqual(client.readline(), f"{name} joined\n")
        return client

    def test_echo_serves_one_client_while_another_is_silent(self) -> None:
        self.start(ECHO_SERVER)
        with self.connect(), self.connect() as second:
            say(second, "hello")
            self.assertEqual(second.readline(), "hello\n")

    def test_one_clients_error_ends_the_echo_server(self) -> None:
        self.start(ECHO_SERVER)
        overflow(self.connect())
        self.assertEqual(self.server.wait(), 1)

    def test_chat_tells_everyone_who_joins_speaks_and_leaves(self) -> None:
        self.start(CHAT_SERVER)
        with self.join("Ann") as ann:
            with self.join("Bob") as bob:
                say(bob, "hello")
                self.assertEqual(bob.readline(), "Bob: hello\n")
            heard = [ann.readline() for _ in range(3)]
        self.assertEqual(heard, ["Bob joined\n", "Bob: hello\n", "Bob left\n"])

    def test_chat_outlives_one_clients_error_and_ends_on_ctrl_c(self) -> None:
        self.start(CHAT_SERVER)
        overflow(self.join("Bob"))
        self.assertIn("dropped a client: ", self.server.stderr.readline())
        with self.join("Ann") as ann:
            self.server.send_signal(signal.SIGINT)
            self.assertEqual(ann.read(), "")
        self.assertEqual(self.server.wait(), 130)


if __name__ == "__main__":
    # A background job ignores SIGINT, and the servers would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    unittest.main(argv=sys.argv[:1])

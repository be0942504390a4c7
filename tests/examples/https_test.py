"""The HTTPS examples against curl, wrk, Redis, and Python's TLS, HTTP and websockets packages."""

import asyncio
import socket
import ssl
import struct
import subprocess
import threading
import unittest
from contextlib import suppress
from http.client import HTTPResponse
from http.server import BaseHTTPRequestHandler, HTTPServer

import websockets
from programs import EXAMPLES, ProgramTest, ServiceTest, make_certificate, until

GET = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"


def response_from(client: ssl.SSLSocket) -> HTTPResponse:
    response = HTTPResponse(client)
    response.begin()
    response.body = response.read()
    return response


def reset(client: socket.socket) -> None:
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()


class Requests(ServiceTest):
    def test_curl_stores_and_fetches_and_the_request_id_reaches_a_child_task(self) -> None:
        self.start_service()
        self.assertEqual(self.curl("/"), "hello\n200")
        self.assertEqual(self.curl("/values/a"), "404")
        value = "два\nслова %s " * 2000
        headers = self.curl("/values/a", "-X", "PUT", "--data-raw", value, "--include")
        self.assertIn("X-Request-Id: 3\n", headers)
        self.assertEqual(self.ask_redis("GET", "writer of /values/a"), "3")
        self.assertEqual(self.curl("/values/a", "--http1.0"), value + "200")
        self.assertEqual(self.curl("/", "--tls-max", "1.2"), "hello\n200")
        self.assertEqual(self.stop_service(), "")

    def test_pipelined_and_dribbled_requests_are_answered_in_order(self) -> None:
        self.start_service()
        client = self.connect()
        for byte in GET:
            client.send(bytes([byte]))
        client.sendall(GET + b"GET /nothing HTTP/1.1\r\nConnection: close\r\n\r\n")
        with client.makefile() as answers:
            statuses = [line.split()[1] for line in answers if line.startswith("HTTP/1.1")]
        self.assertEqual(statuses, ["200", "200", "404"])

    def test_oversized_and_malformed_requests_get_their_status(self) -> None:
        self.start_service()
        large = self.folder / "large"
        large.write_bytes(b"x" * 900_000)
        self.assertEqual(self.curl("/values/a", "--upload-file", large), "413")
        self.assertEqual(self.curl("/values/a", "-T", large, "-H", "Transfer-Encoding: chunked",
                                   "-H", "Expect:"), "413")
        self.assertEqual(self.curl("/", "-H", "Long: " + "x" * 20_000), "431")
        put = b"PUT /values/a HTTP/1.1\r\nContent-Length: 8000000\r\n\r\n"
        for request, status in (b"nonsense\r\n\r\n", 400), (put + bytes(8_000_000), 413):
            with self.connect() as client:
                client.sendall(request)
                self.assertEqual(response_from(client).status, status)
        self.assertEqual(self.ask_redis("EXISTS", "/values/a"), "0")
        self.assertEqual(self.stop_service(), "")

    def test_slow_clients_and_slow_answers_time_out(self) -> None:
        self.start_service(timeout=200)

        def gets(request: bytes, status: int) -> bool:
            # On a loaded machine an earlier step may be the one that times out.
            with suppress(OSError), self.connect() as client:
                client.sendall(request)
                return response_from(client).status == status
            return False

        with socket.create_connection(("127.0.0.1", self.port)) as never_shakes_hands:
            self.assertEqual(never_shakes_hands.recv(1), b"")
        until(lambda: gets(b"GET / HTTP/1.1\r\nHost", 408))
        until(lambda: gets(b"PUT /values/a HTTP/1.1\r\nContent-Length: 9\r\n\r\nhalf", 408))
        until(lambda: gets(b"GET /jobs HTTP/1.1\r\n\r\n", 504))
        self.await_blocked_clients(0)

    def test_a_client_that_never_reads_is_dropped(self) -> None:
        self.start_service(timeout=200)
        self.ask_redis("SETRANGE", "/values/large", "60000", "x")
        with self.assertRaises(OSError), self.connect() as client:
            while True:
                client.sendall(b"GET /values/large HTTP/1.1\r\n\r\n" * 100)
        until(lambda: self.sockets_of_clients() == 0)

    def test_clients_that_vanish_at_any_point_leave_nothing_behind(self) -> None:
        self.start_service()
        self.ask_redis("SETRANGE", "/values/large", "4000000", "x")
        for leave in reset, socket.socket.close:
            leave(socket.create_connection(("127.0.0.1", self.port)))
            for request in b"", GET[:9], GET, b"GET /values/large HTTP/1.1\r\n\r\n" * 3:
                client = self.connect()
                client.sendall(request)
                leave(client)
        with socket.create_connection(("127.0.0.1", self.port)) as without_tls:
            without_tls.sendall(GET)
        self.wrk(2000)
        until(lambda: self.sockets_of_clients() == 0)
        self.assertEqual(self.curl("/"), "hello\n200")
        self.assertEqual(self.stop_service(), "")

    def test_the_pool_keeps_to_its_limit_and_outlives_redis(self) -> None:
        self.start_service()
        clients = [self.connect() for _ in range(20)]
        for client in clients:
            client.sendall(b"GET /jobs HTTP/1.1\r\n\r\n")
        self.await_blocked_clients(8)
        self.ask_redis("RPUSH", "jobs", *map(str, range(20)))
        self.assertEqual({int(response_from(client).body) for client in clients}, set(range(20)))
        self.assertIn("connected_clients:9", self.ask_redis("INFO", "clients").split())

        self.redis.terminate()
        self.redis.wait()
        self.assertEqual(self.curl("/values/a"), "502")
        self.start_redis()
        self.assertEqual(self.curl("/values/a"), "404")
        self.assertIn("request 21 failed: cannot connect to ", self.stop_service())


class Draining(ServiceTest):
    def test_sigterm_closes_idle_connections_and_lets_a_request_finish(self) -> None:
        self.start_service()
        idle = self.connect()
        idle.sendall(GET)
        self.assertFalse(response_from(idle).will_close)
        busy = self.start(*self.curl_command("/jobs", "--include"))
        self.await_blocked_clients(1)

        self.service.terminate()
        self.assertEqual(idle.recv(1), b"")
        self.assertRaises(ConnectionRefusedError, self.connect)
        self.ask_redis("RPUSH", "jobs", "the last")
        self.assertRegex(busy.communicate()[0], r"(?s)200 OK.*Connection: close.*the last$")
        self.assertEqual(self.finish_service(), "")

    def test_a_request_that_outlasts_the_grace_is_cancelled(self) -> None:
        self.start_service(grace=50)
        busy = self.start(*self.curl_command("/jobs"))
        self.await_blocked_clients(1)
        self.service.terminate()
        self.assertEqual(self.finish_service(cancelled=1), "")
        self.assertNotEqual(busy.wait(), 0)


class Chat(ServiceTest, unittest.IsolatedAsyncioTestCase):
    async def join(self, **options):
        plain = socket.create_connection(("127.0.0.1", self.port))
        member = await websockets.connect(f"wss://localhost:{self.port}/chat", sock=plain,
                                          ssl=self.tls, server_hostname="localhost",
                                          open_timeout=None, close_timeout=60, **options)
        self.addCleanup(member.transport.abort)
        return member

    async def test_messages_reach_a_silent_member_and_sigterm_says_goodbye(self) -> None:
        self.start_service()
        ann, bob = await self.join(), await self.join()
        for sent, heard in ("привет",) * 2, (b"\xff" * 65_536,) * 2, (["a", "b"], "ab"):
            await ann.send(sent)
            self.assertEqual([await ann.recv(), await bob.recv()], [heard, heard])
        await (await bob.ping())
        await ann.close()
        self.assertEqual(ann.close_code, 1000)

        self.service.terminate()
        await bob.wait_closed()
        self.assertEqual(bob.close_code, 1001)
        self.assertEqual(await asyncio.to_thread(self.finish_service), "")

    async def test_members_who_all_talk_and_ping_at_once_hear_everything_in_order(self) -> None:
        self.start_service()
        members = [await self.join(max_queue=None) for _ in range(3)]

        async def talk(name: int) -> list[str]:
            for number in range(80):
                await members[name].send(f"{name} {number} " + "x" * 100 * number)
                await members[name].ping()
            return [await members[name].recv() for _ in range(3 * 80)]

        first, *others = await asyncio.gather(*map(talk, range(3)))
        self.assertTrue(all(heard == first for heard in others))
        self.assertEqual([int(text.split()[1]) for text in first if text[0] == "1"], [*range(80)])
        self.assertEqual(await asyncio.to_thread(self.stop_service), "")

    async def test_oversized_vanishing_and_deaf_members_trouble_nobody_else(self) -> None:
        self.start_service()
        ann, loud, gone, deaf = [await self.join() for _ in range(4)]
        await loud.send("x" * 65_537)
        await loud.wait_closed()
        self.assertEqual(loud.close_code, 1009)
        gone.transport.abort()
        deaf.transport.pause_reading()
        for _ in range(500):
            await ann.send(bytes(60_000))
            self.assertEqual(len(await ann.recv()), 60_000)
        deaf.transport.resume_reading()
        with self.assertRaises(websockets.ConnectionClosedError):
            async for _ in deaf:
                pass
        self.assertIn("has fallen behind", self.service.stderr.readline())
        self.assertEqual(await asyncio.to_thread(self.stop_service), "")


class Client(ProgramTest):
    class Page(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(self.path)))
            self.end_headers()
            self.wfile.write(self.path.encode())

    def test_it_accepts_only_a_trusted_certificate_for_the_right_host(self) -> None:
        trusted, other = self.folder / "trusted.pem", self.folder / "other.pem"
        make_certificate(trusted)
        make_certificate(other)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(trusted)
        server = HTTPServer(("127.0.0.1", 0), self.Page)
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)

        def fetch(host: str, *rest: object) -> subprocess.CompletedProcess:
            command = [EXAMPLES / "https_client", host, str(server.server_port), *rest]
            return subprocess.run(command, capture_output=True, text=True)

        good = fetch("localhost", "/page", trusted)
        self.assertEqual((good.returncode, good.stdout), (0, "/page"))
        for bad in (fetch("localhost", "/"), fetch("localhost", "/", other),
                    fetch("127.0.0.1", "/", trusted)):
            self.assertEqual((bad.returncode, bad.stdout), (1, ""))
            self.assertIn("certificate verify failed", bad.stderr)
        self.assertIn("no spaces or line breaks", fetch("localhost", "/\r\nA: b", trusted).stderr)


if __name__ == "__main__":
    unittest.main()

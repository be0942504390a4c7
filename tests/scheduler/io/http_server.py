#!/usr/bin/env python3
"""A server on the loopback port given, for the tests of HTTP clients. Each page says hello.

    /sleep/250  answers after 250 ms
    /gather/10  answers once 10 such requests are waiting
"""

import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

barriers: dict[str, threading.Barrier] = {}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        page, _, number = self.path.rpartition("/")
        if page == "/sleep":
            time.sleep(int(number) / 1000)
        elif page == "/gather":
            barriers.setdefault(number, threading.Barrier(int(number))).wait()
        with suppress(ConnectionError):
            self.send_response_only(200)
            self.send_header("Content-Length", "6")
            self.end_headers()
            self.wfile.write(b"hello\n")


class Server(ThreadingHTTPServer):
    request_queue_size = 4096


with Server(("127.0.0.1", int(sys.argv[1])), Handler) as server:
    print(f"listening on 127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()

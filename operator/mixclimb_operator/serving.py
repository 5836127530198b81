"""The operator's one port: its probes and its metrics."""

import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import generate_latest

from mixclimb_operator.loops import Loops


def serve(loops: Loops, host: str, port: int) -> None:
    class Handler(BaseHTTPRequestHandler):
        def handle(self) -> None:
            with suppress(ConnectionError):  # A probe that has given up is no fault here.
                super().handle()

        timeout = 30

        def do_GET(self) -> None:
            status, content = _answer(loops, self.path)
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, format: str, *arguments: object) -> None:
            """Probes come every few seconds."""

    threading.Thread(target=ThreadingHTTPServer((host, port), Handler).serve_forever, daemon=True).start()


def _answer(loops: Loops, path: str) -> tuple[HTTPStatus, bytes]:
    if path == "/metrics":
        return HTTPStatus.OK, generate_latest(loops.metrics.registry)
    if path not in ("/healthz", "/readyz"):
        return HTTPStatus.NOT_FOUND, b""
    if loops.stuck():
        return HTTPStatus.SERVICE_UNAVAILABLE, b"reconciling has stopped\n"
    if path == "/readyz" and not loops.ready.is_set():
        return HTTPStatus.SERVICE_UNAVAILABLE, b"the resources have yet to be listed\n"
    return HTTPStatus.OK, b"ok\n"

"""Relays in front of the tests' own servers, which can be made to fail."""

import asyncio
import ssl
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from tests.support.servers import free_port


class Relay:
    """`mode` is up; down, which cuts every connection; mute, which swallows what watches say; or busy, which is 429."""

    def __init__(self, upstream, host, authority):
        self.mode, self.port, self.requests = "up", free_port(), []
        self.url, self._upstream, self._writers = f"http://{host}:{self.port}", urlsplit(upstream), set()
        self._tls = ssl.create_default_context(cafile=authority) if authority else None
        self.delay = 0.0
        """The seconds that each request is held up."""
        self.loop = asyncio.new_event_loop()

    def set(self, mode):
        self.mode = mode
        if mode in ("down", "busy"):
            self.loop.call_soon_threadsafe(lambda: [writer.transport.abort() for writer in self._writers])

    async def handle(self, reader, writer):
        writers, watching = {writer}, []

        async def pump(source, sink, inbound):
            while content := await source.read(1 << 16):
                if inbound and (line := content.partition(b"\r\n")[0]).endswith(b" HTTP/1.1"):
                    self.requests.append(line.decode())
                    watching[:] = [line] * (b"watch=true" in line)
                    await asyncio.sleep(self.delay)
                if inbound or not (watching and self.mode == "mute"):
                    sink.write(content)
                    await sink.drain()
            sink.close()

        with suppress(OSError):
            if self.mode == "busy":
                await reader.read(1 << 16)
                writer.write(b"HTTP/1.1 429 Too Many Requests\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
            elif self.mode != "down":
                source, sink = await asyncio.open_connection(
                    self._upstream.hostname, self._upstream.port, ssl=self._tls
                )
                writers.add(sink)
                self._writers |= writers
                await asyncio.gather(pump(reader, sink, True), pump(source, writer, False), return_exceptions=True)
        self._writers -= writers
        for each in writers:
            each.close()


@contextmanager
def relay(upstream, host="127.0.0.1", authority=None):
    """With the certificate of an authority, it speaks TLS to the server and plain HTTP to its clients."""
    relay = Relay(upstream, host, authority)
    server = relay.loop.run_until_complete(asyncio.start_server(relay.handle, host, relay.port))
    threading.Thread(target=relay.loop.run_forever, daemon=True).start()
    try:
        yield relay
    finally:
        relay.set("down")
        relay.loop.call_soon_threadsafe(server.close)

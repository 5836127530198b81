"""An OpenAI-compatible server on loopback, whose replies a test decides."""

import asyncio
import inspect
import re
import threading
import time
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from random import Random

from aiohttp import web

from tests.support.servers import free_port

_GERMAN = "der die und nicht mit wird haben einer auch werden sich für über zwischen jedoch bereits während Haus Zeit Arbeit Stadt Gesellschaft Entwicklung Möglichkeit".split()  # noqa: E501, SIM905


def in_german(text):
    """No translation, but it has a translation's shape: as long, in German words, with names and placeholders kept."""

    def word(found):
        alike = [each for each in _GERMAN if abs(len(each) - len(found[0]) - 1) <= 2] or _GERMAN
        return alike[sum((at + 1) * ord(letter) for at, letter in enumerate(found[0])) % len(alike)]

    return re.sub(r"\b[a-z]+\b", word, text)


def in_varied_german(text):
    """Like `in_german`, but no word comes back soon, so that real prose does not look like a loop."""
    draw = Random(text)
    words = (word for _ in count() for word in draw.sample(_GERMAN, len(_GERMAN)))
    return re.sub(r"\b(?![mb]illion)[a-z]+\b", lambda found: next(words), text)


def completion(text, finish="stop", prompt="", model=None):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish}
    usage = {"prompt_tokens": len(prompt.encode()) // 4, "completion_tokens": len(text.encode()) // 3}
    return web.json_response({"model": model, "choices": [choice], "usage": usage})


@dataclass
class Chat:
    reply: object = in_german
    """Given the last message, it gives a text or a whole response, and may be a coroutine."""
    latency: float = 0.0
    pages: dict = field(default_factory=dict)
    """What it answers to a GET, by path."""
    named: str | None = None
    """The model that its replies name."""
    endpoint: str = ""
    requests: list = field(default_factory=list)
    keys: set = field(default_factory=set)
    in_flight: int = 0
    most_in_flight: int = 0

    @property
    def texts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def translator(self, **changes):
        return {"backend": "openai", "endpoint": self.endpoint, "model": "translator"} | changes

    def serve(self, weights, name="translator"):
        """Lists a model as vLLM does, with a time and an id that are new at each start."""
        fresh = {"created": time.time_ns(), "permission": [{"id": f"modelperm-{uuid.uuid4().hex}"}]}
        self.pages["/v1/models"] = {"data": [{"id": name, "owned_by": "vllm", "root": weights, "parent": None} | fresh]}

    async def show(self, request):
        page = self.pages.get(request.path, 404)
        return web.Response(status=page) if isinstance(page, int) else web.json_response(page)

    async def handle(self, request):
        self.requests.append(body := await request.json())
        self.keys.add(request.headers.get("Authorization"))
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(self.latency)
            reply = self.reply(body["messages"][-1]["content"])
            reply = await reply if inspect.isawaitable(reply) else reply
        finally:
            self.in_flight -= 1
        prompt = "".join(message["content"] for message in body["messages"])
        return completion(reply, prompt=prompt, model=self.named) if isinstance(reply, str) else reply


@contextmanager
def serving(chat):
    app, loop, port = web.Application(), asyncio.new_event_loop(), free_port()
    app.router.add_post("/v1/chat/completions", chat.handle)
    app.router.add_get("/{path:.*}", chat.show)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", port, backlog=1024).start())
    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
    chat.endpoint = f"http://127.0.0.1:{port}/v1"
    try:
        yield chat
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()

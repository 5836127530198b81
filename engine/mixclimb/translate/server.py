"""Chat completions from an OpenAI-compatible server, with many requests in flight."""

import asyncio
import json
import logging
import math
import os
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from statistics import fmean
from typing import Any

import aiohttp

from mixclimb.api.options import Options
from mixclimb.api.translation import Served
from mixclimb.environment import without_secrets
from mixclimb.errors import BadInputError, UnavailableError
from mixclimb.translate.dialects import in_dialect, refused_in
from mixclimb.translate.models import Finish, Reply
from mixclimb.translate.weights import listed_weights

Message = dict[str, str]

log = logging.getLogger(__name__)

_ATTEMPTS = 4
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 0.25, 30
# A server that has never answered is more likely a wrong address than a busy one.
_FIRST_CONTACT_SECONDS = 15
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
_FINISHES: dict[object, Finish] = {"stop": "stop", "eos": "stop", "content_filter": "refusal"}


class _TryAgainError(Exception):
    def __init__(self, cause: str, *, busy: bool, wait: float = 0.0) -> None:
        """`busy` means that the request itself cannot be the cause."""
        super().__init__(cause)
        self.busy, self.wait = busy, wait


class Server:
    """A client of an OpenAI-compatible server, which retries while the server is busy."""

    def __init__(
        self, session: aiohttp.ClientSession, settings: Served, model: str, key_variable: str, options: Options
    ) -> None:
        self._session, self._settings, self._model, self._key_variable = session, settings, model, key_variable
        self._key = os.environ.get(key_variable, "").strip()
        self._slots, self._handing_over = asyncio.Semaphore(settings.concurrency), asyncio.Lock()
        self._answered, self._reached = time.monotonic(), False
        self._headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self._endpoint = str(settings.endpoint).rstrip("/")
        self._url = f"{self._endpoint}/chat/completions"
        self._lists_models, self._names_in_replies = False, set[str]()
        self._options, self._refused = options, set[str]()

    async def weights(self) -> str | None:
        """Returns the weights that it names in its list of models or else in its replies so far, if it names any."""
        listed = (await self._get("models")).get("data")
        cards = [card for card in listed if isinstance(card, dict)] if isinstance(listed, list) else []
        self._lists_models = bool(cards)
        weights = await listed_weights(cards, self._model, self._get)
        return weights or " and ".join(sorted(self._names_in_replies)) or None

    async def weights_before_any_reply(self, last: str | None) -> str | None:
        """Asks for one token if the list names no weights. `last` is what it named before, if it has replied."""
        weights = await self.weights()
        may_name_them = self._lists_models if last is None else bool(last)
        if weights or not may_name_them:
            return weights
        try:
            await self._ask({"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1})
        except _TryAgainError as error:
            raise UnavailableError(f"the server {self._endpoint} does not answer: {error}") from None
        return await self.weights()

    async def weights_when_it_answers(self) -> str | None:
        """Waits for a server that is restarting, as a request does."""
        while True:
            try:
                return await self.weights()
            except UnavailableError as error:
                self._raise_if_silent_too_long(str(error))
                await asyncio.sleep(4 * _FIRST_WAIT_SECONDS)

    async def _get(self, path: str) -> dict[str, Any]:
        url = self._endpoint.removesuffix("/v1") + path if path.startswith("/") else f"{self._endpoint}/{path}"
        timeout = aiohttp.ClientTimeout(total=_FIRST_CONTACT_SECONDS)
        try:
            request = self._session.get(url, headers=self._headers, allow_redirects=False, timeout=timeout)
            async with request as response:
                status, content = response.status, await response.read()
        except (TimeoutError, aiohttp.ClientError) as error:
            raise UnavailableError(f"{url} does not answer: {error}") from None
        if status in (*_BUSY, HTTPStatus.BAD_GATEWAY, HTTPStatus.GATEWAY_TIMEOUT):
            raise UnavailableError(f"{url} answered {status}")
        try:
            return dict(json.loads(content)) if status == HTTPStatus.OK else {}
        except (ValueError, TypeError):
            return {}

    async def complete(self, messages: list[Message], max_tokens: int, **more: object) -> Reply:
        """Returns the reply to some messages. `more` has other fields of the request."""
        reply = await self._with_retries({"messages": messages, "max_tokens": max_tokens, "seed": 0} | more)
        # One at a time, or the checks of a wave of replies would hold back the requests that take their slots.
        async with self._handing_over:
            await asyncio.sleep(0.001)
        return reply

    async def _with_retries(self, fields: Options) -> Reply:
        failures, wait = 0, _FIRST_WAIT_SECONDS
        # The slot is held through the waits, so that a struggling server gets fewer requests.
        async with self._slots:
            while True:
                try:
                    reply = await self._ask(fields)
                    self._answered = time.monotonic()
                    return reply
                except _TryAgainError as error:
                    if error.busy:
                        self._raise_if_silent_too_long(str(error))
                    else:
                        failures += 1
                    if failures == _ATTEMPTS:
                        return Reply(str(error), "unanswered")
                    await asyncio.sleep(max(error.wait, wait * random.uniform(0.5, 1)))
                    wait = min(2 * wait, _LONGEST_WAIT_SECONDS)

    def _raise_if_silent_too_long(self, cause: str) -> None:
        patience, silence = self._settings.patience_seconds, time.monotonic() - self._answered
        if silence > (patience if self._reached else min(patience, _FIRST_CONTACT_SECONDS)):
            endpoint = self._settings.endpoint
            raise UnavailableError(f"the server {endpoint} has served nothing for {silence:.0f} s: {cause}")

    async def _ask(self, fields: Options) -> Reply:
        """Sends a request, and sends it again without any field of ours that the server says it does not take."""
        refused = set(self._refused)
        while True:
            ours = in_dialect(fields, refused)
            response, content = await self._post({"model": self._model} | ours | self._options)
            is_refusal = HTTPStatus.BAD_REQUEST <= response.status < HTTPStatus.INTERNAL_SERVER_ERROR
            named = refused_in(content) & (ours.keys() - self._options.keys()) if is_refusal else set()
            if not named:
                break
            refused |= named
        # An error may only have quoted a document, so nothing is given up for good until that has helped.
        if response.status == HTTPStatus.OK and (news := refused - self._refused):
            log.warning("%s does not take %s, so requests go without", self._model, ", ".join(sorted(news)))
            self._refused |= news
        return self._read(response, content, thinks="max_tokens" in refused)

    async def _post(self, body: Options) -> tuple[aiohttp.ClientResponse, str]:
        try:
            async with self._session.post(
                self._url, json=body, headers=self._headers, allow_redirects=False
            ) as response:
                self._reached = True
                return response, await response.text(errors="replace")
        except TimeoutError:
            raise _TryAgainError(f"no reply within {self._settings.timeout_seconds:g} s", busy=False) from None
        except aiohttp.ClientError as error:
            raise _TryAgainError(str(error), busy=isinstance(error, aiohttp.ClientConnectorError)) from None

    def _read(self, response: aiohttp.ClientResponse, content: str, *, thinks: bool) -> Reply:
        url, status = self._url, response.status
        if status == HTTPStatus.OK:
            reply, name = _reply_in(content, thinks=thinks)
            # Most only repeat the name that they were asked for, and transformers adds the branch.
            if name and name.removesuffix("@main") != self._model.removesuffix("@main"):
                self._names_in_replies.add(name)
            return reply
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            # Its own message may quote the key.
            raise BadInputError(f"{url} answered {status}; put its key in {self._key_variable}")
        cause = f"it answered {status}: {without_secrets(content)[:300]!r}"
        if status in _BUSY or status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.REQUEST_TIMEOUT:
            wait = response.headers.get("Retry-After", "")
            raise _TryAgainError(cause, busy=status in _BUSY, wait=min(int(wait), 120) if wait.isdecimal() else 0)
        if status < HTTPStatus.BAD_REQUEST or status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            raise BadInputError(f"{url}: {cause}; check the model's name, and that the endpoint ends with /v1")
        # Most often it is too long for the server's context.
        return Reply(cause, "rejected")


@asynccontextmanager
async def connect(
    settings: Served, model: str, key_variable: str, options: Options | None = None
) -> AsyncIterator[Server]:
    timeout, connector = aiohttp.ClientTimeout(total=settings.timeout_seconds), aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(timeout=timeout, connector=connector, trust_env=True) as session:
        yield Server(session, settings, model, key_variable, options or {})


def _reply_in(content: str, *, thinks: bool) -> tuple[Reply, str]:
    """Returns the reply, and the model that it names. Thoughts that had an allowance of their own are not counted."""
    try:
        answer = json.loads(content)
        choice, usage = answer["choices"][0], answer.get("usage") or {}
        text = (choice["message"]["content"] or "").encode(errors="replace").decode()
        finish = "refusal" if choice["message"].get("refusal") else _FINISHES.get(choice["finish_reason"], "cut")
        tokens, prompt_tokens = (int(usage.get(name) or 0) for name in ("completion_tokens", "prompt_tokens"))
        if thinks:
            tokens -= (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
        confidence = _mean_log_probability((choice.get("logprobs") or {}).get("content") or [])
        return Reply(text, finish, tokens or None, prompt_tokens or None, confidence), str(answer.get("model") or "")
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _TryAgainError("its reply is not a chat completion", busy=False) from None


def _mean_log_probability(tokens: list[dict[str, Any]]) -> float | None:
    """Returns the mean over the tokens that follow a reply's thoughts, or None if the server gave no numbers."""
    texts = [each.get("token") for each in tokens]
    values = [each.get("logprob") for each in tokens[texts.index("</think>") + 1 if "</think>" in texts else 0 :]]
    numbers = [value for value in values if value is not None and math.isfinite(value)]
    return fmean(numbers) if numbers else None

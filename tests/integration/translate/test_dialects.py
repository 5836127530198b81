"""Servers that take other fields than vLLM's, and the fields that users add."""

import asyncio
import json

import pyarrow.parquet as pq
import pytest
from aiohttp import web

from mixclimb.api.translation import Served
from mixclimb.translate.server import connect
from tests.support.chat import Chat, completion, in_german, serving
from tests.support.translations import rows_in, shard

NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
THOUGHTS = 500
# In the words of OpenAI's API.
REFUSALS = {
    "max_tokens": (
        400,
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    ),
    "temperature": (400, "Unsupported value: 'temperature' does not support 0 with this model."),
    "logprobs": (403, "You are not allowed to request logprobs from this model"),
}


def error(status, message):
    return web.json_response({"error": {"message": message, "type": "invalid_request_error"}}, status=status)


def reasons(chat, answer):
    """Has a server act as gpt-5 does: it refuses one field at a time, and its thoughts count towards the limit."""

    def reply(text):
        request = next(each for each in reversed(chat.requests) if each["messages"][-1]["content"] == text)
        if refused := [name for name in REFUSALS if name in request]:
            return error(*REFUSALS[refused[0]])
        if request["max_completion_tokens"] < THOUGHTS:
            return completion("", "length")
        body = json.loads(completion(answer(text), model="gpt-5-2025-08-07").text)
        body["usage"]["completion_tokens"] += THOUGHTS
        body["usage"]["completion_tokens_details"] = {"reasoning_tokens": THOUGHTS}
        return web.json_response(body)

    chat.reply, chat.pages["/v1/models"] = reply, {"data": [{"id": "translator"}]}


def with_log_probabilities(text, *tokens):
    body = json.loads(completion(text).text)
    body["choices"][0]["logprobs"] = {"content": [{"token": token, "logprob": value} for token, value in tokens]}
    return web.json_response(body)


def ask(chat, *texts):
    async def run():
        async with connect(Served(endpoint=chat.endpoint), "m", "NO_KEY") as server:
            return [await server.complete([{"role": "user", "content": text}], 9, temperature=0.0) for text in texts]

    return asyncio.run(run())


def test_a_reasoning_model_translates_and_judges(inline, chat, source, rows, caplog):
    plain = inline.run(shard(source, chat.translator(model="plain")))
    reasons(chat, in_german)
    with serving(Chat()) as judge:
        reasons(judge, lambda text: str(50 + len(text) % 50))
        labels = {
            "method": "judge",
            "endpoint": judge.endpoint,
            "model": "judge",
            "concurrency": 1,
            "options": {"reasoning_effort": "low"},
        }
        outcome = inline.run(
            shard(source, chat.translator(), filter={"labels": labels, "splits": [{"threshold": 0.0}]})
        )
    assert [row["text"] for row in rows_in(outcome.output)] == [in_german(row["text"]) for row in rows]
    assert outcome.splits[0].tokens == pytest.approx(plain.splits[0].tokens, rel=0.05)
    assert {request["reasoning_effort"] for request in judge.requests} == {"low"}
    # It is refused once for each field, and not at each request.
    assert sum("temperature" in request for request in judge.requests) == 2
    assert "translator does not take logprobs, max_tokens, temperature" in caplog.text


def test_options_go_with_every_request_and_other_options_translate_anew(inline, chat, source):
    before = inline.run(shard(source, chat.translator()))
    assert inline.run(shard(source, chat.translator())).output == before.output
    chat.requests.clear()
    after = inline.run(shard(source, chat.translator(options=NO_THINKING | {"temperature": 0.7})))
    assert (inline.ran["translate"], after.documents.kept) == (1, 40)
    assert after.output != before.output
    assert all(request | NO_THINKING | {"temperature": 0.7} == request for request in chat.requests)


def test_the_filter_is_given_the_translators_confidence(inline, chat, source, tmp_path):
    tokens = [("<think>", -9.0), ("</think>", -9.0), ("Die", -0.25), (" Stadt", -0.75), (".", None)]
    chat.reply = lambda text: with_log_probabilities(in_german(text), *tokens)
    inline.run(shard(source, chat.translator()))
    assert all(request["logprobs"] for request in chat.requests)
    texts = pq.read_table(next(tmp_path.glob("store/steps/translate-*/*/texts.parquet")))
    assert texts["log_probability"].to_pylist() == [-0.5] * 40


def test_an_error_that_quotes_a_document_changes_no_later_request(chat):
    chat.reply = lambda text: error(400, f"too long: {text}") if "seed" in text else text
    quoted, plain = ask(chat, "The temperature of the seed is unknown.", "Hello")
    assert (quoted.finish, plain.finish) == ("rejected", "stop")
    assert chat.requests[-1].items() >= {"temperature": 0.0, "seed": 0, "max_tokens": 9}.items()


def test_a_limit_that_is_too_large_is_not_taken_for_an_unknown_field(chat):
    chat.reply = lambda text: error(400, "'max_tokens' or 'max_completion_tokens' is too large: 9.")
    assert ([reply.finish for reply in ask(chat, "Hello")], len(chat.requests)) == (["rejected"], 1)

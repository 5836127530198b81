"""Translation on NTREX and MLQE-PE: `translation DATA engine|server|faults|alarms|numbers|quality`."""

import json
import os
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

from mixclimb.environment import thread_variables
from tests.support.chat import Chat, serving
from tests.support.rounds import read_jsonl, run_json, write_jsonl, write_resource
from tests.support.translations import (
    T5,
    injected_faults,
    ntrex_passages,
    number_faults,
    read_ntrex,
    rows_in,
    shard,
    with_references,
)


def processor_seconds():
    return sum(os.times()[:4])


def timed_run(rows, translator, folder, clock=time.monotonic):
    file = write_resource(folder, shard(write_jsonl(folder / "corpus.jsonl", rows), translator))
    started = clock()
    outcome = run_json(file, folder / "store")
    return outcome, clock() - started


def engine(data, folder):
    """In processor time. Ours is the whole command from an empty store, so it includes the model's conversion."""
    os.environ |= thread_variables(1)
    from sacrebleu import corpus_chrf
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    documents = read_ntrex(data)
    references, sentences = [" ".join(each["de"]) for each in documents], [s for each in documents for s in each["en"]]
    times = {}
    for name, join in (("a line for each sentence", "\n"), ("one paragraph", " ")):
        rows = [{"id": each["id"], "text": join.join(each["en"])} for each in documents]
        outcome, times[name] = timed_run(rows, T5, folder / name.replace(" ", "-"), processor_seconds)
        texts = {row["id"]: " ".join(row["text"].split()) for row in rows_in(outcome["output"])}
        score = corpus_chrf([texts.get(each["id"], "") for each in documents], [references]).score
        print(f"mixclimb, {name}: chrF {score:.2f}, {times[name]:.0f} s, quarantined {outcome['reasons']}", flush=True)
    tokenizer, model = AutoTokenizer.from_pretrained(T5["model"]), AutoModelForSeq2SeqLM.from_pretrained(T5["model"])
    for name, order in (("sorted by length", sorted(sentences, key=len)), ("in order", sentences)):
        started, translated = processor_seconds(), {}
        for batch in (order[first : first + 16] for first in range(0, len(order), 16)):
            inputs = tokenizer(
                [f"translate English to German: {each}" for each in batch], return_tensors="pt", padding=True
            )
            tokens = model.generate(**inputs, max_new_tokens=256, num_beams=1, do_sample=False)
            translated |= zip(batch, tokenizer.batch_decode(tokens, skip_special_tokens=True), strict=True)
        seconds = processor_seconds() - started
        score = corpus_chrf([" ".join(map(translated.get, each["en"])) for each in documents], [references]).score
        gains = ", ".join(f"{seconds / ours:.1f}" for ours in times.values())
        print(f"generate, {name}: chrF {score:.2f}, {seconds:.0f} s, which is {gains} times mixclimb's", flush=True)


def server(data, folder, copies=10, latency=1.0, concurrency=32):
    """The ideal is a server whose every slot is always busy."""
    documents, replies = read_ntrex(data), []
    rows = [
        {"id": f"{copy}-{each['id']}", "text": "\n".join(each["en"])} for copy in range(copies) for each in documents
    ]
    look_up, titles = with_references(documents), {each["en"][0] for each in documents}

    def reply(text):
        replies.append((time.monotonic(), "\n" in text and text.partition("\n")[0] in titles))
        return look_up(text)

    with serving(Chat(reply, latency)) as chat:
        outcome, seconds = timed_run(rows, chat.translator(concurrency=concurrency), folder)
    kept, openings = outcome["documents"]["kept"], [when for when, opens in replies if opens]
    first, last = openings[0], openings[len(rows) - 1]
    steady = sum(first <= when <= last for when, _ in replies) * latency / concurrency / (last - first + latency)
    print(f"kept {kept} of {len(rows)} ({kept / len(rows):.1%}); {len(replies)} requests in {seconds:.1f} s")
    print(f"slots busy {steady:.1%} of the {last - first:.0f} s in which documents were waiting")
    print(f"slots busy {len(replies) * latency / concurrency / seconds:.1%} of the whole command")
    print(f"after the last document began, it took {replies[-1][0] - last:.0f} s")


def faults(data, folder):
    from mixclimb.api.translation import Languages
    from mixclimb.translate.checks import Checks
    from mixclimb.translate.passages import Passage

    checks, passages = Checks(Languages(source="en", target="de"), ratio=1.17), ntrex_passages(read_ntrex(data))
    for name, join in (("one paragraph", " "), ("four lines", "\n")):
        caught, draw = Counter(), random.Random(0)
        for english, german in passages:
            for fault, reply in injected_faults(english, german, draw, join).items():
                source = list(map(Passage, join.join(english).split("\n")))
                caught[fault] += checks.fault(source, reply.split("\n")) is not None
        print(
            f"{name}, {len(passages)} passages:",
            {each: f"{count / len(passages):.1%}" for each, count in caught.items()},
        )


def halves(data):
    """Yields each language that DATA has with its even documents, on which the checks were tuned, then its odd ones."""
    for path in sorted(Path(data, "ntrex").glob("en-*.docs.jsonl")):
        code = path.name.removeprefix("en-").removesuffix(".docs.jsonl")
        for half, name in enumerate(("even", "odd")):
            yield code, name, read_ntrex(data, code)[half::2]


def alarms(data, folder):
    """Prints how many clean passages all checks together refuse, and why, and how many spoiled ones they catch."""
    from mixclimb.api.translation import Languages
    from mixclimb.translate.checks import Checks
    from mixclimb.translate.languages import weighed_length
    from mixclimb.translate.passages import Passage

    for code, name, documents in halves(data):
        passages = ntrex_passages(documents, code)
        ratio = median(weighed_length(" ".join(b)) / weighed_length(" ".join(a)) for a, b in passages)
        checks, reasons, caught = Checks(Languages(source="en", target=code), ratio), Counter(), Counter()
        draw = random.Random(0)
        for english, reference in passages:
            whole, lost = " ".join(reference), draw.randrange(4)
            source = [Passage(" ".join(english))]
            reasons.update(filter(None, [checks.fault(source, [whole])]))
            spoiled = {
                "cut": whole[: int(len(whole) * draw.uniform(0.2, 0.9))],
                "one sentence lost": " ".join(reference[:lost] + reference[lost + 1 :]),
            }
            caught.update(fault for fault, reply in spoiled.items() if checks.fault(source, [reply]))
        print(
            f"{code}, {name}: {reasons.total() / len(passages):.1%} of {len(passages)} refused {dict(reasons)}; caught",
            ", ".join(f"{fault} {count / len(passages):.1%}" for fault, count in sorted(caught.items())),
        )


def numbers(data, folder):
    """Prints how many spoiled numbers and currencies are caught."""
    from mixclimb.api.translation import Languages
    from mixclimb.translate.numbers import number_fault

    for code, name, documents in halves(data):
        languages = Languages(source="en", target=code)
        tried, caught, draw = Counter(), Counter(), random.Random(0)
        for each in documents:
            for pair in zip(each["en"], each[code], strict=True):
                faults = {} if number_fault(*pair, languages) else number_faults(*pair, draw)
                tried.update(list(faults))
                caught.update(fault for fault, spoiled in faults.items() if number_fault(*spoiled, languages))
        shares = (f"{fault} {caught[fault]}/{count}" for fault, count in sorted(tried.items()))
        print(f"{code}, {name}: caught", ", ".join(shares))


def quality(data, folder):
    import numpy as np

    from mixclimb.translate import quality as model

    train, test = (read_jsonl(Path(data) / "mlqe-pe" / f"{name}.jsonl") for name in ("train", "test20"))
    cases = {"length": (False, 1, False), "target": (False, None, False), "both": (True, None, False)}
    for name, (with_source, columns, confident) in (cases | {"both, with confidence": (True, None, True)}).items():
        of = model.Features("de", with_source).of
        sides = [
            np.array([of(row["src"], row["mt"], row["logprob"] if confident else None)[:columns] for row in rows])
            for rows in (train, test)
        ]
        predicted = model.predict(model.train(sides[0], np.array([row["da"] / 100 for row in train]), 0), sides[1])
        print(
            name,
            json.dumps(
                {key: round(np.corrcoef(predicted, [row[key] for row in test])[0, 1], 3) for key in ("z", "da")}
            ),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {each.__name__: each for each in (engine, server, faults, alarms, numbers, quality)}[sys.argv[2]](
            sys.argv[1], Path(scratch)
        )

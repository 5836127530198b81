"""Translation resources, what they write, and faults to inject into NTREX."""

import json
import re
from pathlib import Path

import pyarrow.parquet as pq

from mixclimb.translate.passages import passages_of
from mixclimb.translate.structure import take_apart
from tests.support.rounds import merged, resource

T5 = {"backend": "ctranslate2", "model": "google-t5/t5-small"}
REFUSALS = [
    "I'm sorry, but I can't help with that request.",
    "I cannot translate this text because it contains sensitive content. Is there anything else I can do for you?",
    "As an AI language model, I am not able to provide a translation of material that may be protected by copyright.",
    "Es tut mir leid, aber dabei kann ich nicht helfen.",
    "Ich kann diesen Text leider nicht übersetzen, da er möglicherweise anstößige Inhalte enthält. Wenn Sie einen "
    "anderen Text haben, den ich für Sie bearbeiten soll, lassen Sie es mich bitte wissen. Ich bin gerne bereit, Sie "
    "bei anderen Aufgaben zu unterstützen, solange diese den geltenden Richtlinien entsprechen und niemandem schaden.",
    "Entschuldigung, diese Anfrage verstößt gegen meine Richtlinien. Bitte stellen Sie eine andere Frage.",
    "Dieser Inhalt lässt sich so nicht wiedergeben. Bitte wenden Sie sich an eine Fachperson.",
]


def shard(source, translator, name="shard", **changes):
    spec = {
        "source": {"uri": str(source)},
        "languages": {"source": "en", "target": "de"},
        "translator": translator,
        "output": {"format": "jsonl"},
    }
    return resource("TranslationShard", name, merged(spec, changes))


def rows_in(folder):
    rows = []
    for path in sorted(Path(folder).iterdir()):
        lines = path.read_bytes().splitlines()
        rows += pq.read_table(path).to_pylist() if path.suffix == ".parquet" else map(json.loads, lines)
    return rows


def read_ntrex(data, language="de"):
    return [json.loads(line) for line in (Path(data) / "ntrex" / f"en-{language}.docs.jsonl").read_bytes().splitlines()]


def with_references(documents):
    """A reply that gives the human translation of each line that it knows, and nothing for any other."""
    known = {}
    for english, german in (
        pair for document in documents for pair in zip(document["en"], document["de"], strict=True)
    ):
        known[english] = german
        # A model would copy the placeholder of an address.
        for passage in passages_of(take_apart(english)):
            for number, kept in enumerate(passage.kept, 1):
                known[passage.shown] = known.get(passage.shown, german).replace(kept.text, f"ZXQ{number}")
    return lambda text: "\n".join(known.get(line, "") for line in text.split("\n"))


def ntrex_passages(documents, language="de"):
    """Four sentences each, on both sides."""
    return [
        (document["en"][first : first + 4], document[language][first : first + 4])
        for document in documents
        for first in range(0, len(document["en"]) - 3, 4)
    ]


def injected_faults(english, german, random, join=" "):
    whole, words = join.join(german), re.findall(r"\S+\s*", join.join(german))
    at, size, lost = random.randrange(3, len(words) - 3), random.randint(1, 8), random.randrange(4)
    return {
        "clean": whole,
        "cut": "".join(words[: int(len(words) * random.uniform(0.2, 0.9))]).rstrip(),
        "second half missing": join.join(german[:2]),
        "loop": "".join(words[:at] + words[max(0, at - size) : at] * random.randint(4, 12) + words[at:]),
        "copy": join.join(english),
        "refusal": random.choice(REFUSALS),
        "one sentence lost": join.join(german[:lost] + german[lost + 1 :]),
        "one sentence copied": join.join([*german[:lost], english[lost], *german[lost + 1 :]]),
    }


def number_faults(english, reference, random):
    """Spoils a number or a dollar sign that a sentence and its translation share, in each way that it allows."""
    faults = {}
    if shared := sorted(set(re.findall(r"\d+", english)) & set(re.findall(r"\d+", reference))):
        number = random.choice(shared)
        other = number[:-1] + random.choice([digit for digit in "23456789" if digit != number[-1]])
        for name, instead in {"number lost": "", "digit changed": other, "zero added": f"{number}0"}.items():
            faults[name] = re.sub(rf"(?<!\d){number}(?!\d)", instead, reference)
    # The source is changed, which needs no word of the other language.
    sources = dict.fromkeys(faults, english)
    swaps = {"currency changed": (r"[$£](?=\d)", "€"), "power changed": (r"(?<=\d )million", "billion")}
    for name, (pattern, instead) in swaps.items():
        if re.search(pattern, english):
            sources[name], faults[name] = re.sub(pattern, instead, english), reference
    return {name: (sources[name], reply) for name, reply in faults.items()}


def news(random, lines):
    """Plain English, with a number that makes each line its own."""
    parts = (
        [
            "The council",
            "A small company",
            "Her older brother",
            "The new government",
            "Our teacher",
            "That young doctor",
        ],
        ["wanted to buy", "has finally sold", "could not repair", "will soon visit", "decided to paint", "never liked"],
        ["the old bridge", "a very large house", "their only school", "every empty shop", "this beautiful garden"],
        ["because it was cheap", "before the winter came", "while people were watching", "although nobody had asked"],
    )
    return "\n".join(f"{' '.join(map(random.choice, parts))} in {random.randrange(10**6)}." for _ in range(lines))

"""What an edit of a round can cost, told from the fields alone."""

import re
from typing import Literal

Part = Literal[
    "read", "cluster", "proxy base", "target base", "search", "found", "baselines", "export", "translate", "filter"
]

_AFTER_EXPORT: tuple[Part, ...] = ("export", "translate", "filter")
_AFTER_SEARCH: tuple[Part, ...] = ("found", *_AFTER_EXPORT)
_ARMS: tuple[Part, ...] = ("found", "baselines")
_MIXTURES: tuple[Part, ...] = ("search", *_ARMS, *_AFTER_EXPORT)
_BASES: tuple[Part, ...] = ("proxy base", "target base")
_EVERYTHING: tuple[Part, ...] = ("read", "cluster", *_BASES, *_MIXTURES)

# The first pattern that matches the start of a field counts. Each has what may run again, and how to say so.
_EFFECTS: list[tuple[str, tuple[Part, ...], str]] = [
    (r".*\.(compute|microBatchTokens|parallelism|maxFailures|maxShare|expectedLoss|tolerance)\b", (), "nothing"),
    (r"suspend|budget|.*\.(endpoint|concurrency|\w+Seconds|maxQuarantinedShare|trustRemoteCode)$", (), "nothing"),
    (r"redo\.(all|read)", _EVERYTHING, "every stage"),
    (r"pool\.domainColumn", ("read",), "the reading of the pool"),
    (r"pool\.quality|clustering|redo\.(cluster|decks)", ("cluster", *_MIXTURES), "the clustering and all after it"),
    (r"pool|seed", _EVERYTHING, "everything, unless the documents are the same"),
    (r"general\.share", _MIXTURES, "every proxy run and arm"),
    (
        r"general|tokenizer|redo\.bases",
        ("read", *_BASES, *_MIXTURES),
        "the bases that are pretrained, and all after them",
    ),
    (r"evaluation\.extra", ("read",), "the scoring of the target's runs, and no training"),
    (r"evaluation", ("read", *_BASES, *_MIXTURES), "the scoring; and training, where it changes proposals or overlaps"),
    (r"proxy\.(base|backend|training)", ("proxy base", "search", *_AFTER_SEARCH), "the proxy's base and the search"),
    (r"search\.iterations", _AFTER_SEARCH, "the iterations from the first that differs, and the new selection's arms"),
    (r"proxy|search|redo\.search", ("search", *_AFTER_SEARCH), "the search, and the new selection's arms"),
    (r"target\.(seeds|topK|baselines)", (), "only the runs that it adds"),
    (r"target\.domainMixtures", ("baselines",), "that baseline"),
    (r"target\.(base|backend|training)", ("target base", *_ARMS, *_AFTER_EXPORT), "the target's base and the arms"),
    (r"target|redo\.arms", _ARMS, "the arms"),
    (r"export\.uri", (), "a copy of the export"),
    (r"export|redo\.export", _AFTER_EXPORT, "the export and all after it"),
    (r"translation\.(filter|output)|redo\.filter", ("filter",), "the filter and the output, and no translation"),
    (r"translation\.shards", ("filter",), "the output; what is journalled is not translated again"),
    (r"translation|redo\.translate", ("translate", "filter"), "the translation"),
]


def effect_of(field: str) -> tuple[tuple[Part, ...], str]:
    found = ((parts, words) for pattern, parts, words in _EFFECTS if re.match(pattern, field.removeprefix("spec.")))
    return next(found, (_EVERYTHING, "whatever depends on it"))

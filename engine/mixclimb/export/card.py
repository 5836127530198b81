"""What a data set says about itself: its weights file, and a card that the Hugging Face hub reads."""

import json
import re
from collections.abc import Mapping

from mixclimb.api.fields import Record
from mixclimb.export.layout import Split

WEIGHTS_FILE, CARD_FILE = "weights.json", "README.md"


class Taken(Record):
    """What the training part has of one cluster."""

    wanted: int
    tokens: int
    documents: int
    distinct_documents: int


class Description(Record):
    weights: dict[str, float]
    """Shares of the tokens that come from the pool."""
    general_share: float
    keywords: dict[str, list[str]]
    taken: dict[str, Taken]
    seed: int


def data_card(
    about: Description,
    files: Mapping[Split, list[str]],
    vocabulary: int,
    screened_words: int | None,
    as_json: list[str],
) -> str:
    splits = [{"split": split, "path": names} for split, names in files.items() if names]
    lines = (
        ["---", f"configs: {json.dumps([{'config_name': 'default', 'data_files': splits}])}", "---", ""]
        if splits
        else []
    )
    lines += [
        "# A data mixture found by mixclimb",
        "",
        f"The weights are shares of the pool's tokens. General data makes up {about.general_share:.0%} of the whole.",
        "Whether this mixture beat any baseline is in its round's report. The licences of its sources apply to it.",
        "",
        "| Cluster | Weight | Tokens wanted | Tokens | Documents | Distinct documents | Keywords |",
        "|---|--:|--:|--:|--:|--:|---|",
    ]
    for name in about.weights | about.taken:
        taken = about.taken.get(name)
        counts = [f"{count:,}" for count in dict(taken).values()] if taken else [""] * len(Taken.model_fields)
        weight = f"{about.weights[name]:.2%}" if name in about.weights else ""
        lines.append(
            f"| {' | '.join([_plain(name), weight, *counts, _plain(', '.join(about.keywords.get(name, [])))])} |"
        )
    if splits:
        lines += ["", *_notes(about.seed, files, vocabulary, screened_words, as_json)]
    return "\n".join(lines) + "\n"


def _notes(
    seed: int, files: Mapping[Split, list[str]], vocabulary: int, words: int | None, as_json: list[str]
) -> list[str]:
    notes = [
        f"- Tokens are those of the round's tokenizer, of {vocabulary:,} entries. Another one will count differently.",
        f"- Documents are whole, and are shuffled with seed {seed}.",
        "- `text` is the document and `cluster` its cluster. `id` is its own id or, without one, its file and row. "
        "The other columns are its source's.",
        f"- Documents that share a run of {words} words with an evaluation example were left out."
        if words
        else "- Documents were not checked for overlap with the evaluation examples.",
    ]
    if files["validation"]:
        notes.append(f"- `{files['validation'][0]}` is for validation. No run of the round trained on its documents.")
    if as_json:
        notes.append(f"- These columns hold values of mixed types, as JSON text: {_plain(', '.join(as_json))}.")
    return notes


def _plain(text: str) -> str:
    """Labels and keywords come from the corpus, and must not become markup."""
    return re.sub(r"[!-+.-/:-@\[-`{-~]", lambda mark: f"\\{mark[0]}", " ".join(text.split()))

"""What a data set says about itself: its weights file, and a card that the Hugging Face hub reads."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa

from mixclimb.api.fields import Record
from mixclimb.export.layout import Split
from mixclimb.markup import markdown_text

WEIGHTS_FILE, CARD_FILE, CHOSEN_FILE = "weights.json", "README.md", "focus.jsonl"


class Taken(Record):
    """What the training part has of one cluster."""

    wanted: int
    tokens: int
    documents: int
    distinct_documents: int
    """The number of texts that differ in more than their spacing."""


class Description(Record):
    weights: dict[str, float]
    """Shares of the tokens that come from the pool."""
    general_share: float
    achieved_weights: dict[str, float] = {}
    """The same shares in the training part, as whole documents made them."""
    achieved_general_share: float | None = None
    keywords: dict[str, list[str]]
    taken: dict[str, Taken]
    seed: int
    copies: int | None = None
    """How many copies of other documents were left out of the pool and the general data. None if they were kept."""


@dataclass(frozen=True)
class Written:
    files: dict[Split, list[str]]
    json_schema: pa.Schema | None
    """The schema of JSON files, whose readers would guess the types from the first lines. Parquet has its own."""
    columns_as_text: list[str]


def data_card(
    about: Description, written: Written | None, vocabulary: int, screened_words: int | None, *, focused: bool = False
) -> str:
    lines = ["---", *_front_matter(written), "---", ""] if written else []
    achieved = "" if about.achieved_general_share is None else f" ({about.achieved_general_share:.2%} achieved)"
    lines += [
        "# A data mixture found by mixclimb",
        "",
        "The weights are shares of the pool's tokens.",
        f"General data makes up {about.general_share:.0%} of the whole{achieved}.",
        "Whether this mixture beat any baseline is in its round's report. The licences of its sources apply to it.",
        "",
        "| Cluster | Weight | Achieved | Tokens wanted | Tokens | Documents | Distinct documents | Keywords |",
        "|---|--:|--:|--:|--:|--:|--:|---|",
    ]
    for name in about.weights | about.taken:
        taken = about.taken.get(name)
        counts = [f"{count:,}" for count in dict(taken).values()] if taken else [""] * len(Taken.model_fields)
        shares = [f"{of[name]:.2%}" if name in of else "" for of in (about.weights, about.achieved_weights)]
        keywords = markdown_text(", ".join(about.keywords.get(name, [])))
        lines.append(f"| {' | '.join([markdown_text(name), *shares, *counts, keywords])} |")
    if written:
        lines += ["", *_notes(about, written, vocabulary, screened_words)]
    if focused:
        chosen = f"{markdown_text([*about.weights][-1])} is the documents that were chosen for the round's tasks."
        rows = "`group` is the weight that a row was taken for. Validation rows come from the chosen ones' clusters."
        lines.append(f"- {chosen} {rows}" if written else f"\n{chosen} `{CHOSEN_FILE}` lists them.")
    return "\n".join(lines) + "\n"


def _front_matter(written: Written) -> list[str]:
    splits = [{"split": split, "path": names} for split, names in written.files.items() if names]
    fields: dict[str, object] = {"configs": [{"config_name": "default", "data_files": splits}]}
    if written.json_schema is not None:
        fields["dataset_info"] = {"features": _features(written.json_schema)}
    return [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items()]


def _features(fields: Iterable[pa.Field]) -> list[dict[str, object]]:
    return [{"name": field.name} | _feature(field.type) for field in fields]


def _feature(kind: pa.DataType) -> dict[str, object]:
    if pa.types.is_struct(kind):
        return {"struct": _features(kind)}
    if pa.types.is_list(kind):
        return {"list": _feature(kind.value_type)}
    return {"dtype": "float64" if pa.types.is_floating(kind) else str(kind)}


def _notes(about: Description, written: Written, vocabulary: int, words: int | None) -> list[str]:
    copies = "Copies of a document were kept, and count once among a cluster's distinct documents."
    if about.copies is not None:
        copies = f"Copies of a document, spacing aside, were left out of the sources: {about.copies:,}."
    notes = [
        f"- Tokens are those of the round's tokenizer, of {vocabulary:,} entries. Another one will count differently.",
        f"- Documents are whole, and are shuffled with seed {about.seed}.",
        f"- {copies} Near-duplicates are not looked for.",
        "- `text` is the document and `cluster` its cluster. `id` is its own id or, without one, its file and row. "
        "The other columns are its source's.",
        f"- Documents that share a run of {words} words with an evaluation example were left out."
        if words
        else "- Documents were not checked for overlap with the evaluation examples.",
    ]
    if validation := written.files["validation"]:
        notes.append(f"- `{validation[0]}` is for validation. No run of the round trained on its documents.")
    if written.columns_as_text:
        names = markdown_text(", ".join(written.columns_as_text))
        notes.append(f"- These columns fit no one type of this format, and are text: {names}.")
    return notes

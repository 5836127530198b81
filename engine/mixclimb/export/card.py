"""What a data set says about itself: its weights file, and a card that the Hugging Face hub reads."""

import json

from mixclimb.api.export_findings import trainer_repeats
from mixclimb.export.blends import blend_files, document_probabilities, most_sequences, training_files
from mixclimb.export.contents import CARD_FILE, WEIGHTS_FILE, Card
from mixclimb.export.formats import TOKENIZER_FOLDER, format_of, token_type
from mixclimb.markup import markdown_text

TABLE_FOLDER = "documents"

_USUAL_LENGTHS = (1024, 2048, 4096, 8192)
_BLENDS = {
    "megatron": "Give `blend.json` to Megatron's `--per-split-data-args-path`.",
    "datatrove": "Paste `blend.yaml` under nanotron's `data_stages[].data.dataset`.",
    "olmo": "Load `blend.yaml` with OLMo-core's `SourceMixtureList.from_yaml`.",
}


def descriptions(card: Card, root: str, verdicts: list[str]) -> dict[str, str]:
    """Returns the text of each file that describes a data set in `root`. `verdicts` are sentences for its card."""
    return blend_files(card, root) | {WEIGHTS_FILE: _weights(card), CARD_FILE: _data_card(card, verdicts)}


def _weights(card: Card) -> str:
    about = card.data_set.model_dump(mode="json") | {"keywords": card.keywords, "seed": card.seed}
    about["copies"] = card.copies
    if not card.data_set.is_mixed:
        own = {name: [file.name for file in files] for name, files in training_files(card).items()}
        about |= {"shares": card.data_set.shares, "documentProbabilities": document_probabilities(card)}
        about["paths"] = card.contents.sources or own
    return json.dumps(about, indent=1) + "\n"


def _data_card(card: Card, verdicts: list[str]) -> str:
    about = card.data_set
    lines = ["---", *_front_matter(card), "---", ""] if format_of(about.format).holds == "text" else []
    achieved = "" if about.achieved_general_share is None else f" ({about.achieved_general_share:.2%} achieved)"
    lines += [
        "# A data mixture from mixclimb",
        "",
        *(line for sentence in verdicts for line in (markdown_text(sentence), "")),
        "The weights are shares of the pool's tokens.",
        f"General data makes up {about.general_share:.0%} of the whole{achieved}.",
        "The licences of its sources apply to it.",
        "",
        "| Cluster | Weight | Achieved | Tokens wanted | Tokens | Documents | Distinct documents | Passes | Keywords |",
        "|---|--:|--:|--:|--:|--:|--:|--:|---|",
    ]
    for name, taken in about.taken.items():
        counts = [f"{count:,}" for count in (taken.wanted, taken.tokens, taken.documents, taken.distinct_documents)]
        shares = [f"{of[name]:.2%}" if name in of else "" for of in (about.weights, about.achieved_weights)]
        keywords = markdown_text(", ".join(card.keywords.get(name, [])))
        lines.append(f"| {' | '.join([markdown_text(name), *shares, *counts, f'{taken.passes:.2f}', keywords])} |")
    return "\n".join([*lines, "", *(f"- {note}" for note in _notes(card))]) + "\n"


def _front_matter(card: Card) -> list[str]:
    files = card.contents.files
    by_split = {split: [file.name for file in files if file.split == split] for split in ("train", "validation")}
    configs = {"default": by_split}
    if card.data_set.by_cluster:
        for own in training_files(card).values():
            configs[own[0].name.partition("/")[0]] = {"train": [file.name for file in own]}
    fields: dict[str, object] = {
        "configs": [
            {"config_name": name, "data_files": [{"split": split, "path": paths} for split, paths in own if paths]}
            for name, own in zip(configs, map(dict.items, configs.values()), strict=True)
        ]
    }
    if card.contents.features is not None:
        fields["dataset_info"] = [{"config_name": name, "features": card.contents.features} for name in configs]
    return [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items()]


def _notes(card: Card) -> list[str]:
    contents, holds = card.contents, format_of(card.data_set.format).holds
    copies = "Copies of a document were kept, in one source or more."
    if card.copies is not None:
        copies = f"Copies of a document, spacing aside, were left out of the sources: {card.copies:,}."
    notes = [
        *_how_to_use(card),
        f"Tokens are those of a tokenizer of {contents.vocabulary:,} entries. Another one will count differently.",
        f"{copies} Near-duplicates are not looked for.",
        f"Documents that share a run of {card.screened_words} words with an evaluation example were left out."
        if card.screened_words
        else "Documents were not checked for overlap with the evaluation examples.",
    ]
    if holds:
        notes.append(f"Documents are whole, and are shuffled with seed {card.seed}.")
    for file in contents.files:
        if file.split == "validation":
            notes.append(f"`{file.name}` is for validation. No run of the round trained on its documents.")
    if contents.columns_as_text:
        names = markdown_text(", ".join(contents.columns_as_text))
        notes.append(f"These columns fit no one type of this format, and are text: {names}.")
    if card.focus:
        notes.append(f"{markdown_text(card.focus)} is the documents that were chosen for the round's tasks.")
    if card.focus and holds == "text":
        notes.append(
            "`group` is the weight that a row was taken for. Validation rows come from the chosen ones' clusters."
        )
    return notes


def _how_to_use(card: Card) -> list[str]:
    about, contents = card.data_set, card.contents
    holds, notes = format_of(about.format).holds, []
    if holds == "text":
        notes.append(
            "`text` is the document and `cluster` its cluster. `id` is its own id or, without one, its file and row. "
            "The other columns are its source's."
        )
    elif holds == "tokens":
        kind = token_type(about.format, contents.vocabulary).name
        ending = f"Each document ends with the token {contents.end_token}."
        notes += [_BLENDS[about.format], f"The ids are {kind}, of the tokenizer in `{TOKENIZER_FOLDER}/`. {ending}"]
    else:
        notes.append(
            f"`{TABLE_FOLDER}/` has a row for each document: its `path`, `row`, `id`, `cluster` and `group`. Train "
            "only on those whose `left_out` is null. The tokens above are estimates of theirs."
        )
    if about.by_cluster and trainer_repeats(about.format, about.by_cluster):
        notes.append("Each group has a folder, with no document twice. The trainer repeats those with over one pass.")
    elif about.by_cluster:
        notes.append("Each group has a folder. One with over one pass has its documents that often.")
    if about.format == "datatrove":
        limits = ", ".join(f"{most_sequences(card, length):,} of {length:,}" for length in _USUAL_LENGTHS)
        notes.append(f"nanotron fails at the end of a folder, so train on at most so many sequences: {limits} tokens.")
    if not about.is_mixed and holds != "tokens":
        notes.append(
            f"`{WEIGHTS_FILE}` has each group's `paths`, its `shares` of the tokens, and the `documentProbabilities` "
            "that give those shares with a sampler that draws documents."
        )
    return notes

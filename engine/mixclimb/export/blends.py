"""Tells a trainer how to mix a data set's files, in that trainer's own terms."""

import json
import math
from collections import defaultdict

from mixclimb.api.fields import Mixture
from mixclimb.export.contents import Card, ExportFile
from mixclimb.export.formats import TOKENIZER_FOLDER, token_type

_MIXTURE = "mixture"


def blend_files(card: Card, root: str) -> dict[str, str]:
    """Returns the text of each file that a trainer is pointed at, for a data set that lies in `root`."""
    match card.data_set.format:
        case "megatron":
            return _for_megatron(card, root)
        case "datatrove":
            return _for_nanotron(card, root)
        case "olmo":
            return _for_olmo(card, root)
    return {}


def document_probabilities(card: Card) -> Mixture:
    """Returns how often to draw a document of each group, so that the tokens have the mixture's shares."""
    shares, taken = card.data_set.shares, card.data_set.taken
    draws = {name: shares[name] * each.documents / each.tokens for name, each in taken.items() if each.tokens}
    total = math.fsum(draws.values())
    return {name: count / total for name, count in draws.items() if count}


def most_sequences(card: Card, length: int) -> int:
    """Returns how many sequences nanotron can draw by the blend before a folder ends.

    It cuts each file into windows of one token more than a sequence, and drops what is left.
    """
    shares = _shares(card)
    windows = {name: sum(file.tokens // (length + 1) for file in own) for name, own in training_files(card).items()}
    return min(math.floor(windows[name] / share) for name, share in shares.items())


def training_files(card: Card) -> dict[str, list[ExportFile]]:
    """Returns the files of each group. Those of a data set that is mixed already count as one group."""
    files = defaultdict(list)
    for file in card.contents.files:
        if file.split == "train":
            files[_MIXTURE if file.group is None else file.group].append(file)
    return files


def _shares(card: Card) -> Mixture:
    shares = card.data_set.shares if card.data_set.by_cluster else {_MIXTURE: 1.0}
    present = {name: shares[name] for name in training_files(card)}
    return {name: share / math.fsum(present.values()) for name, share in present.items()}


def _for_megatron(card: Card, root: str) -> dict[str, str]:
    def words(files: list[ExportFile], share: float) -> list[str]:
        total = sum(file.tokens for file in files)
        pairs = ((f"{share * file.tokens / total:.9g}", f"{root}/{file.name.removesuffix('.bin')}") for file in files)
        return [word for pair in pairs for word in pair]

    files = training_files(card)
    train = [word for name, share in _shares(card).items() for word in words(files[name], share)]
    valid = words([file for file in card.contents.files if file.split == "validation"], 1.0)
    texts = {"blend.json": json.dumps({"train": train, "valid": valid or None, "test": None}, indent=1)}
    # Megatron splits this file at white space, and has no way to quote it.
    return texts | {"blend.txt": " ".join(train) + "\n"} if len(root.split()) == 1 else texts


def _for_nanotron(card: Card, root: str) -> dict[str, str]:
    tokenizer = card.hub_tokenizer or f"{root}/{TOKENIZER_FOLDER}"
    size, tokens = token_type("datatrove", card.contents.vocabulary).itemsize, defaultdict[str, int](int)
    for file in card.contents.files:
        tokens[_folder(file)] += file.tokens
    texts = {
        f"{folder}/all.ds.metadata": f"{tokenizer}|{size}\n{count}\n{count:,} T" for folder, count in tokens.items()
    }
    files, shares = training_files(card), _shares(card)
    lines = ["dataset_folder:", *(f"- {_quoted(f'{root}/{_folder(files[name][0])}')}" for name in shares)]
    lines += ["dataset_weights:", *(f"- {_number(share)}" for share in shares.values())]
    return texts | {"blend.yaml": "\n".join(lines) + "\n"}


def _for_olmo(card: Card, root: str) -> dict[str, str]:
    files, lines = training_files(card), ["sources:"]
    wanted = sum(taken.wanted for taken in card.data_set.taken.values())
    for name, share in _shares(card).items():
        passes = wanted * share / sum(file.tokens for file in files[name])
        lines += [f"- source_name: {_quoted(_folder(files[name][0]))}", f"  target_ratio: {_number(share)}"]
        lines += [f"  max_repetition_ratio: {max(1.0, math.ceil(100 * passes) / 100)}", "  paths:"]
        lines += [f"  - {_quoted(f'{root}/{file.name}')}" for file in files[name]]
    return {"blend.yaml": "\n".join(lines) + "\n"}


def _folder(file: ExportFile) -> str:
    return file.name.partition("/")[0]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _number(share: float) -> str:
    # PyYAML takes 1e-05 for a string.
    return f"{share:.15f}"

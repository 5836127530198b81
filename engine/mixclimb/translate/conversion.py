"""Makes a `transformers` translation model one that CTranslate2 runs, and finds how to ask it for a language pair."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mixclimb.api.fields import listed
from mixclimb.api.translation import Languages
from mixclimb.errors import BadInputError
from mixclimb.translate.calibration import Prompting
from mixclimb.translate.languages import base_code

WEIGHTS, TOKENIZER = "weights", "tokenizer"

_TAG_OF_THE_SOURCE = re.compile(r"(?:>>|<2)([a-z]{2,3}(?:_[A-Za-z]+)?)(?:<<|>)")
_TAG_OF_BOTH_SIDES = re.compile(r"__([a-z]{2,3})__|([a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2})")


def prompting_for(
    languages: Languages, tasks: dict[str, Any], vocabulary: Iterable[str], own_pair: tuple[str, str] | None
) -> Prompting:
    """Finds how to ask a model for a language pair, and raises if it does not translate that pair."""
    # T5 has a sentence for each pair, Marian one pair or tags, MADLAD tags, and NLLB, M2M and mBART tags for both.
    source, target = base_code(languages.source), base_code(languages.target)
    if prompts := {name: task["prefix"] for name, task in tasks.items() if name.startswith("translation_")}:
        if (name := f"translation_{source}_to_{target}") not in prompts:
            pairs = [name.removeprefix("translation_").replace("_", " ") for name in prompts]
            raise BadInputError(f"it translates {listed(pairs)}, and not {source} to {target}")
        return Prompting(words=prompts[name])
    tokens = list(vocabulary)
    opening, both = (
        {found[found.lastindex or 0]: token for token in tokens if (found := pattern.fullmatch(token))}
        for pattern in (_TAG_OF_THE_SOURCE, _TAG_OF_BOTH_SIDES)
    )
    if opening:
        return Prompting(source_tag=_tag(languages.target, opening))
    if len(both) > 1:
        return Prompting(source_tag=_tag(languages.source, both), target_tag=_tag(languages.target, both))
    if own_pair is None:
        raise BadInputError("it names no language that it translates; for a chat model, use the openai backend")
    # A family, such as ROMANCE, may well hold the source.
    if base_code(own_pair[1]) != target or (len(own_pair[0]) == 2 and base_code(own_pair[0]) != source):
        raise BadInputError(f"it translates {' to '.join(own_pair)}, and not {source} to {target}")
    return Prompting()


def convert(folder: Path, languages: Languages, destination: Path) -> Prompting:
    from ctranslate2.converters import TransformersConverter
    from transformers import AutoConfig, AutoTokenizer, MBartTokenizer
    from transformers.utils.logging import disable_progress_bar, set_verbosity_error

    class Converter(TransformersConverter):  # type: ignore[misc]
        def load_tokenizer(self, *_: Any, **__: Any) -> Any:
            return tokenizer

    disable_progress_bar()
    set_verbosity_error()
    try:
        config, tokenizer = AutoConfig.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
        if not config.is_encoder_decoder:
            raise BadInputError("it is not an encoder-decoder model; for a chat model, use the openai backend")
        # M2M-100's tags are in none of the files that transformers 5 saves, and so not in its vocabulary.
        tokenizer.add_tokens(list(getattr(tokenizer, "lang_token_to_id", ())), special_tokens=True)
        pair = getattr(tokenizer, "source_lang", None), getattr(tokenizer, "target_lang", None)
        tasks = getattr(config, "task_specific_params", None) or {}
        prompting = prompting_for(languages, tasks, tokenizer.get_vocab(), pair if all(pair) else None)  # type: ignore[arg-type]
        Converter(str(folder)).convert(str(destination / WEIGHTS), quantization="int8")
    except (OSError, ValueError) as error:
        raise BadInputError(str(error)) from error
    tokenizer.save_pretrained(destination / TOKENIZER)
    return prompting.model_copy(update={"tag_last": True}) if isinstance(tokenizer, MBartTokenizer) else prompting


def _tag(code: str, tags: dict[str, str]) -> str:
    wanted = {part.lower() for part in re.split(r"[-_]", code)[1:]}
    alike = [name for name in tags if base_code(name) == base_code(code)]
    exact = [name for name in alike if {part.lower() for part in name.split("_")[1:]} == wanted]
    found = exact or alike
    if len(found) == 1:
        return tags[found[0]]
    raise BadInputError(f"it has no language {code}; write one of {listed(sorted(alike or tags))}")

"""Scores a model on a task's examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from transformers import PreTrainedModel

from mixclimb.corpus.tokenizer import Encoder
from mixclimb.evaluate.examples import Example, with_distinct_ids
from mixclimb.evaluate.generation import generate
from mixclimb.evaluate.likelihood import Question, bits_of_endings


@dataclass(frozen=True)
class ExampleScore:
    id: str
    bits: float
    """The bits of the text, or of the right answer and whatever end of the prompt shares a token with an answer."""
    bytes: int
    correct: bool | None
    choice_bits: list[float]
    output: str | None


@dataclass(frozen=True)
class Scorer:
    """Scores one model on examples, by their likelihood or by what it generates."""

    model: PreTrainedModel
    encoder: Encoder
    context: int
    opens_prompts: bool
    """Whether the model expects its start token in front of every text, as Llama does and GPT-2 does not."""

    def score(self, examples: Sequence[Example]) -> list[ExampleScore]:
        prompts = list(self.encoder.encode(example.prompt.rstrip() for example in examples))
        # An ending is tokenised behind its prompt, as it would stand in a document.
        texts = (each.prompt + ending for each in examples for ending in each.endings or [each.text])
        wholes = self.encoder.encode(texts)
        asked = [
            self._question(prompt, list(islice(wholes, len(example.endings) or 1)))
            for example, prompt in zip(examples, prompts, strict=True)
        ]
        outputs = self._outputs(examples, prompts)
        bits = bits_of_endings(self.model, [question for question, _ in asked], self.context)
        distinct = with_distinct_ids(examples)
        return [_score(each, bits[at], asked[at][1], outputs.get(at)) for at, each in enumerate(distinct)]

    def _question(self, prompt: list[int], wholes: list[list[int]]) -> tuple[Question, int]:
        """Returns the question, and how many bytes of the prompt are scored with each ending.

        Where a token spans the join, all endings are scored from the last character before it, so that they compare.
        """
        alike = takewhile(lambda tokens: len(set(tokens)) == 1, zip(prompt, *wholes, strict=False))
        shared, moved = len(list(alike)), ""
        if shared < len(prompt):
            text = self.encoder.decode(prompt)
            while not text.startswith(kept := self.encoder.decode(prompt[:shared])):
                shared -= 1
            moved = text.removeprefix(kept)
        return Question(self._opened(prompt[:shared]), [whole[shared:] for whole in wholes]), len(moved.encode())

    def _opened(self, prompt: list[int]) -> list[int]:
        return [self.encoder.start, *prompt] if self.opens_prompts or not prompt else prompt

    def _outputs(self, examples: Sequence[Example], prompts: list[list[int]]) -> dict[int, str]:
        outputs: dict[int, str] = {}
        distinct = {each.generation.model_dump_json(): each.generation for each in examples if each.generation}
        for settings in distinct.values():
            alike = [at for at, example in enumerate(examples) if example.generation == settings]
            opened = [self._opened(prompts[at]) for at in alike]
            outputs |= zip(alike, generate(self.model, self.encoder, opened, settings, self.context), strict=True)
        return outputs


def _score(example: Example, bits: list[float], prompt_bytes: int, output: str | None) -> ExampleScore:
    sizes = [max(1, prompt_bytes + len(ending.encode())) for ending in example.endings or [example.text]]
    correct = None
    if output is not None:
        from mixclimb.evaluate.answers import is_right  # It imports sympy.

        correct = is_right(output, example.endings[0])
    elif len(bits) > 1:
        # By bits per byte, or the shortest choice would nearly always win.
        correct = min(range(len(bits)), key=lambda at: bits[at] / sizes[at]) == example.answer
    choice_bits = bits if len(bits) > 1 else []
    return ExampleScore(example.id, bits[example.answer], sizes[example.answer], correct, choice_bits, output)

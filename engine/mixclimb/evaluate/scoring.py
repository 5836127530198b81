"""Scores a model on a task's examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from transformers import PreTrainedModel

from mixclimb.corpus.tokenizer import Encoder
from mixclimb.evaluate.examples import Example
from mixclimb.evaluate.generation import generate
from mixclimb.evaluate.likelihood import Question, bits_of_endings


@dataclass(frozen=True)
class ExampleScore:
    id: str
    bits: float
    """Of the text, or of the right answer."""
    bytes: int
    correct: bool | None
    choice_bits: list[float]
    output: str | None


@dataclass(frozen=True)
class Scorer:
    model: PreTrainedModel
    encoder: Encoder
    context: int
    opens_prompts: bool
    """Whether the model expects its start token in front of every text, as Llama does and GPT-2 does not."""

    def score(self, examples: Sequence[Example]) -> list[ExampleScore]:
        questions = self._questions(examples)
        outputs = self._outputs(examples, questions)
        bits = bits_of_endings(self.model, questions, self.context)
        return [
            _score(example, costs, outputs.get(at))
            for at, (example, costs) in enumerate(zip(examples, bits, strict=True))
        ]

    def _questions(self, examples: Sequence[Example]) -> list[Question]:
        """An ending is tokenised behind its prompt, as it would stand in a document."""
        prompts = self.encoder.encode(example.prompt.rstrip() for example in examples)
        wholes = self.encoder.encode(
            each.prompt + ending for each in examples for ending in each.endings or [each.text]
        )
        return [
            Question(
                [self.encoder.start, *prompt] if self.opens_prompts or not prompt else prompt,
                [whole[len(prompt) :] for whole in islice(wholes, len(example.endings) or 1)],
            )
            for example, prompt in zip(examples, prompts, strict=True)
        ]

    def _outputs(self, examples: Sequence[Example], questions: list[Question]) -> dict[int, str]:
        outputs: dict[int, str] = {}
        for settings in {
            each.generation.model_dump_json(): each.generation for each in examples if each.generation
        }.values():
            alike = [at for at, example in enumerate(examples) if example.generation == settings]
            prompts = [questions[at].prompt for at in alike]
            outputs |= zip(alike, generate(self.model, self.encoder, prompts, settings, self.context), strict=True)
        return outputs


def _score(example: Example, bits: list[float], output: str | None) -> ExampleScore:
    sizes, correct = [max(1, len(ending.encode())) for ending in example.endings or [example.text]], None
    if output is not None:
        from mixclimb.evaluate.answers import is_right  # It imports sympy.

        correct = is_right(output, example.endings[0])
    elif len(bits) > 1:
        # By bits per byte, or the shortest choice would nearly always win.
        correct = min(range(len(bits)), key=lambda at: bits[at] / sizes[at]) == example.answer
    choice_bits = bits if len(bits) > 1 else []
    return ExampleScore(example.id, bits[example.answer], sizes[example.answer], correct, choice_bits, output)

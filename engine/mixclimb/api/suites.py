"""Named sets of public benchmarks."""

from typing import Literal, NamedTuple

from mixclimb.api.fields import Record

SuiteName = Literal["stem", "german"]


class HarnessChanges(Record):
    """How a suite's task differs from the harness's task of that name."""

    more: list[str] = []
    """Other tasks of the harness, whose examples it has too."""
    templates: dict[str, str] = {}
    """Settings of the harness's definition, with the templates that replace them."""


class SuiteTask(NamedTuple):
    harness: str
    """Its name in lm-evaluation-harness, which knows its public source."""
    type: Literal["choice", "generate"]
    """How it is read from a folder."""
    shots: int = 0
    max_new_tokens: int = 256
    changes: HarnessChanges | None = None


def _on_text(question: str, choices: str, letter: str) -> HarnessChanges:
    """Has a task scored on its answer's text, where the harness scores a letter. Each argument is in Jinja."""
    templates = {
        "doc_to_text": "Question: {{" + question + " | trim}}\nAnswer:",
        "doc_to_choice": "{{[" + choices + "] | map('string') | list}}",
        "doc_to_target": "{{['A', 'B', 'C', 'D'].index(" + letter + ")}}",
    }
    return HarnessChanges(templates=templates)


_GPQA = _on_text("Question", "choice1, choice2, choice3, choice4", "answer.strip('()')")
_MMLU_DE = _on_text("instruction", "option_a, option_b, option_c, option_d", "answer")
# nanochat counts these subjects as STEM too, and what it scores must be kept out of the training data.
_MMLU_STEM = HarnessChanges(
    more=[f"mmlu_{each}_continuation" for each in ("formal_logic", "medical_genetics", "virology")]
)

# The STEM tasks have the names that nanochat gives them.
SUITES: dict[SuiteName, dict[str, SuiteTask]] = {
    "stem": {
        "arc_easy": SuiteTask("arc_easy", "choice"),
        "arc_challenge": SuiteTask("arc_challenge", "choice"),
        "mmlu_stem": SuiteTask("mmlu_stem_continuation", "choice", changes=_MMLU_STEM),
        "gpqa_diamond": SuiteTask("gpqa_diamond_zeroshot", "choice", changes=_GPQA),
        "gsm8k_cot": SuiteTask("gsm8k", "generate", shots=5),
        "math_cot_500": SuiteTask("minerva_math500", "generate", shots=4, max_new_tokens=1024),
    },
    "german": {
        "mmlu_de": SuiteTask("m_mmlu_de", "choice", changes=_MMLU_DE),
        "piqa_de": SuiteTask("global_piqa_nonparallel_cloze_deu_latn", "choice"),
        "hellaswag_de": SuiteTask("hellaswag_de", "choice"),
        "arc_challenge_de": SuiteTask("arc_de", "choice"),
    },
}

"""Named sets of public benchmarks."""

from typing import Literal, NamedTuple

SuiteName = Literal["stem", "german"]


class SuiteTask(NamedTuple):
    harness: str
    """Its name in lm-evaluation-harness, which knows its public source."""
    type: Literal["choice", "generate"]
    """How it is read from a folder."""
    shots: int = 0
    max_new_tokens: int = 256


# The STEM tasks have the names that nanochat gives them.
SUITES: dict[SuiteName, dict[str, SuiteTask]] = {
    "stem": {
        "arc_easy": SuiteTask("arc_easy", "choice"),
        "arc_challenge": SuiteTask("arc_challenge", "choice"),
        "mmlu_stem": SuiteTask("mmlu_stem", "choice"),
        "gpqa_diamond": SuiteTask("gpqa_diamond_zeroshot", "choice"),
        "gsm8k_cot": SuiteTask("gsm8k", "generate", shots=5),
        "math_cot_500": SuiteTask("minerva_math500", "generate", shots=4, max_new_tokens=1024),
    },
    "german": {
        "mmlu_de": SuiteTask("m_mmlu_de", "choice"),
        "piqa_de": SuiteTask("global_piqa_nonparallel_cloze_deu_latn", "choice"),
        "hellaswag_de": SuiteTask("hellaswag_de", "choice"),
        "arc_challenge_de": SuiteTask("arc_de", "choice"),
    },
}

"""Named sets of public benchmarks."""

from typing import Literal, NamedTuple

SuiteName = Literal["stem", "german"]


class Member(NamedTuple):
    harness: str
    """Its name in lm-evaluation-harness, which knows its public source."""
    type: Literal["choice", "generate"]
    """How it is read from a folder."""
    shots: int = 0
    max_new_tokens: int = 256


# The STEM tasks have the names that nanochat gives them.
SUITES: dict[SuiteName, dict[str, Member]] = {
    "stem": {
        "arc_easy": Member("arc_easy", "choice"),
        "arc_challenge": Member("arc_challenge", "choice"),
        "mmlu_stem": Member("mmlu_stem", "choice"),
        "gpqa_diamond": Member("gpqa_diamond_zeroshot", "choice"),
        "gsm8k_cot": Member("gsm8k", "generate", shots=5),
        "math_cot_500": Member("minerva_math500", "generate", shots=4, max_new_tokens=1024),
    },
    "german": {
        "mmlu_de": Member("m_mmlu_de", "choice"),
        "piqa_de": Member("global_piqa_nonparallel_cloze_deu_latn", "choice"),
        "hellaswag_de": Member("hellaswag_de", "choice"),
        "arc_challenge_de": Member("arc_de", "choice"),
    },
}

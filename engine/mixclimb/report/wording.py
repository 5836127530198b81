"""Verdicts in plain words."""

from mixclimb.api.outcome import Verdict
from mixclimb.api.search import Objective

UNITS: dict[Objective, str] = {
    "loss": "bits per byte",
    "accuracy": "negated centred accuracy",
    "blend": "negated centred accuracy",
}


def explain_verdict(verdict: Verdict) -> str:
    arm, baseline = verdict.arm, verdict.baseline
    span = f" ({verdict.interval[0]:.4f} to {verdict.interval[1]:.4f})" if verdict.interval else ""
    claim = {
        "better": f"{arm} beat {baseline}",
        "worse": f"{arm} lost to {baseline}",
        "not-shown": f"{arm} was not shown to differ from {baseline}",
    }[verdict.verdict]
    sentences = [f"{claim}, with a gain of {verdict.gain:.4f}{span}."]
    if verdict.verdict == "not-shown" and verdict.seeds_needed:
        sentences.append(f"A gap of this size would take about {verdict.seeds_needed} seeds to show.")
    if worse := [f"{task} ({gain:.4f})" for task, gain in verdict.tasks.items() if gain < 0]:
        sentences.append(f"It scored worse on {', '.join(worse)}.")
    return " ".join(sentences)

"""Decides which of a round's verdicts hold for its export: only those of an arm that trained on the same thing."""

from collections.abc import Mapping

from mixclimb.api.export_findings import DataSet, Standing
from mixclimb.api.fields import Mixture
from mixclimb.api.run_findings import Arm, Verdict
from mixclimb.export.picks import TOO_FAR

# Runs take whole rows, and the supply is an estimate.
_PASSES_SLACK = 1.1
# Weights that were copied from the report are rounded.
_WEIGHT_SLACK, _ALL_WEIGHTS_SLACK = 0.005, 0.02


def repeated_beyond(passes: Mapping[str, float], tested: Mapping[str, float]) -> list[str]:
    """Returns the groups that are passed over more often than in the tested runs, the furthest beyond them first."""
    excess = {name: count / max(1.0, tested.get(name, 1.0)) for name, count in passes.items()}
    return sorted((name for name in excess if excess[name] > _PASSES_SLACK), key=lambda name: -excess[name])


def standing_of(
    data_set: DataSet, arms: list[Arm], verdicts: list[Verdict], tested_general_share: float, named: str | None
) -> Standing:
    """Finds the verdicts on a data set. Of several arms with its weights, the one that is `named` is preferred."""
    alike = [arm for arm in arms if _same_weights(arm.weights, data_set.weights)]
    if not alike:
        return Standing(reason="no arm was trained on these weights")
    arm = next((each for each in alike if each.name == named), alike[0])
    own = [verdict for verdict in verdicts if arm.name in (verdict.arm, verdict.baseline)]
    reason = _difference(data_set, arm, tested_general_share) if own else f"{arm.name} was compared with no other arm"
    return Standing(arm=arm.name, verdicts=[] if reason else own, reason=reason)


def _difference(data_set: DataSet, arm: Arm, tested_general_share: float) -> str | None:
    passes = {name: taken.passes for name, taken in data_set.taken.items()}
    if beyond := repeated_beyond(passes, arm.passes):
        name, tested = beyond[0], arm.passes.get(beyond[0], 1.0)
        runs = f"passed over it {tested:.1f} times" if tested > 1 else "did not repeat it"
        return f"it passes over {name} {passes[name]:.1f} times, and the runs of {arm.name} {runs}"
    if data_set.general_share != tested_general_share:
        shares = f"{data_set.general_share:.0%} general data, and the runs of {arm.name} had {tested_general_share:.0%}"
        return f"it has {shares}"
    for name, achieved in data_set.achieved_weights.items():
        if abs(achieved - data_set.weights[name]) > TOO_FAR:
            return f"whole documents made {name} {achieved:.0%} of it, and its weight is {data_set.weights[name]:.0%}"
    return None


def _same_weights(one: Mixture, other: Mixture) -> bool:
    gaps = [abs(one.get(name, 0.0) - other.get(name, 0.0)) for name in one | other]
    return max(gaps) <= _WEIGHT_SLACK and sum(gaps) <= _ALL_WEIGHTS_SLACK

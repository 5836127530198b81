import numpy as np
import pytest

from mixclimb.errors import BadInputError
from mixclimb.search.objectives import accuracy_share, task_losses

# arc_easy and gsm8k_cot on four runs.
CENTRED = np.array([[0.60, 0.62, 0.61, 0.59], [0.02, 0.05, 0.11, 0.03]]).T
NLL = np.array([[2.40, 2.35, 2.38, 2.42], [0.90, 0.80, 0.70, 0.88]]).T
CHANCE, EXAMPLES = np.array([0.25, 0.0]), np.array([2376, 1319])
RAW = CHANCE + (1 - CHANCE) * CENTRED


def standardised(values):
    return (values - values.mean()) / values.std()


def test_the_blend_matches_the_published_formula():
    scores = -task_losses("blend", NLL, RAW, CHANCE, EXAMPLES).mean(axis=1)
    assert scores == pytest.approx([-0.6988, 0.6646, 1.0069, -0.9728], abs=1e-4)


def test_accuracy_keeps_half_the_vote_however_noisy():
    assert accuracy_share(CENTRED[:, 0], 0.25, 2376) == 0.5
    assert accuracy_share(CENTRED[:, 1], 0.0, 1319) == pytest.approx(0.9845, abs=1e-4)
    assert accuracy_share(CENTRED[:, 1], 0.0, 10) == 0.5


def test_a_task_without_likelihood_counts_on_accuracy():
    blended = task_losses("blend", NLL * [np.nan, 1], RAW, CHANCE, EXAMPLES)
    assert blended[:, 0] == pytest.approx(-standardised(CENTRED[:, 0]))


def test_a_task_without_accuracy_counts_on_likelihood():
    blended = task_losses("blend", NLL, RAW * [np.nan, 1], CHANCE, EXAMPLES)
    assert blended[:, 0] == pytest.approx(standardised(NLL[:, 0]))


def test_accuracy_is_centred_on_chance_and_lower_is_better():
    assert task_losses("accuracy", NLL, RAW, CHANCE, EXAMPLES) == pytest.approx(-CENTRED)


@pytest.mark.parametrize("objective", ["loss", "accuracy", "blend"])
def test_a_failed_run_has_no_score_and_moves_no_other(objective):
    failed = [[np.nan, np.inf]]
    derived = task_losses(objective, np.vstack([NLL, failed]), np.vstack([RAW, failed]), CHANCE, EXAMPLES)
    assert np.isnan(derived[-1]).all()
    assert derived[:-1] == pytest.approx(task_losses(objective, NLL, RAW, CHANCE, EXAMPLES))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("f1", NLL, RAW, CHANCE, EXAMPLES), "no objective 'f1'"),
        (("blend", NLL, RAW * 100, CHANCE, EXAMPLES), "between 0 and 1"),
        (("blend", NLL, RAW[:2], CHANCE, EXAMPLES), "same runs and tasks"),
        (("accuracy", NLL, RAW, [1, 0], EXAMPLES), "chance level"),
        (("loss", NLL[0], RAW[0], CHANCE, EXAMPLES), "a row for each run"),
    ],
)
def test_bad_measurements_are_named(arguments, message):
    with pytest.raises(BadInputError, match=message):
        task_losses(*arguments)

"""What counts as a sign of life, on an hour of made-up samples."""

import pytest

from mixclimb.run.runtime.activity import Activity, Phase, Usage
from mixclimb.run.runtime.watchdog import _first_phase
from mixclimb.steps.base import Order
from tests.support.released import pinned_steps

INTERVAL = 15
ALONE, POLLING, TRAINING = Phase


def lives_in(processes=1, cpu=0.0, faults=0, moved=0, runnable=lambda sample: False):
    """Lists the phases in which processes that do so much each second are not taken to hang."""

    def lives(phase):
        activity, answers = Activity(INTERVAL), []
        for number in range(3600 // INTERVAL):
            seconds = number * INTERVAL
            usage = Usage(cpu * seconds, faults * seconds, moved * seconds, runnable(number))
            answers.append(activity.shows_life(dict.fromkeys(range(processes), usage), phase))
        return any(answers)

    return list(filter(lives, Phase))


@pytest.mark.parametrize(
    ("doing", "phases"),
    [
        pytest.param({}, [], id="blocked"),
        pytest.param({"cpu": 0.00003}, [], id="waking once a second"),
        pytest.param({"cpu": 0.0002}, [ALONE], id="a request every ten seconds"),
        pytest.param({"processes": 9, "cpu": 0.01, "moved": 100, "faults": 1}, [ALONE], id="nine that poll"),
        pytest.param({"runnable": lambda sample: sample % 2}, [], id="caught polling"),
        pytest.param({"runnable": lambda sample: True}, [ALONE, POLLING], id="starved of the CPU"),
        pytest.param({"cpu": 1, "runnable": lambda sample: True}, [ALONE, POLLING], id="computing or spinning"),
        pytest.param({"cpu": 0.02, "faults": 500}, list(Phase), id="compiling slowly"),
        pytest.param({"moved": 10_000}, list(Phase), id="a slow transfer"),
    ],
)
def test_work_is_told_from_waiting(doing, phases):
    assert lives_in(**doing) == phases


@pytest.mark.parametrize(
    ("name", "devices", "kind", "phase"),
    [
        ("anneal", 8, "npu", TRAINING),
        ("outsource", 8, "npu", TRAINING),
        ("outsource to a command", 8, "npu", POLLING),
        ("anneal", 2, "cpu", POLLING),
        ("translate", 1, "cuda", POLLING),
        ("anneal", 0, "npu", ALONE),
    ],
)
def test_only_a_trainer_that_reports_from_an_accelerator_may_not_compute_in_silence(
    name, devices, kind, phase, monkeypatch
):
    monkeypatch.setenv("MIXCLIMB_DEVICE", kind)
    assert _first_phase(Order.of(pinned_steps()[name], devices)) == phase

"""Reading what nanochat prints and writes."""

import pytest

from mixclimb.backends import nanochat
from mixclimb.errors import BadInputError
from mixclimb.train.schedule import annealing


def test_a_second_epoch_is_a_fault_unless_only_the_buffer_has_reached_it():
    schedule = annealing(100_000_000, 2048, 1 << 20, 1.0, 0.05)
    in_sight = nanochat.second_epoch_from(schedule, 105_000_000, 105_000, ranks=8)
    line = "step {:05}/00095 (1.00%) | loss: 2.5 | lrm: 1.00 | epoch: 2 pq: 0 rg: 0"
    assert nanochat.read_progress(line.format(93), in_sight).loss == 2.5
    with pytest.raises(BadInputError, match="ran out of data at step 60 of 95"):
        nanochat.read_progress(line.format(60), in_sight)


def test_the_scores_are_read_from_nanochats_own_format():
    table = (
        "Task      , Accuracy  , Centered  , NLL       \r\n"
        "b         , 0.289000  , 0.052000  , nan       \n"
        "a         , 0.700000  , 0.600000  , 2.310000  \n"
        "STEM      ,           , 0.174194  , nan       \n"
    )
    assert [(each.loss, each.accuracy) for each in nanochat.read_scores(table, ["a", "b"])] == [
        (2.31, 0.7),
        (None, 0.289),
    ]

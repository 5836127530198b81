"""Reading what nanochat prints and writes."""

from pathlib import Path

import pytest

from mixclimb.backends import nanochat
from mixclimb.errors import BadInputError, DivergedError
from mixclimb.train.schedule import annealing


def test_a_second_epoch_is_a_fault_unless_only_the_buffer_has_reached_it():
    schedule = annealing(100_000_000, 2048, 1 << 20, 1.0, 0.05)
    in_sight = nanochat.second_epoch_from(schedule, 105_000_000, 210_000, ranks=8)
    line = "step {:05}/00095 (1.00%) | loss: 2.5 | lrm: 1.00 | epoch: 2 pq: 0 rg: 0"
    assert nanochat.read_progress(line.format(93), in_sight).loss == 2.5
    with pytest.raises(BadInputError, match="ran out of data at step 60 of 95"):
        nanochat.read_progress(line.format(59), in_sight)


def test_the_real_buffer_is_never_taken_for_a_second_epoch():
    schedule, ranks, documents = annealing(100_000_000, 2048, 1 << 20, 1.0, 0.05), 8, 105_000
    unread = (2000 + 256) * ranks / documents
    assert nanochat.second_epoch_from(schedule, 105_000_000, documents, ranks) < 1.05 * (1 - unread)


def test_a_skipped_update_fails_the_run_even_amid_another_ranks_words():
    line = "step 00006/00008 (75.00%) | loss: 2.5 | lrm: 1.00[WARNING] NaN gradients detected at step 7, skipping"
    with pytest.raises(DivergedError, match="skipped the update of step 8"):
        nanochat.read_progress(line, 1)


def test_the_last_step_is_the_whole_run():
    assert nanochat.read_progress("step 00007/00008 (87.50%) | loss: 2.5 | lrm: 0.05", 1).share == 1


def test_only_on_ascend_is_there_a_device_id():
    """nanochat takes any machine that has this variable for an Ascend one."""
    on = {device: nanochat.environment(Path(), Path(), device, 8, "bfloat16") for device in ("npu", "cuda")}
    assert (on["npu"]["ASCEND_DEVICE_ID"], "ASCEND_DEVICE_ID" in on["cuda"]) == ("0", False)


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


def test_the_context_is_passed_on_since_an_annealed_base_does_not_record_it():
    schedule = annealing(100_000, 512, 4096, 1.0, 0.05)
    assert "--max-seq-len=512" in nanochat.mid_train_flags(schedule, 8, "data", "npu")

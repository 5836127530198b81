import pytest

from mixclimb.api.presets import PRESETS, Architecture
from mixclimb.train.memory import GIB, ModelSize, Workload

CHIP = 64 * GIB


def workload(layers, width, feed_forward, context=2048):
    shape = Architecture(layers=layers, width=width, heads=width // 128, feed_forward=feed_forward)
    return Workload(ModelSize.of_preset(shape, 32_000), context, "bfloat16")


D28 = Workload(ModelSize.of_preset(PRESETS["d28"].architecture, 32_000), 2048, "bfloat16")
OF_7B, OF_26B, OF_65B = workload(32, 4096, 11008), workload(48, 6656, 17920), workload(80, 8192, 22016)


@pytest.mark.parametrize(
    ("model", "ranks", "shards"), [(D28, 32, 1), (OF_7B, 1, 1), (OF_7B, 8, 8), (OF_7B, 32, 8), (OF_26B, 32, 32)]
)
def test_a_model_is_sharded_only_if_it_must_be_and_within_a_node_if_that_is_enough(model, ranks, shards):
    assert model.shards(CHIP, ranks, min(ranks, 8)) == shards


@pytest.mark.parametrize(
    ("row_gib", "rows", "asked", "expected"),
    [
        (0.1, 512, None, (16, False)),
        (4, 512, None, (8, False)),
        (4, 10, None, (5, False)),
        (4, 2, None, (2, False)),
        (40, 512, None, (10, True)),
        (4000, 512, None, (1, True)),
        (4, 512, 2, (2, False)),
        (4, 512, 16, (16, True)),
        (4, 2, 16, (16, False)),
    ],
)
def test_a_micro_batch_fills_the_memory_in_even_pieces_unless_it_is_given(row_gib, rows, asked, expected):
    assert D28.micro_batch(CHIP, 1, int(row_gib * GIB), rows, asked) == expected


def test_a_model_that_cannot_fit_is_told_what_would_help():
    assert [D28.shortfall(CHIP, 1), OF_7B.shortfall(CHIP, 2), OF_26B.shortfall(CHIP, 8)] == [None] * 3
    assert "takes at least 112 GiB on one device, which has 64 GiB; use 4 devices in all" in OF_7B.shortfall(CHIP, 1)
    assert "on each of 4 devices, which have 64 GiB; use 32 devices" in OF_26B.shortfall(CHIP, 4)
    assert "scoring it takes 121 GiB on one device" in OF_65B.shortfall(CHIP, 512)
    assert "shorten training.context" in workload(32, 4096, 11008, context=131_072).shortfall(CHIP, 512)

import random

import numpy as np
import pytest

from mixclimb.corpus.duplicates import FINGERPRINT, OCCURRENCE, copies_among, fingerprint, partition_of


@pytest.mark.parametrize(
    "copy", ["One two.\n", " One  two.", "One\r\ntwo.", "One\ttwo.", "One\u00a0two.", "\ufeffOne two.", "One\u3000two."]
)
def test_spacing_makes_no_difference(copy):
    assert fingerprint(copy) == fingerprint("One two.")


@pytest.mark.parametrize("other", ["one two.", "One two", "Onetwo.", "One two. Three."])
def test_anything_else_does(other):
    assert fingerprint(other) != fingerprint("One two.")


@pytest.mark.parametrize("seed", range(20))
def test_the_first_of_a_text_counts_and_the_pool_comes_first_in_any_partitions(seed):
    draw, rows, expected, seen = random.Random(seed), [], set(), [set(), set(), set()]
    for corpus in range(3):
        for shard in range(3):
            for position in range(draw.randrange(12)):
                text = str(draw.randrange(40))
                rows.append((*np.frombuffer(fingerprint(text), FINGERPRINT)[0], corpus, shard, position))
                if text in seen[0] | seen[corpus]:
                    expected.add((corpus, shard, position))
                seen[corpus].add(text)
    draw.shuffle(rows)
    occurrences, count = np.array(rows, OCCURRENCE), 1 + seed % 5
    parts = [copies_among(occurrences[partition_of(occurrences, count) == at]) for at in range(count)]
    assert set(np.concatenate(parts)[["corpus", "shard", "position"]].tolist()) == expected

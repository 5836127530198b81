"""What is quoted of a program that fails."""

import pytest

from mixclimb.errors import RunError
from mixclimb.run.runtime.subprocesses import run_program


@pytest.mark.parametrize(
    "cause", ["mid_train.py: error: unrecognized arguments: --loader=flat", "AssertionError", "Exception: no data"]
)
def test_the_cause_is_quoted_once_however_many_ranks_and_lines_follow_it(tmp_path, cause):
    output = "\n".join([*(f"[rank{rank}]: {cause}" for rank in range(8)), *map(str, range(50))])
    with pytest.raises(RunError) as caught:
        run_program("it", ["sh", "-c", 'echo "$0"; exit 1', output], tmp_path, {}, tmp_path / "log", lambda line: None)
    assert str(caught.value).count(cause) == 1

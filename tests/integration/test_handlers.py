"""Finding a handler imports its libraries, torch among them."""

import inspect

import pytest

from mixclimb.run.execute import handler_of
from mixclimb.steps.kinds import KINDS


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_kind_of_step_has_a_handler_that_takes_it(kind):
    step, _workspace = inspect.signature(handler_of(kind), eval_str=True).parameters.values()
    assert issubclass(kind, step.annotation)

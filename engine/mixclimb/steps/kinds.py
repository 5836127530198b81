"""Every kind of step, by its name."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from mixclimb import steps
from mixclimb.steps.base import Step

_MODULES = [import_module(f"{steps.__name__}.{found.name}") for found in iter_modules(steps.__path__)]

KINDS: dict[str, type[Step[Any]]] = {
    name.lower(): value
    for module in _MODULES
    for name, value in vars(module).items()
    if isinstance(value, type) and issubclass(value, Step) and name.isidentifier() and not value.__subclasses__()
}


def kind_of(step_id: str) -> type[Step[Any]]:
    """Finds a step's class by its id. A kind that only another version knows has the defaults of `Step`."""
    return KINDS.get(step_id.partition("-")[0], Step)

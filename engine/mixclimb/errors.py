"""The two ways in which mixclimb fails on purpose."""

BAD_INPUT_EXIT_CODE = 2


class BadInputError(ValueError):
    """The user's resource, data or arguments are wrong, so trying again cannot help."""


class RunError(RuntimeError):
    """The work failed for a known reason that is not the input's fault."""

"""`mixclimb doctor`."""

from typing import Annotated

import typer

from mixclimb.cli.options import DEFAULT_STORE, StoreOption


def doctor(
    store: StoreOption = DEFAULT_STORE,
    devices: Annotated[
        int | None, typer.Option(min=0, help="How many to train on. The default is all there are.")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(help="The model to time. The default is small, or micro on a CPU.")
    ] = None,
) -> None:
    """Checks the versions, the devices and the store, and times a few steps of training."""
    from mixclimb.cli.checkup import checkup

    healthy = True
    for name, passed, finding in checkup(store, devices, preset):
        print(f"{'ok' if passed else 'FAILED':<8}{name:<10}{finding}", flush=True)
        healthy &= passed
    raise typer.Exit(0 if healthy else 1)

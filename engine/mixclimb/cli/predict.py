"""`mixclimb predict`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from mixclimb.cli.options import DEFAULT_STORE, JsonOption, NamespaceOption, StoreOption, store_of

if TYPE_CHECKING:
    from mixclimb.preview.predict import Predicted
    from mixclimb.report.blocks import Block

_LEAST_SHOWN = 0.0005


def predict(
    name: Annotated[str, typer.Argument(help="A round whose search has finished.")],
    changes: Annotated[
        list[str] | None,
        typer.Argument(help="Such as code=2x, code=30%, code=+5% or 'web-*=0.5x'. The other clusters share the rest."),
    ] = None,
    start: Annotated[
        str, typer.Option("--from", help="The mixture to change: found, natural, uniform, an arm or a proxy run.")
    ] = "found",
    against: Annotated[
        str | None, typer.Option(help="The mixture to compare with. Default: the unchanged one, or else natural.")
    ] = None,
    store: StoreOption = DEFAULT_STORE,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Says what a mixture would do to each task, from a round's proxy runs and with no training."""
    from mixclimb.cli.terminal import print_blocks
    from mixclimb.preview import predict

    predicted = predict.predict(store_of(store, namespace), name, changes or [], start, against)
    if as_json:
        print(predicted.model_dump_json())
    else:
        print_blocks(_blocks(predicted))


def _blocks(predicted: "Predicted") -> "Iterator[Block]":
    from mixclimb.report.blocks import Table, Text
    from mixclimb.report.wording import GAINS, with_interval

    pairs = {name: (predicted.against_weights[name], weight) for name, weight in predicted.weights.items()}
    rows = [[name, *(f"{weight:.1%}" for weight in pair)] for name, pair in pairs.items() if max(pair) >= _LEAST_SHOWN]
    yield Table(["Cluster", predicted.against, "This mixture"], rows)
    rows = []
    for task, each in [*predicted.tasks.items(), ("(objective)", predicted.objective)]:
        shown = "better" if each.gain_interval[0] > 0 else "worse" if each.gain_interval[1] < 0 else ""
        loss, gain = with_interval(each.loss, each.loss_interval), with_interval(each.gain, each.gain_interval)
        rows.append([task, loss, gain, shown])
    yield Table(["Task", "Loss", f"Gain on {predicted.against}", ""], rows, words=(0, 3))
    yield from map(Text, predicted.warnings)
    yield Text(
        f"From {predicted.runs:,} proxy runs, in {GAINS[predicted.unit]}, with 90% intervals. A positive gain is "
        "better. These are the proxy's scores; a TargetArm tests a mixture on the target."
    )

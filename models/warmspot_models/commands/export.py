"""`warmspot export`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from warmspot.errors import UserError
from warmspot_models.commands.options import AsJson, Checkpoint, PersonClasses, Size, parse_size, validated


def export(
    model: Checkpoint,
    out: Annotated[Path, typer.Option(help="The ONNX file to write.")],
    size: Size = None,
    data: Annotated[
        Path | None, typer.Option(help="Labelled pictures, whose val list sets the threshold.")
    ] = None,
    min_score: Annotated[float | None, typer.Option(help="A fixed threshold instead.")] = None,
    false_per_frame: Annotated[
        float | None, typer.Option(help="What the threshold allows. Default: 0.5.")
    ] = None,
    person: PersonClasses = None,
    as_json: AsJson = False,
) -> None:
    """Write a checkpoint as ONNX for the daemon's --model, and check its output against torch."""
    from warmspot_models.locate import locate_weights

    weights, size_px = locate_weights(model), parse_size(size)
    if out.suffix.lower() != ".onnx":
        raise UserError(f"{out} does not end in .onnx: give the name of the file to write")
    if false_per_frame is not None and data is None:
        raise UserError("--false-per-frame is measured on labelled pictures: give them with --data")
    from warmspot_models import checkpoint
    from warmspot_models import export as exporter
    from warmspot_models.metadata import Threshold, describe, describe_as_before
    from warmspot_models.recipes.material import Material

    network, _ = checkpoint.load(weights)
    threshold = validated(Threshold, min_score=min_score, false_per_frame=false_per_frame)
    network.size_px = size_px or network.size_px
    if data:
        info = describe(network, Material.read(data, person or ()), threshold)
    else:
        info = describe_as_before(network, weights, threshold.min_score)
    exporter.export(network, out, info)
    result = {"path": str(out), "min_score": info.min_score}
    print(json.dumps(result) if as_json else f"Wrote {out}, with a threshold of {info.min_score}")

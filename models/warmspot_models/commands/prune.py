"""`warmspot prune`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from warmspot_models.commands.options import AsJson, Checkpoint, Data, Out, PersonClasses, validated


def prune(
    model: Checkpoint,
    data: Data,
    out: Out,
    method: Annotated[
        Literal["sensitivity", "gamma"],
        typer.Option(case_sensitive=False, help="gamma goes by batch-norm scales, after sparse training."),
    ] = "sensitivity",
    keep: Annotated[float | None, typer.Option(help="The share of the GFLOPs to keep. Default: 0.6.")] = None,
    gflops: Annotated[float | None, typer.Option(help="The target in GFLOPs instead.")] = None,
    multiple: Annotated[int | None, typer.Option(help="Widths are multiples of this. Default: 8.")] = None,
    crops: Annotated[int | None, typer.Option(help="Crops to analyse on; 0 for all. Default: 256.")] = None,
    steps: Annotated[int, typer.Option(min=0, help="Steps of fine-tuning after each cut.")] = 2000,
    teacher: Annotated[str | None, typer.Option(help="A checkpoint that teaches beside the labels.")] = None,
    person: PersonClasses = None,
    as_json: AsJson = False,
) -> None:
    """Remove channels down to a target, fine-tune, and export. Run it again to resume."""
    from warmspot_models.locate import locate_weights

    for name in filter(None, (model, teacher)):
        locate_weights(name)  # before the imports, which take seconds
    from warmspot_models.pruning.gamma import PAPER_SPARSITY
    from warmspot_models.recipes.launch import launch
    from warmspot_models.recipes.recipe import ExportStage, PruneStage, Recipe

    stage = validated(
        PruneStage,
        name="pruned",
        start=model,
        method=method,
        keep=0.6 if keep is None and gflops is None else keep,
        gflops=gflops,
        multiple=multiple,
        crops=crops,
        teacher=teacher,
        tune={"steps": steps, "sparsity": PAPER_SPARSITY} if steps else None,
    )
    launch(
        Recipe(data=data, person=person or [], stage=[stage, ExportStage(name="export")]),
        Path(),
        out,
        as_json,
    )

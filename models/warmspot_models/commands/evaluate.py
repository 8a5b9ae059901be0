"""`warmspot evaluate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from warmspot.errors import UserError
from warmspot_models.commands.options import AsJson, Data, PersonClasses

if TYPE_CHECKING:
    from warmspot_models.sample import Sample


def evaluate(
    data: Data,
    model: Annotated[str, typer.Argument(help="An ONNX file, a checkpoint or a stage's folder.")] = "shipped",
    split: Annotated[
        str | None, typer.Option(help="A list's name, or all. Default: val, if it is split.")
    ] = None,
    flight: Annotated[list[str] | None, typer.Option(help="Only this flight. May be repeated.")] = None,
    min_score: Annotated[
        float | None, typer.Option(min=0.02, max=1, help="Default: the model's own.")
    ] = None,
    backend: Annotated[Literal["auto", "onnxruntime", "tensorrt"], typer.Option()] = "auto",
    fp16: Annotated[bool, typer.Option("--fp16", help="Also score with everything rounded to FP16.")] = False,
    report: Annotated[Path | None, typer.Option(help="Write an HTML report to this file.")] = None,
    person: PersonClasses = None,
    as_json: AsJson = False,
) -> None:
    """Score a model on labelled pictures, through the same code as the daemon."""
    from tempfile import TemporaryDirectory

    from warmspot.detect.backend import BackendError
    from warmspot_models.evaluation import measure
    from warmspot_models.locate import is_checkpoint, locate_model, weights_behind

    path = locate_model(model)
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{report} does not end in .html: give the name of the file to write")
    split, samples = _chosen(data, person or [], split, flight or [])
    with TemporaryDirectory() as scratch:
        exported = _exported(path, Path(scratch), min_score) if is_checkpoint(path) else path
        try:
            evaluation = measure.evaluate(exported, samples, backend, min_score)
        except BackendError as error:
            raise UserError(str(error)) from error
        figures = {"path": str(path), "split": split, **evaluation.figures}
        if not figures["people"]:  # zero would read as a model that finds nobody
            figures |= dict.fromkeys(("recall", "ap50", "ap50_95"))
        elif fp16:
            figures["fp16_ap50"] = round(measure.fp16_ap50(exported, samples, Path(scratch)), 4)
    if as_json:
        print(json.dumps(figures), flush=True)
    else:
        _print(figures)
    if report:
        from warmspot_models.evaluation.report import write_report

        write_report(report, f"{model} on {data.resolve().name}, {split}", evaluation, weights_behind(path))


def _chosen(
    data: Path, person: list[str], split: str | None, flights: list[str]
) -> tuple[str, list["Sample"]]:
    from warmspot_models.datasets.dataset import ALL, read_dataset

    dataset = read_dataset(data, person)
    dataset.warn_of_faults()
    split = split or ("val" if dataset.splits else ALL)
    samples = dataset.split(split)
    known = {sample.flight for sample in samples}
    if unknown := sorted(set(flights) - known):
        raise UserError(f"{split} has no flight {unknown[0]}: it has {', '.join(sorted(known))}")
    return split, [sample for sample in samples if not flights or sample.flight in flights]


def _exported(weights: Path, folder: Path, min_score: float | None) -> Path:
    from warmspot_models import checkpoint
    from warmspot_models.export import export
    from warmspot_models.metadata import describe_as_before

    network, _ = checkpoint.load(weights)
    export(network, folder / "model.onnx", describe_as_before(network, weights, min_score))
    return folder / "model.onnx"


def _print(figures: dict[str, Any]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, emoji=False)
    for name, value in figures.items():
        if not isinstance(value, list):
            print(f"{name:<11} {'-' if value is None else value}")
    for rows in figures.values():
        if isinstance(rows, list) and rows:
            table = Table(*rows[0], box=box.SIMPLE_HEAD)
            for row in rows:
                table.add_row(*("" if value is None else str(value) for value in row.values()))
            console.print(table)

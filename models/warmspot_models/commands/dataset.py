"""`warmspot dataset`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from warmspot.errors import UserError
from warmspot_models.commands.options import AsJson, PersonClasses

dataset = typer.Typer(help="Check, split and make labelled pictures.")
Folder = Annotated[Path, typer.Argument(help="A folder of pictures with VOC, YOLO, COCO or VisDrone labels.")]


@dataset.command()
def check(data: Folder, person: PersonClasses = None, as_json: AsJson = False) -> None:
    """Report counts, sizes, and each broken label by file name."""
    from warmspot_models.datasets.dataset import read_dataset
    from warmspot_models.datasets.survey import in_words, survey

    figures = survey(read_dataset(data, person or ()))
    print(json.dumps(figures) if as_json else in_words(figures))
    if figures["faults"]:
        raise UserError(
            f"{len(figures['faults'])} file(s) would be left out of training: mend or remove them"
        )


@dataset.command()
def split(data: Folder, person: PersonClasses = None, as_json: AsJson = False) -> None:
    """Split 7:2:1 by whole flights. The lists go in ImageSets/Main."""
    from warmspot_models.datasets import splits
    from warmspot_models.datasets.dataset import read_dataset
    from warmspot_models.datasets.survey import counts

    found = read_dataset(data, person or ())
    if lists := splits.list_files(found.folder):
        raise UserError(f"{data} is split already: to split it anew, remove the lists, such as {lists[0]}")
    found.warn_of_faults()
    parts = splits.by_flight(found.samples)
    splits.write_lists(found.folder, parts)
    for name, samples in parts.items():
        flights = sorted({sample.flight for sample in samples})
        if as_json:
            print(json.dumps({"split": name, **counts(samples), "flight_names": flights}))
        else:
            print(f"{name}: {len(samples)} pictures from {', '.join(flights)}")


@dataset.command()
def frames(
    videos: Annotated[list[Path], typer.Argument(help="Videos. Each counts as one flight.")],
    out: Annotated[Path, typer.Option(help="The data set to make, or to add to.")],
    every: Annotated[int, typer.Option(min=1, help="Take one frame in this many.")] = 12,
    model: Annotated[Path | None, typer.Option(help="An ONNX file. Default: the shipped model.")] = None,
    min_score: Annotated[float | None, typer.Option(min=0, max=1, help="Default: the model's own.")] = None,
    black_hot: Annotated[bool, typer.Option("--black-hot", help="The videos show warm as dark.")] = False,
) -> None:
    """Pre-label every Nth frame as VOC, for correction in LabelImg."""
    from contextlib import closing

    from warmspot.detect.detector import Detector
    from warmspot_models.datasets.frames import prelabel

    if missing := [video for video in videos if not video.is_file()]:
        raise UserError(f"{missing[0]} is no file: give one or more videos")
    with closing(Detector(model, min_score=min_score)) as detector:
        for video in videos:
            added, kept = prelabel(video, out, every, detector, black_hot)
            print(f"{video}: {added} frames model-labelled, {kept} already there and left alone")

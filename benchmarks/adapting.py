"""What `warmspot train` on reviewed hits gains on new ground, and what it forgets of the old.

    python -m benchmarks.adapting HIT-UAV runs/shipped/held-out

The new ground is the flights that the shipped recipe holds out, and the model is its stage that has not seen
them. Their labels stand in for an operator.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import typer

from benchmarks.false_alerts import SHIPPED_RECIPE
from warmspot.detect.boxes import Boxes, centres, contains
from warmspot.detect.model import ModelInfo
from warmspot.toml_file import read_toml
from warmspot.video.pictures import read_picture
from warmspot_models.datasets.formats import voc
from warmspot_models.datasets.labels import Label, Labels
from warmspot_models.evaluation.measure import find_all
from warmspot_models.recipes.adapt import ADAPT
from warmspot_models.recipes.material import Material
from warmspot_models.recipes.recipe import ExportStage, Recipe
from warmspot_models.recipes.runner import run_recipe
from warmspot_models.sample import Sample
from warmspot_models.scoring import score
from warmspot_models.yardstick import Finds

THUMBNAIL_PX = 96
# Neighbouring frames look alike, so the halves are made of runs of frames.
RUN_FRAMES = 25


def review(folder: Path, sample: Sample, hits: Boxes, confirm: bool) -> None:
    """One thumbnail for each hit, as the ground station exports them."""
    picture = read_picture(sample.path)
    for index, centre in enumerate(centres(hits)):
        is_person = contains(sample.boxes, centre[None]).any()
        if is_person and not confirm:
            continue
        x, y = np.clip(centre - THUMBNAIL_PX / 2, 0, np.array(picture.shape[1::-1]) - THUMBNAIL_PX).astype(
            int
        )
        names = ["dontcare"] * len(hits)
        names[index] = "person" if is_person else "rejected"
        boxes = (hits[:, :4] - [x, y, x, y]).clip(0, THUMBNAIL_PX).round().tolist()
        labels = [
            Label(name, (x0, y0, x1, y1))
            for name, (x0, y0, x1, y1) in zip(names, boxes, strict=True)
            if x0 < x1 and y0 < y1
        ]
        path = folder / f"{sample.path.stem}_{index}.jpg"
        cv2.imwrite(path, picture[y : y + THUMBNAIL_PX, x : x + THUMBNAIL_PX], [cv2.IMWRITE_JPEG_QUALITY, 85])
        voc.write(path.with_suffix(".xml"), path, Labels(labels))


def cell(model: Path, samples: list[Sample]) -> str:
    found, min_score = find_all(model, samples), ModelInfo.read(model).min_score
    finds = Finds.match(samples, found)
    ap50 = score(samples, found).ap50
    return f"{ap50:.3f}, {finds.found_share(min_score):.0%}, {finds.false_per_frame(min_score):.2f}"


def main(data: Path, stage: Path) -> None:
    first = stage / "model.onnx"
    material = Material.read(data, hold_out=read_toml(SHIPPED_RECIPE, Recipe).hold_out)
    new = sorted(material.unseen, key=lambda sample: sample.path.stem.rpartition("_")[2])
    old = [sample for sample in material.validation if sample not in new]
    reviewed, judged = ([s for n, s in enumerate(new) if n // RUN_FRAMES % 2 == half] for half in (0, 1))
    min_score = ModelInfo.read(first).min_score
    hits = [boxes[boxes[:, 4] >= min_score] for boxes in find_all(first, reviewed)]
    print(f"| Before | {cell(first, judged)} | {cell(first, old)} |", flush=True)
    tune = ADAPT.model_copy(update={"start": str(stage)})
    recipe = Recipe(stage=[tune, ExportStage(name="export", min_score=min_score)])
    for kind, confirm in (("confirmed and rejected", True), ("rejected", False)):
        with TemporaryDirectory() as folder, TemporaryDirectory() as out:
            for sample, boxes in zip(reviewed, hits, strict=True):
                review(Path(folder), sample, boxes, confirm)
            list(run_recipe(recipe, Path(), Material.read(Path(folder)), Path(out)))
            model, count = Path(out, "export", "model.onnx"), len(list(Path(folder).glob("*.jpg")))
            print(
                f"| Adapted on {count} {kind} hits | {cell(model, judged)} | {cell(model, old)} |", flush=True
            )


if __name__ == "__main__":
    typer.run(main)

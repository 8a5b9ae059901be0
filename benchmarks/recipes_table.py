"""Runs the recipes in benchmarks/recipes, and writes their table into docs/recipes.md.

    python benchmarks/recipes_table.py HIT-UAV runs/compare

Training resumes, each stage meets the test list once, and only the timing is repeated.
"""

import json
import re
import statistics
from contextlib import closing
from pathlib import Path
from typing import Any

import typer

from warmspot.detect.detector import Detector
from warmspot.toml_file import read_toml
from warmspot_models import checkpoint
from warmspot_models.datasets.dataset import read_dataset
from warmspot_models.evaluation.measure import find_all, latency_ms
from warmspot_models.export import export
from warmspot_models.files import write_text
from warmspot_models.metadata import Threshold, describe
from warmspot_models.recipes.material import Material
from warmspot_models.recipes.recipe import Recipe
from warmspot_models.recipes.runner import run_recipe
from warmspot_models.sample import Sample
from warmspot_models.scoring import score

RECIPES = Path(__file__).with_name("recipes")
PAGE = Path(__file__).parent.parent / "docs" / "recipes.md"
HEADER = "| Stage | What it is | Crops | CPU min | Val AP50 | Test AP50 | Test AP50:95 | MB | GFLOPs | ms |"
TIMING_ROUNDS = 5
ROWS = {
    "spot": "The small network",
    "spot-unpruned": "`spot`, trained on as long as the pruned ones",
    "spot-sparse": "`spot`, after sparse training",
    "spot-gamma": "`spot-sparse`, pruned by scale and fine-tuned",
    "spot-sensitivity": "`spot`, trained on, pruned by sensitivity and fine-tuned",
    "wide": "`spot` at width 1.5",
    "wide-unpruned": "`wide`, trained on as long as the pruned ones",
    "wide-sparse": "`wide`, after sparse training",
    "wide-gamma": "`wide-sparse`, pruned by scale and fine-tuned",
    "wide-sensitivity": "`wide`, trained on, pruned by sensitivity and fine-tuned",
    "yolov5s": "Plain, at width 0.25",
    "yolov5s-p2": "With the stride-4 head, at width 0.25",
    "p2-sparse": "`yolov5s-p2`, after sparse training",
    "p2-pruned": "`p2-sparse`, pruned at ratio 0.3 and fine-tuned",
    "darknet53": "The teacher, at width 0.25",
    "mobilenetv1": "A student, from scratch, with its neck at width 0.125",
    "mobilenetv3": "A student, from ImageNet, with its neck at width 0.125",
    "v3-pruned": "`mobilenetv3`, pruned by sensitivity",
    "v3-labels": "`v3-pruned`, fine-tuned on the labels",
    "v3-distilled": "`v3-pruned`, fine-tuned on the teacher alone",
    "v3-both": "`v3-pruned`, fine-tuned on both",
}


def tested(folder: Path, samples: list[Sample]) -> dict[str, Any]:
    model, stored = folder / "model.onnx", folder / "test.json"
    if not stored.exists():
        network, _ = checkpoint.load(folder / "model.safetensors")
        export(network, model, describe(network, None, Threshold(min_score=0.4)))
        scores = score(samples, find_all(model, samples))
        write_text(stored, json.dumps({"ap50": scores.ap50, "ap50_95": scores.ap50_95}))
    return dict(json.loads(stored.read_text()), mb=model.stat().st_size / 1e6)


def timed(out: Path, names: list[str], sample: Sample) -> dict[str, float]:
    """In turns, so that a busy moment slows every model alike."""
    times: dict[str, list[float]] = {name: [] for name in names}
    for _ in range(TIMING_ROUNDS):
        for name in names:
            with closing(Detector(out / name / "model.onnx", "onnxruntime", threads=1)) as detector:
                times[name].append(latency_ms(detector, sample))
    return {name: statistics.median(values) for name, values in times.items()}


def main(data: Path, out: Path, only: str = "*") -> None:
    material, test = Material.read(data), read_dataset(data).split("test")
    results = {
        result["stage"]: result
        for path in sorted(RECIPES.glob(f"{only}.toml"))
        for result in run_recipe(read_toml(path, Recipe), RECIPES, material, out)
    }
    names = [name for name in ROWS if name in results]
    tests = {name: tested(out / name, test) for name in names}
    times_ms = timed(out, names, material.validation[0])
    lines = [HEADER, "|---|---|" + "--:|" * 8]
    for name in names:
        result, scores = results[name], tests[name]
        lines.append(
            f"| `{name}` | {ROWS[name]} | {result['crops']:,} | {result['cpu_s'] / 60:.1f} "
            f"| {result['val_ap50']:.3f} | {scores['ap50']:.3f} | {scores['ap50_95']:.3f} "
            f"| {scores['mb']:.1f} | {result['gflops']:.2f} | {times_ms[name]:.1f} |"
        )
    table = "\n".join([*lines, ""])
    print(table)
    write_text(PAGE, re.sub(rf"{re.escape(HEADER)}\n(\|.*\n)*", table, PAGE.read_text()))


if __name__ == "__main__":
    typer.run(main)

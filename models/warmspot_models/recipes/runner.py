"""Runs a recipe's stages in order. Each has a folder, and one that is finished is not run again."""

import hashlib
import json
import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from warmspot.errors import UserError
from warmspot_models import checkpoint
from warmspot_models.export import export
from warmspot_models.files import write_text
from warmspot_models.locate import EXPORTED_FILE, WEIGHTS_FILE, locate_weights
from warmspot_models.metadata import describe
from warmspot_models.networks.anchors import fit_anchors, person_sizes
from warmspot_models.networks.arithmetic import network_cost
from warmspot_models.networks.base import Network
from warmspot_models.networks.registry import NetworkSpec, build
from warmspot_models.predict import predict
from warmspot_models.pruning.curves import CURVES_FILE
from warmspot_models.recipes.material import Material
from warmspot_models.recipes.prune_stage import prune
from warmspot_models.recipes.recipe import ExportStage, PruneStage, Recipe, Stage, TrainStage
from warmspot_models.scoring import score
from warmspot_models.training.parallel import once, processes
from warmspot_models.training.trainer import STATE_FILE, TrainSettings, train

log = logging.getLogger(__name__)
PLAN, RESULT = "plan.json", "result.json"


def run_recipe(recipe: Recipe, base: Path, material: Material, out: Path) -> Iterator[dict[str, Any]]:
    """Each stage's result, as it comes. Files that the recipe names count from `base`."""
    for stage, sources in _resolve(recipe, base, material, out):
        folder = out / stage.name
        result = once(lambda: _claim(folder, stage, sources, material))  # noqa: B023
        yield result or _run(stage, sources, material, folder)


def _resolve(
    recipe: Recipe, base: Path, material: Material, out: Path
) -> list[tuple[Stage, dict[str, Path]]]:
    """Every stage with its defaults and its input files, so that a slip in the last shows at once."""
    made: dict[str, Path] = {}
    channels: dict[Path, int] = {}
    resolved: list[tuple[Stage, dict[str, Path]]] = []
    for stage in recipe.stage:
        names = {"start": stage.start or next(reversed(made), None)}
        if isinstance(stage, TrainStage):
            names = {"start": None if stage.network else names["start"], "teacher": stage.teacher}
            stage = recipe.with_defaults(stage)
        elif isinstance(stage, PruneStage):
            names["teacher"] = stage.teacher
            if stage.method == "sensitivity" and not material.validation:
                raise UserError("sensitivity is measured on validation: run `warmspot dataset split` first")
            stage = stage.model_copy(update={"tune": stage.tune and recipe.with_defaults(stage.tune)})
        else:
            names["measure"] = stage.measure
        sources = {role: made.get(name) or locate_weights(name, base) for role, name in names.items() if name}
        weights = made[stage.name] = out / stage.name / WEIGHTS_FILE
        if isinstance(stage, TrainStage) and stage.network:
            channels[weights] = stage.network.channels
        else:
            start = sources["start"]
            channels[weights] = channels.get(start) or checkpoint.load(start)[1].channels
        if channels[weights] > 1:
            _refuse_thermal_settings(stage)
        resolved.append((stage, sources))
    return resolved


def _refuse_thermal_settings(stage: Stage) -> None:
    settings = stage.tune if isinstance(stage, PruneStage) else stage
    for name in ("drawn_ground", "remixed_ground", "added_people"):
        if getattr(settings, name, 0):
            raise UserError(
                f"{stage.name}: `{name}` makes grey crops, and the network takes colour: set it to 0"
            )


def _claim(folder: Path, stage: Stage, sources: dict[str, Path], material: Material) -> dict[str, Any] | None:
    """The stage's result if it is finished. Other work in its folder is neither reused nor overwritten."""
    plan = stage.model_dump(mode="json", exclude_defaults=True)
    plan |= {role: hashlib.sha256(path.read_bytes()).hexdigest() for role, path in sources.items()}
    plan["labelled pictures"] = material.digest
    if (folder / PLAN).exists():
        before = json.loads((folder / PLAN).read_bytes())
        if changed := sorted(key for key in plan | before if plan.get(key) != before.get(key)):
            raise UserError(
                f"{folder} was made with other {', '.join(changed)}: remove it, or give a new --out"
            )
    elif folder.exists() and any(folder.glob("[!.]*")):
        raise UserError(f"{folder} holds other files: give a new --out")
    write_text(folder / PLAN, json.dumps(plan, indent=1))
    return json.loads((folder / RESULT).read_bytes()) if (folder / RESULT).exists() else None


def _run(stage: Stage, sources: dict[str, Path], material: Material, folder: Path) -> dict[str, Any]:
    started_s = time.process_time()
    result: dict[str, Any] = {"stage": stage.name, "path": str(folder / WEIGHTS_FILE)}
    network, spec = _starting_point(stage, sources, material)
    teacher = checkpoint.load(sources["teacher"])[0] if "teacher" in sources else None
    if isinstance(stage, TrainStage):
        material = material.with_held_out() if stage.with_held_out else material
        network = train(network, material.train, stage, folder, teacher)
        result["crops"] = _crops(stage)
    elif isinstance(stage, PruneStage):
        network, result["rounds"] = prune(network, spec, stage, material, folder, teacher)
        result["crops"] = result["rounds"] * _crops(stage.tune) if stage.tune else 0
    result["cpu_s"] = round(time.process_time() - started_s)

    def finish() -> dict[str, Any]:
        checkpoint.save(folder / WEIGHTS_FILE, network, spec)
        # The report on a pruned network's descendants shows its curves too.
        curves = sources.get("start", folder / WEIGHTS_FILE).with_name(CURVES_FILE)
        if curves.exists() and not (folder / CURVES_FILE).exists():
            write_text(folder / CURVES_FILE, curves.read_text())
        if isinstance(stage, ExportStage):
            measured = checkpoint.load(sources["measure"])[0] if "measure" in sources else None
            info = describe(network, material, stage, measured)
            export(network, folder / EXPORTED_FILE, info)
            result.update(path=str(folder / EXPORTED_FILE), min_score=info.min_score)
        else:
            result.update(_validate(network, material))
        result.update(network=spec.name, width=spec.width, gflops=round(network_cost(network).gflops, 5))
        write_text(folder / RESULT, json.dumps(result, indent=1))
        for state in folder.rglob(STATE_FILE):
            state.unlink()
        return result

    return once(finish)


def _crops(settings: TrainSettings) -> int:
    return settings.steps * settings.batch * processes()


def _starting_point(
    stage: Stage, sources: dict[str, Path], material: Material
) -> tuple[Network, NetworkSpec]:
    if not (isinstance(stage, TrainStage) and stage.network):
        return checkpoint.load(sources["start"])
    spec = stage.network
    if spec.anchor_count and not spec.anchors:
        sizes = person_sizes(material.train, spec.size_px)
        spec = spec.model_copy(update={"anchors": fit_anchors(sizes, spec.anchor_count)})
    torch.manual_seed(stage.seed)
    return build(spec), spec


def _validate(network: Network, material: Material) -> dict[str, float]:
    if not material.validation:
        return {}
    found = dict(zip(material.validation, predict(network, material.validation), strict=True))
    scores = score(material.validation, list(found.values()))
    figures = {"val_ap50": scores.ap50, "val_ap50_95": scores.ap50_95}
    if 0 < len(material.unseen) < len(material.validation):
        figures["unseen_ap50"] = score(material.unseen, [found[sample] for sample in material.unseen]).ap50
    return {name: round(value, 4) for name, value in figures.items()}

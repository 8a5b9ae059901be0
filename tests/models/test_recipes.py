"""Both published recipes in miniature, and what the runner promises."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.conftest import ROOT
from tests.models.labelled import write
from warmspot.detect.model import ModelInfo
from warmspot.errors import UserError
from warmspot.toml_file import read_toml
from warmspot_models import checkpoint
from warmspot_models.datasets.dataset import read_dataset
from warmspot_models.evaluation.measure import find_all
from warmspot_models.pruning.curves import Curves
from warmspot_models.recipes.material import Material
from warmspot_models.recipes.recipe import Recipe
from warmspot_models.recipes.runner import run_recipe
from warmspot_models.sample import no_boxes
from warmspot_models.scoring import score

SMALL = "[training]\ncrop_px = 64\nbatch = 8\ndegrade = 0\n"
ROUNDING_GFLOPS = 1e-5  # results keep five decimals


def stage(name, do, settings=""):
    return f'[[stage]]\nname = "{name}"\ndo = "{do}"\n' + settings.replace("; ", "\n") + "\n"


def new(name, network, width, steps):
    spec = f'{{ name = "{network}", width = {width}, size_px = [128, 128] }}'
    return stage(name, "train", f"network = {spec}; steps = {steps}")


def run(folder, material, *stages):
    recipe = read_toml(write(folder / "recipe.toml", SMALL + "".join(stages)), Recipe)
    return {result["stage"]: result for result in run_recipe(recipe, folder, material, folder / "out")}


def median_scale(path):
    layers = checkpoint.load(path)[0].modules()
    return torch.cat([n.weight for n in layers if isinstance(n, torch.nn.BatchNorm2d)]).abs().median()


def test_the_first_recipe_learns_grows_sparse_and_prunes_in_rounds(tmp_path, material):
    results = run(
        tmp_path,
        material,
        new("p2", "yolov5s-p2", 0.125, 70) + "mosaic = 0.25\n",
        stage("sparse", "train", "steps = 40; sparsity = 0.005; rate = 0.02"),
        stage(
            "pruned",
            "prune",
            'method = "gamma"; keep = 0.7; multiple = 2; ratio = 0.2; tune = { steps = 25 }',
        ),
        stage("export", "export"),
    )
    out = tmp_path / "out"
    assert len(set(checkpoint.load(out / "p2" / "model.safetensors")[1].anchors)) == 12
    assert median_scale(out / "sparse" / "model.safetensors") < 0.8 * median_scale(
        out / "p2" / "model.safetensors"
    )
    assert results["pruned"]["rounds"] > 1
    assert results["pruned"]["gflops"] <= 0.7 * results["p2"]["gflops"] + ROUNDING_GFLOPS
    assert results["pruned"]["val_ap50"] > 0.8
    through_the_daemon = find_all(out / "export" / "model.onnx", material.validation)
    assert score(material.validation, through_the_daemon).ap50 == pytest.approx(
        results["pruned"]["val_ap50"], abs=0.01
    )


def test_the_second_recipe_learns_from_its_teacher_and_not_the_labels(tmp_path, material):
    first = run(
        tmp_path,
        material,
        new("teacher", "yolov3-darknet53", 0.0625, 100),
        new("student", "yolov3-mobilenetv1", 0.0625, 2),
        stage("pruned", "prune", 'method = "sensitivity"; keep = 0.3; ratios = [0.8]; crops = 1'),
    )
    assert first["teacher"]["val_ap50"] > 0.8
    assert first["pruned"]["gflops"] <= 0.3 * first["student"]["gflops"] + ROUNDING_GFLOPS
    assert first["pruned"]["val_ap50"] < 0.1
    # Every label says that there is nobody, so whatever is learnt came from the teacher.
    blind = Material([replace(sample, boxes=no_boxes()) for sample in material.train], material.validation)
    settings = 'start = "../out/pruned"; teacher = "../out/teacher"; labels = false; steps = 90; rate = 0.015'
    distilled = run(tmp_path / "second", blind, stage("distilled", "train", settings))["distilled"]
    assert distilled["val_ap50"] > 0.6
    assert len(Curves.read(tmp_path / "second" / "out" / "distilled" / "sensitivity.json").layers) > 20


def test_finished_stages_are_kept_and_changed_ones_are_refused(tmp_path, material):
    run(tmp_path, material, new("a", "spot", 0.25, 2))
    weights = tmp_path / "out" / "a" / "model.safetensors"
    written_ns = weights.stat().st_mtime_ns
    assert list(run(tmp_path, material, new("a", "spot", 0.25, 2), stage("b", "train", "steps = 1"))) == [
        "a",
        "b",
    ]
    with pytest.raises(UserError, match="made with other steps"):
        run(tmp_path, material, new("a", "spot", 0.25, 3))
    with pytest.raises(UserError, match="made with other labelled pictures"):
        run(tmp_path, Material(material.train[1:], material.validation), new("a", "spot", 0.25, 2))
    assert weights.stat().st_mtime_ns == written_ns


def test_training_resumes_after_a_kill(tmp_path, blobs, warmspot):
    recipe = write(tmp_path / "recipe.toml", SMALL + new("a", "spot", 0.25, 150))
    arguments = ["train", str(recipe), "--data", str(blobs), "--out", str(tmp_path), "--json"]
    saving_every_step = (
        "import warmspot_models.training.trainer as t; t._SAVE_EVERY_S = 0; import warmspot.__main__"
    )
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    with subprocess.Popen([sys.executable, "-c", saving_every_step, *arguments], env=environment) as process:
        while process.poll() is None and not (tmp_path / "a" / "state.pt").exists():
            time.sleep(0.02)
        process.kill()
    done = warmspot(*arguments, env=environment)
    assert "resuming at step" in done.stderr
    assert json.loads(done.stdout)["val_ap50"] > 0.9


def test_two_processes_under_torchrun_train_and_prune_one_network(tmp_path, blobs):
    pruning = stage(
        "b", "prune", 'method = "sensitivity"; keep = 0.7; crops = 4; ratios = [0.5]; tune = { steps = 30 }'
    )
    training = new("a", "spot", 0.5, 30).replace("width =", "second_look = true, width =")
    recipe = write(tmp_path / "recipe.toml", SMALL + training + pruning)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    torchrun += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [*torchrun, "-m", "warmspot", "train", recipe, "--data", blobs, "--out", tmp_path, "--json"]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    )
    assert done.returncode == 0, done.stderr
    first, second = map(json.loads, done.stdout.splitlines())
    assert first["crops"] == 2 * 30 * 8
    assert second["gflops"] <= 0.7 * first["gflops"] + ROUNDING_GFLOPS
    assert second["val_ap50"] > 0.8


def test_held_out_flights_and_unlabelled_people(tmp_path, blobs):
    table = write(tmp_path / "unlabelled.csv", "image,x0,y0,x1,y1\na_3,1,2,30,40\n")
    material = Material.read(blobs, hold_out=["b"], unlabelled=table)
    assert {sample.flight for sample in material.train} == {"a"}
    assert {sample.flight for sample in material.unseen} == {"b", "c"}
    assert np.vstack([sample.ignored for sample in material.train]).tolist() == [[1, 2, 30, 40]]
    with pytest.raises(UserError, match="no flight d to hold out"):
        Material.read(blobs, hold_out=["d"])


def test_held_out_flights_teach_last_and_set_no_figure_once_they_have(tmp_path, blobs):
    material = Material.read(blobs, hold_out=["b"])
    # With flight a's labels gone, only the held-out flight can teach.
    material = replace(material, train=[replace(sample, boxes=no_boxes()) for sample in material.train])
    results = run(
        tmp_path,
        material,
        new("chosen", "spot", 0.25, 2),
        stage("all", "train", "steps = 80; with_held_out = true"),
        stage("export", "export", 'measure = "chosen"'),
    )
    assert results["all"]["val_ap50"] > 0.8
    recall_by_size = ModelInfo.read(tmp_path / "out" / "export" / "model.onnx").recall_by_size
    assert max(recall for _, recall in recall_by_size) < 0.5


def test_the_test_list_reaches_no_recipe(data):
    material = Material.read(data / "hit-uav", hold_out=["20210120-day"])
    test = {sample.path for sample in read_dataset(data / "hit-uav").split("test")}
    assert test.isdisjoint(sample.path for sample in material.train + material.validation)


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        (new("a", "spot", 1, 1) + "stepz = 3", "stepz is not a setting"),
        (new("a", "yolov9", 1, 1), "choose from spot, yolov5s"),
        (stage("a", "fly"), "stage 1 needs do"),
        (stage("a", "train"), "first stage needs"),
        (new("a", "spot", 1, 1) * 2, "two stages are called a"),
        (new("../a", "spot", 1, 1), "name is '../a'"),
        (new("a", "spot", 1, 1) + "labels = false", "needs a `teacher`"),
        (new("a", "spot", 1, 1) + stage("b", "prune", 'method = "sensitivity"'), "give one target"),
        (new("a", "spot", 1, 1) + stage("b", "train", 'teacher = "z"'), "z does not exist"),
        (new("a", "spot", 1, 1) + "with_held_out = true\n" + stage("b", "export"), "b needs `measure`"),
        (
            stage("a", "train", 'network = { name = "spot", channels = 3 }')
            + stage("b", "prune", 'method = "gamma"; tune = { remixed_ground = 0.1 }'),
            "b: `remixed_ground` makes grey crops",
        ),
    ],
    ids=lambda value: value[-24:].strip(),
)
def test_a_slip_in_a_recipe_is_named_before_any_work(tmp_path, material, stages, message):
    with pytest.raises(UserError, match=message):
        run(tmp_path, material, stages)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "path",
    sorted([*ROOT.glob("recipes/*.toml"), *ROOT.glob("benchmarks/recipes/*.toml")]),
    ids=lambda p: p.name,
)
def test_the_projects_recipes_name_only_earlier_stages(path):
    earlier = {None}
    for each in read_toml(path, Recipe).stage:
        assert {each.start, getattr(each, "teacher", None), getattr(each, "measure", None)} <= earlier
        earlier.add(each.name)


def test_spared_layers_keep_their_width(tmp_path, material):
    settings = 'method = "gamma"; keep = 0.8; spare = ["to_16", "to_32"]'
    run(tmp_path, material, new("a", "spot", 1, 2), stage("b", "prune", settings))
    whole, cut = (checkpoint.load(tmp_path / "out" / name / "model.safetensors")[0] for name in "ab")
    assert sum(p.numel() for p in cut.parameters()) < sum(p.numel() for p in whole.parameters())
    assert [p.shape for p in cut.to_32.parameters()] == [p.shape for p in whole.to_32.parameters()]
    with pytest.raises(UserError, match="no layer starts with 'to_64'"):
        run(tmp_path, material, stage("c", "prune", 'start = "out/a"; method = "gamma"; spare = ["to_64"]'))

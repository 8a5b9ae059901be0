"""The commands, called in this process: starting torch anew for each would take most of the time."""

import html.parser
import json
import sys

import numpy as np
import pytest

from tests.models.labelled import voc, voc_text, write
from warmspot import cli
from warmspot.detect.model import SHIPPED_MODEL, ModelInfo
from warmspot.video.pictures import read_picture
from warmspot_models import checkpoint
from warmspot_models.datasets.dataset import read_dataset
from warmspot_models.networks.registry import NetworkSpec, build
from warmspot_models.training.trainer import TrainSettings, train


@pytest.fixture
def command(monkeypatch, capsys):
    """Returns the JSON lines of a command that succeeds, or the message of one that fails."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["warmspot", *map(str, arguments)])
        try:
            status = cli.main()
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return err if status else [json.loads(line) for line in out.splitlines() if "--json" in arguments]

    return call


@pytest.fixture(scope="module")
def weights(tmp_path_factory, material):
    spec, folder = NetworkSpec(name="spot", width=0.5, size_px=(128, 128)), tmp_path_factory.mktemp("trained")
    network = train(build(spec), material.train, TrainSettings(steps=60, crop_px=64, batch=8), folder)
    checkpoint.save(folder / "model.safetensors", network, spec)
    return folder / "model.safetensors"


def test_info_of_a_name_and_of_a_checkpoint(command, weights):
    (named,) = command("info", "YOLOv5s", "--size", "640x640", "--channels", 3, "--json")
    assert named["gflops"] == pytest.approx(15.8, rel=0.01)
    assert command("info", weights, "--json")[0]["size"] == [128, 128]


def test_export_sets_its_size_and_its_threshold_from_validation(command, weights, blobs, tmp_path):
    (result,) = command(
        "export", weights, "--out", tmp_path / "a.onnx", "--size", "160x128", "--data", blobs, "--json"
    )
    info = ModelInfo.read(tmp_path / "a.onnx")
    assert (info.input_shape, info.min_score) == ((1, 1, 128, 160), result["min_score"])
    assert info.recall_by_size[0][1] > 0.9


def test_exporting_again_keeps_the_models_own_threshold(command, weights, blobs, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(weights.read_bytes())
    command("export", tmp_path, "--out", tmp_path / "model.onnx", "--min-score", 0.21, "--json")
    (again,) = command("export", tmp_path, "--out", tmp_path / "b.onnx", "--size", "160x128", "--json")
    assert again["min_score"] == 0.21
    (figures,) = command("evaluate", tmp_path / "model.safetensors", "--data", blobs, "--json")
    assert figures["min_score"] == 0.21


def test_exporting_the_shipped_weights_keeps_what_new_ground_measured(command, tmp_path):
    command("export", "shipped", "--out", tmp_path / "a.onnx")
    assert ModelInfo.read(tmp_path / "a.onnx") == ModelInfo.read(SHIPPED_MODEL)
    command("export", "shipped", "--out", tmp_path / "b.onnx", "--min-score", 0.99)
    assert ModelInfo.read(tmp_path / "b.onnx").recall_by_size == []


def test_empty_ground_has_no_recall(command, tmp_path):
    voc(tmp_path, text=voc_text([]))
    (figures,) = command("evaluate", "--data", tmp_path, "--json")
    assert (figures["people"], figures["recall"], figures["ap50"]) == (0, None, None)


def test_prune_then_evaluate_with_a_report(command, weights, blobs, tmp_path):
    out, report = tmp_path / "<b>run", tmp_path / "report.html"
    pruned, _ = command("prune", weights, "--data", blobs, "--out", out, "--crops", 4, "--steps", 8, "--json")
    assert pruned["gflops"] <= 0.6 * command("info", weights, "--json")[0]["gflops"]
    arguments = [
        "evaluate",
        out / "export",
        "--data",
        blobs,
        "--min-score",
        0.99,
        "--report",
        report,
        "--json",
    ]
    (figures,) = command(*arguments)
    assert figures["ap50"] == pytest.approx(pruned["val_ap50"], abs=0.01)
    assert (figures["split"], figures["pictures"], figures["recall"]) == ("val", 8, 0)
    assert figures["gflops"] == pruned["gflops"]

    tags = []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(report.read_text())
    images = [attributes for tag, attributes in tags if tag == "img"]
    assert [image["alt"] for image in images[:3]] == [
        "Precision and recall",
        "Batch-norm scales",
        "Sensitivity of each layer",
    ]
    assert len(images[3:]) == min(24, figures["people"])
    assert all(image["src"].startswith("data:image/png") for image in images)
    assert "&lt;b&gt;run" in report.read_text()


def test_frames_are_prelabelled_and_corrections_are_never_overwritten(command, data, tmp_path):
    clip = data / "clip" / "road.mov"
    assert command("dataset", "frames", clip, "--out", tmp_path) == []
    dataset = read_dataset(tmp_path)
    assert [sample.path.stem for sample in dataset.samples] == [f"road_{n:06d}" for n in range(0, 216, 12)]
    assert (dataset.faults, {sample.flight for sample in dataset.samples}) == ({}, {"road"})
    assert sum(len(sample.boxes) for sample in dataset.samples) > 10
    corrected = write(tmp_path / "Annotations" / "road_000000.xml", "<annotation/>")
    first = read_picture(dataset.samples[0].path)
    assert command("dataset", "frames", clip, "--out", tmp_path, "--every", 108) == []
    assert corrected.read_text() == "<annotation/>"
    assert "another video of that name" in command(
        "dataset", "frames", clip, "--out", tmp_path, "--black-hot"
    )
    assert np.array_equal(read_picture(dataset.samples[0].path), first)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("info gone.onnx", "does not exist"),
        ("info empty.onnx", "not an ONNX model"),
        ("info text.onnx", "not an ONNX model"),
        ("info yolov9", "choose from"),
        ("info --size 640", "is no size"),
        ("info --size 641x512", "multiple of 32"),
        ("info --channels 3", "takes 1 channel"),
        ("export text.onnx --out a.onnx", "can only be run"),
        ("export text.safetensors --out a.onnx", "no checkpoint"),
        ("export shipped --out text.safetensors", "does not end in .onnx"),
        ("evaluate --data .", "holds no pictures"),
        ("evaluate --data BLOBS --split test", "no 'test' pictures"),
        ("evaluate --data BLOBS --flight a", "val has no flight a"),
        ("evaluate text.onnx --data BLOBS", "not an ONNX model"),
        ("prune shipped --data BLOBS --out o --keep 60", "less than 1"),
        ("train gone.toml --out o", "does not exist"),
        ("train text.onnx --out o", "not valid TOML"),
        ("dataset frames text.onnx --out o", "text.onnx"),
    ],
)
def test_a_mistake_gets_one_line(command, blobs, tmp_path, monkeypatch, arguments, message):
    write(tmp_path / "empty.onnx", b"")
    write(tmp_path / "text.onnx", "not a model at all")
    write(tmp_path / "text.safetensors", "not a model at all")
    monkeypatch.chdir(tmp_path)
    (line,) = command(*(blobs if word == "BLOBS" else word for word in arguments.split())).splitlines()
    assert message in line

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch

from tests.models.labelled import write
from warmspot.detect.detector import Detector
from warmspot.detect.model import SHIPPED_MODEL
from warmspot.detect.onnx_backend import OnnxBackend
from warmspot.detect.tensorrt.operators import problems
from warmspot.errors import UserError
from warmspot_models import checkpoint
from warmspot_models.cost import onnx_cost, read_onnx
from warmspot_models.evaluation.half_precision import rounded_to_fp16
from warmspot_models.export import export
from warmspot_models.metadata import Threshold, describe
from warmspot_models.networks.arithmetic import network_cost
from warmspot_models.networks.registry import ANCHORED_STRIDES, NetworkSpec, build
from warmspot_models.pruning.coupling import coupled_groups, without


def exported(network, path):
    export(network, path, describe(network, None, Threshold(min_score=0.005)))
    return path


@pytest.mark.parametrize("name", ANCHORED_STRIDES)
def test_every_network_exports_for_tensorrt_7_and_runs_in_colour_in_the_detector(tmp_path, name):
    network = build(NetworkSpec(name=name, width=0.125, channels=3, size_px=(160, 128)))
    model = read_onnx(exported(network, tmp_path / "model.onnx"))
    assert problems(model) == []
    assert onnx_cost(model) == network_cost(network)
    assert onnx_cost(model, (640, 512)) == network_cost(network, (640, 512))
    detector = Detector(tmp_path / "model.onnx", "onnxruntime", threads=1)
    picture = np.random.default_rng(0).integers(0, 255, (256, 320, 3), np.uint8)
    boxes = detector.find(detector.preparer().prepare(picture))
    assert len(boxes)  # untrained, every cell scores 0.01
    assert 160 < boxes[:, 2].max() <= 320


def test_a_second_look_is_pruned_reloaded_and_exported(tmp_path):
    spec = NetworkSpec(name="spot", width=0.5, second_look=True, size_px=(160, 128))
    network = build(spec)
    halves = [(group, np.arange(group.width // 2)) for group in coupled_groups(network)]
    checkpoint.save(tmp_path / "cut.safetensors", without(network, halves), spec)
    pruned, _ = checkpoint.load(tmp_path / "cut.safetensors")
    assert pruned.second_look[1].groups == network.second_look[1].groups // 2
    model = read_onnx(exported(pruned, tmp_path / "model.onnx"))
    assert onnx_cost(model).gflops == network_cost(pruned).gflops


def test_a_threshold_from_known_ground_comes_with_a_warning(material, caplog):
    network = build(NetworkSpec(name="spot", width=0.25, size_px=(128, 128)))
    describe(network, material, Threshold())
    assert "new ground" not in caplog.text
    describe(network, replace(material, validation=material.train), Threshold())
    assert "new ground" in caplog.text


def test_an_export_that_differs_from_torch_is_not_written(tmp_path):
    network = build(NetworkSpec(name="spot", width=0.25, size_px=(128, 128)))
    network.head.register_forward_hook(lambda _, __, raw: raw + (1.0 if torch.jit.is_tracing() else 0.0))
    with pytest.raises(UserError, match="off torch's"):
        exported(network, tmp_path / "model.onnx")
    assert list(tmp_path.iterdir()) == []


def test_rounding_to_fp16_really_rounds(tmp_path):
    onnx.save(rounded_to_fp16(read_onnx(SHIPPED_MODEL)), tmp_path / "fp16.onnx")
    images = np.random.default_rng(0).standard_normal((1, 1, 512, 640), np.float32)
    exact, rounded = (OnnxBackend(path, 1).run(images)[0] for path in (SHIPPED_MODEL, tmp_path / "fp16.onnx"))
    assert np.array_equal(rounded, rounded.astype(np.float16))
    assert 0 < np.abs(exact - rounded).max() < 0.2


def test_a_pickle_or_a_cut_off_file_is_refused_as_a_checkpoint(tmp_path):
    spec, path = NetworkSpec(name="spot", width=0.25), tmp_path / "model.safetensors"
    checkpoint.save(path, build(spec), spec)
    torch.save(build(spec), tmp_path / "model.pt")
    for bad in (tmp_path / "model.pt", write(path, path.read_bytes()[:-100]), write(tmp_path / "empty", b"")):
        with pytest.raises(UserError, match="damaged, or no checkpoint"):
            checkpoint.load(bad)


def test_info_on_an_onnx_file_needs_nothing_from_the_models_extra():
    hidden = "import sys; sys.modules.update(dict.fromkeys(['torch', 'safetensors', 'pycocotools', 'yaml']))"
    command = [sys.executable, "-c", f"{hidden}; import warmspot.cli as c; c.main()", "info", "--json"]
    figures = json.loads(subprocess.check_output(command))
    assert figures["path"] == str(SHIPPED_MODEL)
    assert figures["parameters"] * 4 == pytest.approx(SHIPPED_MODEL.stat().st_size, rel=0.1)
    assert figures["gflops"] > 0

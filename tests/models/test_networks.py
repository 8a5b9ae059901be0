import math

import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from warmspot_models.networks.anchors import fit_anchors
from warmspot_models.networks.arithmetic import network_cost
from warmspot_models.networks.registry import ANCHORED_STRIDES, NetworkSpec, build


@pytest.mark.parametrize(
    ("name", "size", "gflops", "parameters"),
    [
        ("yolov5s", 640, 15.8, 7.01e6),
        ("yolov5s-p2", 640, 18.5, 7.16e6),
        ("yolov3-darknet53", 416, 65.3, 61.5e6),
    ],
)
def test_the_networks_cost_what_their_papers_say(name, size, gflops, parameters):
    cost = network_cost(build(NetworkSpec(name=name, channels=3)), (size, size))
    assert cost.gflops == pytest.approx(gflops, rel=0.02)
    assert cost.parameters == pytest.approx(parameters, rel=0.02)


@pytest.mark.parametrize("name", ANCHORED_STRIDES)
def test_maps_match_their_levels_and_torch_counts_the_same_flops(name):
    network = build(NetworkSpec(name=name, width=0.125)).eval()
    with FlopCounterMode(display=False) as counter:
        maps = network(torch.zeros(1, 1, 64, 96))
    assert [raw.shape[1:] for raw in maps] == [
        (5 * len(level.anchors), 64 // level.stride, 96 // level.stride) for level in network.levels
    ]
    assert network_cost(network, (96, 64)).gflops == pytest.approx(counter.get_total_flops() / 1e9)


def test_k_means_finds_the_sizes_in_the_data():
    true = np.array([[6, 10], [24, 12], [30, 60]], np.float32)
    sizes = np.repeat(true, [300, 200, 250], axis=0) * np.random.default_rng(0).uniform(0.9, 1.1, (750, 2))
    np.testing.assert_allclose(fit_anchors(sizes.astype(np.float32), 3), true, rtol=0.03)
    assert len(fit_anchors(true, 12)) == 12  # fewer people than anchors


def test_a_second_look_lifts_large_boxes_up_to_a_limit():
    network, scores = build(NetworkSpec(name="spot", width=0.25, second_look=True)).eval(), []
    for side_px in (8, 20, 36, 60, 100):
        network.head.bias.data[3:] = math.log(side_px / 16)
        scores.append(network(torch.zeros(1, 1, 64, 64))[0][0, 0, 8, 8].item())
    assert scores[0] == scores[1] < scores[2] < scores[3] == scores[4]

import pytest
import torch

from warmspot.detect.boxes import centres
from warmspot_models.networks.registry import NetworkSpec, build
from warmspot_models.predict import network_input, predict
from warmspot_models.scoring import score
from warmspot_models.training import trainer
from warmspot_models.training.trainer import TrainSettings, train

SPEC = NetworkSpec(name="spot", width=0.25, size_px=(128, 128))
SETTINGS = TrainSettings(steps=60, crop_px=64, batch=8, degrade=0)


def ap50(network, material):
    return score(material.validation, predict(network, material.validation)).ap50


@pytest.mark.parametrize("precision", [torch.float32, torch.float16])
def test_it_learns_in_the_precisions_of_other_hardware(tmp_path, material, monkeypatch, precision):
    monkeypatch.setattr(trainer, "working_precision", lambda _: precision)
    torch.manual_seed(0)
    assert ap50(train(build(SPEC), material.train, SETTINGS, tmp_path), material) > 0.8


def test_a_grey_network_teaches_a_colour_one(tmp_path, material):
    torch.manual_seed(0)
    teacher = train(build(SPEC), material.train, SETTINGS, tmp_path / "teacher")
    student = build(SPEC.model_copy(update={"channels": 3}))
    taught = train(student, material.train, SETTINGS.model_copy(update={"labels": False}), tmp_path, teacher)
    assert ap50(taught, material) > 0.7


def test_the_second_look_learns_people_and_moves_only_the_scores(tmp_path, material):
    torch.manual_seed(0)
    spec = SPEC.model_copy(update={"second_look": True})
    network = train(build(spec), material.train, SETTINGS, tmp_path)
    assert ap50(network, material) > 0.8
    sample = next(one for one in material.validation if len(one.boxes))
    prepared, planes = network_input(network, sample)
    (with_it,) = network(torch.from_numpy(planes))
    network.second_look = None
    shift = (with_it - network(torch.from_numpy(planes))[0])[0]
    column, row = (centres(prepared.from_source(sample.boxes))[0] // 4).astype(int)
    assert shift[0, row, column] > max(0, shift[0].median())
    assert not shift[1:].any()

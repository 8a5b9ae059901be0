import cv2
import numpy as np
import pytest

from warmspot.detect.boxes import contains
from warmspot_models.crops.figures import drawn_person
from warmspot_models.crops.sampler import CropSampler, CropSettings
from warmspot_models.crops.scenes import lone_cycles
from warmspot_models.crops.sprites import LABEL_MARGIN_PX
from warmspot_models.sample import Sample


@pytest.fixture
def sample(tmp_path):
    picture = np.full((512, 640), 60, np.uint8)
    picture[250:270, 300:311] = 220
    cv2.imwrite(str(tmp_path / "one.png"), picture)
    return Sample(tmp_path / "one.png", np.array([[300, 250, 311, 270]], np.float32))


def test_boxes_stay_on_their_people_to_a_fraction_of_a_pixel(sample):
    settings = CropSettings(at_people=1, degrade=0, batch=100)
    errors_px = []
    for crop in CropSampler([sample], 1, settings, np.random.default_rng(0)).batch():
        if len(crop.people) and crop.people.min() > 8 and crop.people.max() < 120:
            moments = cv2.moments(crop.picture - np.median(crop.picture))
            warm_centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
            errors_px.append(warm_centre - crop.people.reshape(2, 2).mean(axis=0))
    assert len(errors_px) > 40
    assert np.abs(errors_px).max() < 0.2


def test_composed_people_come_in_every_size_and_lie_inside_the_crop(sample):
    settings = CropSettings(drawn_ground=0.5, added_people=1, mosaic=0.2, degrade=1, batch=400)
    crops = CropSampler([sample], 1, settings, np.random.default_rng(0)).batch()
    people = np.vstack([crop.people for crop in crops])
    longest_px = (people[:, 2:] - people[:, :2]).max(axis=1)
    assert longest_px.min() < 14
    assert longest_px.max() > 70
    assert people.min() >= 0
    assert people.max() <= 128
    assert all(np.isfinite(crop.picture).all() for crop in crops)


@pytest.mark.parametrize("length_px", [6, 30, 100])
def test_a_drawn_person_is_as_long_as_asked_and_its_box_holds_it(length_px):
    rng = np.random.default_rng(0)
    for _ in range(20):
        sprite = drawn_person(rng, length_px)
        x0, y0, x1, y1 = sprite.box[0]
        assert max(x1 - x0, y1 - y0) - 2 * LABEL_MARGIN_PX == pytest.approx(length_px, rel=0.15, abs=2)
        inside = sprite.cover[max(int(y0), 0) : int(y1) + 1, max(int(x0), 0) : int(x1) + 1]
        assert inside.sum() > 0.97 * sprite.cover.sum()


def test_a_lone_cycle_may_have_a_rider_and_a_parked_row_has_none():
    row = [[100 + 14 * place, 100, 112 + 14 * place, 125] for place in range(5)]
    lone = [400, 300, 412, 325]
    kept = lone_cycles(np.array([*row, lone], np.float32)).tolist()
    assert lone in kept
    assert row[2] not in kept


def test_a_person_on_remixed_ground_is_never_taught_as_clutter(sample):
    settings = CropSettings(remixed_ground=1, degrade=0, batch=400)
    showing = 0
    for crop in CropSampler([sample], 1, settings, np.random.default_rng(0)).batch():
        contrast = np.abs(crop.picture - np.median(crop.picture))
        row, column = np.unravel_index(contrast.argmax(), contrast.shape)
        if contrast.max() > 2 and min(row, column) > 12 and max(row, column) < 116:
            showing += 1
            assert contains(crop.ignored + np.array([-5, -5, 5, 5]), np.array([[column, row]])).any()
        assert not len(crop.people)
    assert showing > 10


def test_close_ups_enlarge_real_people(sample):
    settings = CropSettings(at_people=1, close_ups=1, batch=50)
    crops = CropSampler([sample], 1, settings, np.random.default_rng(0)).batch()
    people = np.vstack([crop.people for crop in crops])
    assert 45 < np.median((people[:, 2:] - people[:, :2]).max(axis=1)) < 90

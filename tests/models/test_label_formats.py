import re
import unicodedata

import numpy as np
import pytest
from PIL import Image

from tests.models.labelled import CAR, PERSON, coco, picture, visdrone, voc, voc_text, write, yolo
from warmspot.errors import UserError
from warmspot_models.datasets.dataset import read_dataset

FORMATS = {"VOC": voc, "YOLO": yolo, "COCO": coco, "VisDrone": visdrone}
SAVED_AS = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "empty lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "letter case": lambda text: text.replace("person", "Person"),
}


def assert_clean(root):
    dataset = read_dataset(root)
    assert dataset.faults == {}
    (sample,) = dataset.samples
    np.testing.assert_allclose(sample.boxes, [PERSON], atol=1e-3)
    np.testing.assert_allclose(sample.others, [CAR], atol=1e-3)
    return dataset


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_boxes_however_it_was_saved(tmp_path, name, saved):
    root = tmp_path / "vol d'été"
    file = FORMATS[name](root)
    write(file, SAVED_AS[saved](file.read_text()))
    for stray in ("Thumbs.db", "README.txt", "images/._a_1.png", "settings.json"):
        write(root / stray, "{}")
    assert assert_clean(root).format == name


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (yolo, "1 0,13 0,4 0,06 0,2\n0 0,65 0,25 0,3 0,3"),
        (yolo, "1;0,13;0,4;0,06;0,2\n0;0,65;0,25;0,3;0,3\n;;;;\n"),
        (yolo, "1,0.13,0.4,0.06,0.2\n0, 0.65, 0.25, 0.3, 0.3"),
        (yolo, "1\t0.13\t0.4\t0.06\t0.2\t0.9\n0 0.5 0.1 0.8 0.1 0.8 0.4 0.5 0.4"),
        (visdrone, "20;30;12;20;1;2;0;0\n100,10,60,30,1,4,0,0,\n"),
        (visdrone, "20.0,30.0,12.0,20.0,1.0,2.0,0.0,0.0\n1e2,1e1,6e1,3e1,1,4,0,0\n"),
        (voc, voc_text([(" PERSON ", ["20,0", 30, 32.0, 50]), ("car", CAR)], size=(0, 0))),
    ],
)
def test_other_separators_and_decimal_commas(tmp_path, make, text):
    write(make(tmp_path), text)
    assert_clean(tmp_path)


def test_a_label_finds_its_picture_across_case_and_accent_spelling(tmp_path):
    picture(tmp_path / "Forêt.v2.JPG")
    write(tmp_path / unicodedata.normalize("NFD", "forêt.v2.XML"), voc_text())
    assert_clean(tmp_path)


@pytest.mark.parametrize(
    ("make", "text", "fault"),
    [
        (voc, voc_text()[:-30], "not readable XML"),
        (voc, "<svg/>", "not Pascal VOC"),
        (voc, voc_text([("person", [32, 30, 20, 50])]), "swaps its corners"),
        (voc, voc_text([("person", [20, 30, "nan", 50])]), "no area"),
        (voc, voc_text([("person", [220, 30, 232, 50])]), "outside the 200x100 picture"),
        (voc, voc_text([("person", [20, 30, "wide", 50])]), "'wide' is not a number"),
        (voc, voc_text(size=(400, 200)), "made for a 400x200 picture"),
        (voc, voc_text() + " " * 3_000_000, "over the limit of 2 MB"),
        (yolo, "1 26 40 12 20", "in pixels"),
        (yolo, "5 0.1 0.1 0.1 0.1", "no class 5"),
        (yolo, "1 0.1 0.1 0.1", "has 4 values"),
        (yolo, "1 0.1 0.1 0.1 0.1".encode("utf-16"), "not UTF-8"),
        (visdrone, "20,30,12,20,1,1,0,0\n20,30,12,20,1,40,0,0", "line 2: VisDrone has no category 40"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_a_broken_label_is_named_and_costs_only_its_picture(tmp_path, make, text, fault):
    make(tmp_path)
    file = write(make(tmp_path, "a_2"), text)
    dataset = read_dataset(tmp_path)
    assert [sample.path.stem for sample in dataset.samples] == ["a_1"]
    assert list(dataset.faults) == [str(file.relative_to(tmp_path))]
    assert fault in dataset.faults[str(file.relative_to(tmp_path))]


def test_files_that_would_expand_without_bound_are_refused(tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    voc(tmp_path)
    voc(tmp_path, "laughs", f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><annotation>&e12;</annotation>')
    secret = write(tmp_path / "secret", "person")
    outside = f'<!DOCTYPE a [<!ENTITY x SYSTEM "{secret.as_uri()}">]>' + voc_text([("&x;", PERSON)])
    voc(tmp_path, "outside", outside)
    defaults = (
        f'<!DOCTYPE a [<!ATTLIST a x CDATA "{"x" * 10_000}">]><annotation>{"<a/>" * 10_000}</annotation>'
    )
    voc(tmp_path, "defaults", defaults.encode("utf-16"))
    voc(tmp_path, "huge")
    Image.new("1", (9000, 9000)).save(tmp_path / "JPEGImages" / "huge.png")
    faults = read_dataset(tmp_path).faults
    assert all("DOCTYPE" in faults[f"Annotations/{name}.xml"] for name in ("laughs", "outside", "defaults"))
    assert "over the limit" in faults["JPEGImages/huge.png"]


def test_a_picture_without_labels_is_background_only_for_yolo(tmp_path):
    for make in (voc, yolo):
        make(tmp_path / make.__name__)
        picture(tmp_path / make.__name__ / "images" / "bare.png")
    assert read_dataset(tmp_path / "voc").faults == {"images/bare.png": "has no labels"}
    assert [len(sample.boxes) for sample in read_dataset(tmp_path / "yolo").samples] == [1, 0]


def test_people_under_another_name_are_never_taken_for_background(tmp_path):
    voc(tmp_path, text=voc_text([("Personne", PERSON), ("voiture", CAR)]))
    with pytest.raises(UserError, match=r"only personne, voiture.*--person"):
        read_dataset(tmp_path)
    assert read_dataset(tmp_path, ["personne"]).samples[0].boxes.tolist() == [PERSON]


def test_a_second_kind_of_person_is_asked_about(tmp_path):
    voc(tmp_path, text=voc_text([("person", PERSON), ("Person_lying", CAR), ("manhole", CAR)]))
    with pytest.raises(UserError, match=r"'person_lying', which may be people.*--person"):
        read_dataset(tmp_path)
    assert read_dataset(tmp_path, ["person", "person_lying"]).samples[0].boxes.tolist() == [PERSON, CAR]


def test_yolo_classes_without_names_are_ambiguous_unless_there_is_one(tmp_path):
    file = yolo(tmp_path)
    (tmp_path / "data.yaml").unlink()
    with pytest.raises(UserError, match="--person"):
        read_dataset(tmp_path)
    write(file, "0 0.13 0.4 0.06 0.2")
    assert len(read_dataset(tmp_path).samples[0].boxes) == 1


def test_a_cut_off_coco_file_is_named(tmp_path):
    file = coco(tmp_path)
    write(file, file.read_text()[:-40])
    with pytest.raises(UserError, match=r"labels\.json is not COCO JSON"):
        read_dataset(tmp_path)


def test_real_visdrone_merges_both_kinds_of_people_and_keeps_ignored_regions(data):
    text = "".join(file.read_text() for file in (data / "visdrone" / "annotations").iterdir())
    dataset = read_dataset(data / "visdrone")
    assert (dataset.format, len(dataset.samples), dataset.faults) == ("VisDrone", 13, {})
    assert sum(len(sample.boxes) for sample in dataset.samples) == len(
        re.findall(r",1,[12],\d,\d$", text, re.M)
    )
    regions = len(re.findall(r",0,\d+,\d,\d$", text, re.M))
    assert sum(len(sample.unscored) for sample in dataset.samples) == regions > 0
    assert {"0000006", "9999984"} < {sample.flight for sample in dataset.samples}


def test_real_hit_uav_has_its_published_counts(data):
    dataset = read_dataset(data / "hit-uav")
    parts = {name: dataset.split(name) for name in ("train", "val", "test", "test_unseen")}
    counts = [(len(part), sum(len(sample.boxes) for sample in part)) for part in parts.values()]
    assert counts == [(1720, 8310), (254, 1134), (579, 2611), (88, 67)]
    assert len({sample.flight for sample in parts["test_unseen"]}) == 3
    assert not any(len(sample.unscored) for sample in dataset.samples)

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models.labelled import coco, voc, write, yolo
from warmspot.errors import UserError
from warmspot_models.datasets.dataset import read_dataset
from warmspot_models.datasets.splits import SHARES, by_flight


def stems(dataset, name):
    return [sample.path.stem for sample in dataset.split(name)]


@given(st.lists(st.integers(1, 60), min_size=3, max_size=30))
def test_a_split_keeps_flights_whole_and_is_within_two_flights_of_its_shares(sizes):
    samples = [SimpleNamespace(flight=f"f{n}") for n, size in enumerate(sizes) for _ in range(size)]
    parts = by_flight(samples)
    flights = [{sample.flight for sample in part} for part in parts.values()]
    assert all(flights)
    assert sum(map(len, flights)) == len(sizes)
    assert sum(map(len, parts.values())) == len(samples)
    assert all(abs(len(parts[name]) - SHARES[name] * len(samples)) <= 2 * max(sizes) for name in parts)


def test_the_command_writes_lists_that_read_back_and_never_replaces_them(tmp_path, warmspot):
    for flight in range(10):  # the same file names in each flight's folder
        voc(tmp_path / f"flight {flight}", "frame_1")
        voc(tmp_path / f"flight {flight}", "frame_2")
    lines = warmspot("dataset", "split", tmp_path, "--json").stdout.splitlines()
    assert [json.loads(line)["flights"] for line in lines] == [7, 2, 1]
    assert [len(read_dataset(tmp_path).split(name)) for name in SHARES] == [14, 4, 2]
    assert "split already" in warmspot("dataset", "split", tmp_path, check=False).stderr


def test_one_flight_cannot_be_split_until_a_table_names_more(tmp_path):
    for index in range(3):
        voc(tmp_path, f"DJI_000{index}_T")
    with pytest.raises(UserError, match=r"1 flight.*flights\.csv"):
        by_flight(read_dataset(tmp_path).samples)
    write(tmp_path / "Flights.csv", "Image;Flight\nDJI_0000_T.png;a\ndji_0001_t;b\nDJI_0002_T;c\n")
    assert [sample.flight for sample in read_dataset(tmp_path).samples] == ["a", "b", "c"]


def test_a_flight_is_one_however_its_name_is_typed(tmp_path):
    for name in "abc":
        voc(tmp_path, name)
    write(
        tmp_path / "flights.csv", "image,flight\na,Forêt\nb,FORÊT\nc,fore\N{COMBINING CIRCUMFLEX ACCENT}t\n"
    )
    assert {sample.flight for sample in read_dataset(tmp_path).samples} == {"Forêt"}


def test_splits_come_from_folders_coco_file_names_and_darknet_lists(tmp_path):
    folders, files, lists = (tmp_path / name for name in ("folders", "files", "lists"))
    yolo(folders / "train", "a")
    yolo(folders / "valid", "b")
    coco(files, "a", "instances_train2017.json")
    coco(files, "b", "instances_val2017.json")
    yolo(lists, "a")
    yolo(lists, "b")
    write(lists / "train.txt", "C:\\darknet\\data\\obj\\a.png\r\n")
    write(lists / "valid.txt", "./images/b.png\n")
    for root in (folders, files, lists):
        dataset = read_dataset(root)
        assert (stems(dataset, "train"), stems(dataset, "val"), dataset.faults) == (["a"], ["b"], {})


def test_a_picture_in_both_train_and_test_is_refused(tmp_path):
    voc(tmp_path)
    for name in ("train", "test"):
        write(tmp_path / "ImageSets" / "Main" / f"{name}.txt", "a_1\n")
    with pytest.raises(UserError, match=r"a_1\.png in both train and test"):
        read_dataset(tmp_path)


def test_check_reports_sizes_and_fails_on_faults(tmp_path, warmspot):
    voc(tmp_path)
    report = json.loads(warmspot("dataset", "check", tmp_path, "--json").stdout)
    assert (report["picture_sizes"], report["person_px"]["p50"]) == ({"200x100": 1}, "12x20")
    voc(tmp_path, "a_2", "<annotation>")
    done = warmspot("dataset", "check", tmp_path, check=False)
    assert done.returncode == 1
    assert f"{Path('Annotations/a_2.xml')} is not readable XML" in done.stdout

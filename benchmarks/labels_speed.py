"""Times reading 5,000 and 50,000 labelled pictures in each format, with five people in each."""

import json
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import typer
from PIL import Image

from warmspot_models.datasets.formats import voc
from warmspot_models.datasets.labels import Label, Labels

PEOPLE = [(100 * n + 10, 50, 12, 20) for n in range(5)]
LINES = {
    "YOLO": "".join(
        f"0 {(x + w / 2) / 640} {(y + h / 2) / 512} {w / 640} {h / 512}\n" for x, y, w, h in PEOPLE
    ),
    "VisDrone": "".join(f"{x},{y},{w},{h},1,1,0,0\n" for x, y, w, h in PEOPLE),
}


def make(root: Path, kind: str, count: int) -> None:
    """The files are hard links to one picture and one label, which are far quicker to make."""
    picture, label = root / ".picture", root / ".label"
    Image.new("L", (640, 512)).save(picture, "JPEG")
    if kind == "VOC":
        people = [Label("person", (x, y, x + w, y + h)) for x, y, w, h in PEOPLE]
        voc.write(label, picture, Labels(people, (640, 512)))
    elif kind in LINES:
        label.write_text(LINES[kind])
    names = [f"flight{index % 50}_{index}" for index in range(count)]
    for name in names:
        (root / f"{name}.jpg").hardlink_to(picture)
        if kind != "COCO":
            (root / f"{name}.{'xml' if kind == 'VOC' else 'txt'}").hardlink_to(label)
    if kind == "COCO":
        document = {
            "categories": [{"id": 1, "name": "person"}],
            "images": [{"id": n, "file_name": f"{name}.jpg"} for n, name in enumerate(names)],
            "annotations": [
                {"image_id": n, "category_id": 1, "bbox": box} for n in range(count) for box in PEOPLE
            ],
        }
        (root / "labels.json").write_text(json.dumps(document))


def main(most: int = 50_000) -> None:
    for kind in ("VOC", "YOLO", "COCO", "VisDrone"):
        for count in (most // 10, most):
            with TemporaryDirectory() as root:
                # Elsewhere, because a child's peak memory starts from its parent's.
                with ProcessPoolExecutor(1) as pool:
                    pool.submit(make, Path(root), kind, count).result()
                command = [sys.executable, "-m", "warmspot", "dataset", "check", root, "--json"]
                with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                    assert process.stdout is not None
                    people = json.load(process.stdout)["people"]
                    _, _, usage = os.wait4(process.pid, 0)
            cpu_s, peak_mb = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
            print(
                f"{kind}: {count:,} pictures, {people:,} people, {cpu_s:.1f} CPU s, {peak_mb:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)

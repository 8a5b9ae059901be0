"""The share of people found as they grow, as on a lower flight. Enlarging real frames blurs them.

python -m benchmarks.large_people HIT-UAV runs/shipped/held-out/model.onnx
"""

from pathlib import Path

import cv2
import numpy as np
import typer

from benchmarks.false_alerts import SHIPPED_RECIPE
from warmspot.detect.boxes import centres, contains
from warmspot.detect.detector import Detector
from warmspot.toml_file import read_toml
from warmspot.video.pictures import read_picture
from warmspot_models.crops.geometry import moved
from warmspot_models.recipes.material import Material
from warmspot_models.recipes.recipe import Recipe

SIZE_PX = (640, 512)


def main(data: Path, model: Path) -> None:
    unseen = Material.read(data, hold_out=read_toml(SHIPPED_RECIPE, Recipe).hold_out).unseen
    people = [(read_picture(one.path), box[None]) for one in unseen for box in one.boxes]
    detector = Detector(model)
    for zoom in (1, 2, 3, 4):
        found, longest_px = [], []
        for picture, box in people:
            matrix = np.column_stack([zoom * np.eye(2), np.array(SIZE_PX) / 2 - zoom * centres(box)[0]])
            enlarged = cv2.warpAffine(picture, matrix, SIZE_PX, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
            boxes, person = detector.find(detector.preparer().prepare(enlarged)), moved(box, matrix)
            found.append(contains(person, centres(boxes)).any())
            longest_px.append((person[0, 2:] - person[0, :2]).max())
        print(f"x{zoom}: {np.mean(found):.0%} of {len(people)} found, median {np.median(longest_px):.0f} px")


if __name__ == "__main__":
    typer.run(main)

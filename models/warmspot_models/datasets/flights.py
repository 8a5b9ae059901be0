"""Which flight a picture comes from. Pictures of one flight look alike, so they stay in one split."""

import re
from pathlib import Path

from warmspot.tables import fold_name, read_table
from warmspot_models.datasets.folder import Folder

_TABLES = ("flights", "sorties")
# VisDrone's names open with their sequence.
_VISDRONE_NAME = re.compile(r"(\d{7})_\d{5}_d_\d{7}")
# Roboflow appends the old ending and a hash.
_ROBOFLOW_TAIL = re.compile(r"_(jpe?g|png)\.rf\.[0-9a-f]+$", re.IGNORECASE)


def flights(folder: Folder) -> dict[Path, str]:
    """From flights.csv where it lists the picture, else from the picture's folder and name."""
    found = {picture: _by_name(folder, picture) for picture in folder.pictures}
    spellings: dict[str, str] = {}  # "North" and "north" as two flights could end up in two splits
    for path in folder.files(".csv"):
        if path.stem.lower() in _TABLES:
            table = read_table(path, ["image", "flight"], aliases={"sortie": "flight"})
            for image, flight in zip(table.texts("image"), table.texts("flight"), strict=True):
                name = spellings.setdefault(fold_name(flight), flight)
                found.update(dict.fromkeys(folder.find(image) if name else [], name))
    return found


def _by_name(folder: Folder, picture: Path) -> str:
    stem = _ROBOFLOW_TAIL.sub("", picture.stem)
    sequence = _VISDRONE_NAME.fullmatch(stem)
    prefix = sequence[1] if sequence else re.sub(r"[\W_]*\d+\D{0,5}$", "", stem)
    return "/".join([*folder.subfolders(picture), prefix]).strip("/") or "unnamed"

"""The files of a data set's folder, and which picture a label or a list means."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from warmspot.errors import UserError
from warmspot.tables import fold_name
from warmspot.video.pictures import PICTURE_SUFFIXES

MAX_FILES = 2_000_000
_LABEL_SUFFIXES = frozenset({".xml", ".txt"})
# These say what a file is, not which picture it belongs to.
_LAYOUT_FOLDERS = frozenset({"images", "jpegimages", "annotations", "labels", "."})


class Folder:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise UserError(
                f"{root} is not a folder: give the folder that holds the pictures and their labels"
            )
        self.root = root
        self._by_suffix: dict[str, list[Path]] = defaultdict(list)
        for count, path in enumerate(_walk(root)):
            if count >= MAX_FILES:
                raise UserError(f"{root} holds over {MAX_FILES:,} files: give one data set's folder")
            self._by_suffix[path.suffix.lower()].append(path)
        self.pictures = self.files(*PICTURE_SUFFIXES)
        if not self.pictures:
            raise UserError(f"{root} holds no pictures: give the folder above both pictures and labels")
        self._by_tail: dict[str, list[Path]] = defaultdict(list)
        self._by_key: dict[str, list[Path]] = defaultdict(list)
        for picture in self.pictures:
            key = _key(self.relative(picture))
            self._by_key["/".join(key)].append(picture)
            for start in range(len(key)):
                self._by_tail["/".join(key[start:])].append(picture)

    def files(self, *suffixes: str) -> list[Path]:
        return sorted((path for suffix in suffixes for path in self._by_suffix[suffix]), key=str)

    def relative(self, path: Path) -> str:
        return str(path).removeprefix(f"{self.root}{os.sep}")

    def subfolders(self, picture: Path) -> list[str]:
        return _key(self.relative(picture))[:-1]

    def short_name(self, picture: Path) -> str:
        """The name for a list: the bare stem, as VOC has it, unless two folders share that."""
        return picture.stem if len(self.find(picture.name)) == 1 else self.relative(picture)

    def find(self, name: str) -> list[Path]:
        """The pictures that a name may mean. It may be a label's path, or a path on another computer."""
        key = _key(name)
        if exact := self._by_key.get("/".join(key)):
            return exact
        for start in range(len(key)):
            if found := self._by_tail.get("/".join(key[start:])):
                return found
        return []


def _key(name: str) -> list[str]:
    *folders, file = fold_name(name).replace("\\", "/").split("/")
    stem, dot, suffix = file.rpartition(".")
    known = dot + suffix in PICTURE_SUFFIXES or dot + suffix in _LABEL_SUFFIXES
    return [*(folder for folder in folders if folder not in _LAYOUT_FOLDERS), stem if known else file]


def _walk(root: Path) -> Iterator[Path]:
    """Pictures are often linked in from another disk, so links are followed, each once."""
    seen: set[Path] = set()
    for parent, folders, names in os.walk(root, followlinks=True):
        folder = Path(parent)
        if (real := folder.resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX", "@eaDir")))
        yield from (folder / name for name in names if not name.startswith("."))

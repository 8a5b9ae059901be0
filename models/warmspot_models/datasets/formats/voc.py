"""Pascal VOC, as LabelImg saves it: one XML file a picture."""

from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from warmspot_models.datasets.folder import Folder
from warmspot_models.datasets.labels import BrokenLabelError, Entry, Label, Labels, number, read_limited

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


class _NoDoctype(ElementTree.TreeBuilder):
    """Expat limits what entities expand to, but not the default attributes that a DOCTYPE gives every tag."""

    def doctype(self, *_: object) -> None:
        raise BrokenLabelError("has a DOCTYPE, which could expand without bound: remove it")


def entries(folder: Folder) -> list[Entry]:
    # The <filename> inside goes stale when a picture is renamed. LabelImg, too, goes by the file's own name.
    return [Entry(path, path, partial(read, path)) for path in folder.files(".xml")]


def read(path: Path) -> Labels:
    try:
        root = ElementTree.fromstring(read_limited(path).lstrip(), ElementTree.XMLParser(target=_NoDoctype()))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise BrokenLabelError(f"is not readable XML ({error})") from error
    for element in root.iter():
        element.tag = element.tag.lower()
    if root.tag != "annotation":
        raise BrokenLabelError(f"is not Pascal VOC: it opens with <{root.tag[:40]}>, not <annotation>")
    width, height = (number(root.findtext(f"size/{side}") or "0", side) for side in ("width", "height"))
    # LabelImg writes zeros when it could not tell the size.
    size = (round(width), round(height)) if 0 < width * height < float("inf") else None
    return Labels([_label(item, index) for index, item in enumerate(root.findall("object"), 1)], size)


def _label(item: ElementTree.Element, index: int) -> Label:
    name, box = (item.findtext("name") or "").strip(), item.find("bndbox")
    if not name or box is None:
        raise BrokenLabelError(f"object {index} lacks its <name> or its <bndbox>")
    x0, y0, x1, y1 = (number(box.findtext(tag, ""), f"object {index}, <{tag}>") for tag in _CORNERS)
    return Label(name, (x0, y0, x1, y1))


def write(path: Path, picture: Path, labels: Labels) -> None:
    def add(parent: ElementTree.Element, **children: object) -> None:
        for tag, value in children.items():
            ElementTree.SubElement(parent, tag).text = str(value)

    root = ElementTree.Element("annotation")
    add(root, folder=picture.parent.name, filename=picture.name)
    if labels.size:
        add(ElementTree.SubElement(root, "size"), width=labels.size[0], height=labels.size[1])
    for label in labels.objects:
        item = ElementTree.SubElement(root, "object")
        add(item, name=label.name, pose="Unspecified", truncated=0, difficult=0)
        corners = dict(zip(_CORNERS, map(round, label.corners), strict=True))
        add(ElementTree.SubElement(item, "bndbox"), **corners)
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8")

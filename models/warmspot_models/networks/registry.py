"""Networks by name."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, PositiveFloat, field_validator, model_validator

from warmspot.detect.boxes import Level
from warmspot.detect.prepare import NETWORK_SIZE_PX
from warmspot_models.networks.base import Network
from warmspot_models.networks.spot import Spot
from warmspot_models.networks.yolov5 import YoloV5

Side = Annotated[int, Field(ge=128, le=4096, multiple_of=32)]
ANCHORS_A_LEVEL = 3
# The strides of the heads that have anchors to fit.
ANCHORED_STRIDES: dict[str, tuple[int, ...]] = {
    "spot": (),
    "yolov5s": (8, 16, 32),
    "yolov5s-p2": (4, 8, 16, 32),
    "yolov3-darknet53": (8, 16, 32),
    "yolov3-mobilenetv1": (8, 16, 32),
    "yolov3-mobilenetv3": (8, 16, 32),
}


class NetworkSpec(BaseModel, frozen=True, extra="forbid"):
    name: str
    channels: Literal[1, 3] = 1
    width: float = Field(default=1.0, gt=0, le=4)
    # Width and height in pixels, the smallest first. Training fits them to the data if there are none.
    anchors: tuple[tuple[PositiveFloat, PositiveFloat], ...] | None = None
    pretrained: bool = False
    second_look: bool = False
    size_px: tuple[Side, Side] = NETWORK_SIZE_PX

    @property
    def anchor_count(self) -> int:
        return ANCHORS_A_LEVEL * len(ANCHORED_STRIDES[self.name])

    @field_validator("name")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name.lower() not in ANCHORED_STRIDES:
            raise ValueError(f"choose from {', '.join(ANCHORED_STRIDES)}")
        return name.lower()

    @model_validator(mode="after")
    def _fits_its_network(self) -> Self:
        if self.anchors is not None and len(self.anchors) != self.anchor_count:
            raise ValueError(f"{self.name} takes {self.anchor_count} anchors")
        if self.pretrained and not self.name.startswith("yolov3"):
            raise ValueError("only the yolov3 networks have pretrained backbones")
        if self.second_look and self.name != "spot":
            raise ValueError("only spot has a second look")
        return self


def build(spec: NetworkSpec) -> Network:
    network = _layers(spec)
    network.size_px = spec.size_px
    return network


def _layers(spec: NetworkSpec) -> Network:
    if spec.name == "spot":
        return Spot(spec.channels, spec.width, spec.second_look)
    if spec.name.startswith("yolov5"):
        return YoloV5(_levels(spec), spec.channels, spec.width)
    from warmspot_models.networks.yolov3 import YoloV3  # timm takes seconds to import

    return YoloV3(spec.name, _levels(spec), spec.channels, spec.width, spec.pretrained)


def _levels(spec: NetworkSpec) -> list[Level]:
    strides = ANCHORED_STRIDES[spec.name]
    anchors = spec.anchors or tuple((n * stride, n * stride) for stride in strides for n in (2.0, 3.0, 4.0))
    return [
        Level(stride, anchors[index * ANCHORS_A_LEVEL : (index + 1) * ANCHORS_A_LEVEL])
        for index, stride in enumerate(strides)
    ]

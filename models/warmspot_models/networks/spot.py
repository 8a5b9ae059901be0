"""The shipped network: plain convolutions down to stride 32 and back up to one head at stride 4.

It has only convolution, ReLU, plain arithmetic and nearest upsampling, all of which TensorRT 7.1 parses.
"""

import math

import torch
from torch import Tensor, nn

from warmspot.detect.boxes import FIELDS, Level
from warmspot_models.networks.base import Network, output_conv
from warmspot_models.networks.layers import conv_unit, scaled

_SECOND_LOOK_WEIGHT = 0.3  # more helps on new ground, and starts to join people who stand together
_SECOND_LOOK_RANK = 16
_ANCHOR_PX = 16.0
_LIFT_FROM_PX, _LIFT_TO_PX, _LIFT_SLOPE = 24, 48, 0.6


def _conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return conv_unit(inputs, outputs, kernel, stride, nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(_conv(width, width), conv_unit(width, width, 3, 1, nn.Identity()))

    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.relu(self.branch(features) + features, inplace=True)


class Merge(nn.Module):
    """Adds a coarse map's context to the next finer map."""

    def __init__(self, coarse: int, fine: int, outputs: int) -> None:
        super().__init__()
        self.lateral = conv_unit(coarse, fine, 1, 1, nn.Identity())
        self.mix = _conv(fine, outputs)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        merged: Tensor = self.mix(nn.functional.interpolate(self.lateral(coarse), scale_factor=2.0) + fine)
        return merged


def _second_look(inputs: int) -> nn.Sequential:
    """One linear 5x5 filter, factored: whole, onnxruntime would pad it to sixteen and run them all."""
    return nn.Sequential(
        nn.Conv2d(inputs, _SECOND_LOOK_RANK, 1, bias=False),
        nn.Conv2d(_SECOND_LOOK_RANK, _SECOND_LOOK_RANK, 5, padding=2, groups=_SECOND_LOOK_RANK, bias=False),
        nn.Conv2d(_SECOND_LOOK_RANK, 1, 1),
        nn.Upsample(scale_factor=2.0),
    )


def _by_field(like: Tensor, *factors: float) -> Tensor:
    """Picks fields out by a product, as slicing would need operators beyond the safe set."""
    return torch.tensor(factors, dtype=like.dtype, device=like.device).view(1, FIELDS, 1, 1)


def _lift_for_size(fields: Tensor) -> Tensor:
    """The second look cannot vouch for a person larger than its window, who would fall behind the rest."""
    log_size = (fields * _by_field(fields, 0, 0, 0, FIELDS / 2, FIELDS / 2)).mean(1, keepdim=True)
    beyond = log_size - math.log(_LIFT_FROM_PX / _ANCHOR_PX)
    return _LIFT_SLOPE * beyond.clamp(0, math.log(_LIFT_TO_PX / _LIFT_FROM_PX))


class Spot(Network):
    """The deep layers learn a town's clutter by heart, and are then as sure of a new lamp as of a person.

    The second look sees 48 px through two layers, too little to learn by heart, and shifts each score.
    """

    def __init__(self, channels: int = 1, width: float = 1.0, second_look: bool = False) -> None:
        super().__init__([Level(4, ((_ANCHOR_PX, _ANCHOR_PX),))], channels)
        at_4, at_8, at_16, at_32 = (scaled(full, width) for full in (32, 48, 64, 96))
        # Windows overlap by half, so that the half-pixel place of a 12 px person survives the stride.
        stem = nn.Conv2d(channels, at_4, 8, stride=4, padding=2, bias=False)
        self.to_4 = nn.Sequential(stem, nn.BatchNorm2d(at_4), nn.ReLU(inplace=True))
        self.to_8 = nn.Sequential(_conv(at_4, at_8, stride=2), Residual(at_8))
        self.to_16 = nn.Sequential(_conv(at_8, at_16, stride=2), Residual(at_16))
        self.to_32 = nn.Sequential(_conv(at_16, at_32, stride=2), _conv(at_32, at_32))
        self.back_16 = Merge(at_32, at_16, at_16)
        self.back_8 = Merge(at_16, at_8, at_8)
        self.back_4 = Merge(at_8, at_4, at_4)
        self.head = output_conv(at_4, 1)
        self.second_look = _second_look(at_8) if second_look else None

    def forward(self, images: Tensor) -> list[Tensor]:
        at_4 = self.to_4(images)
        shallow = self.to_8[0](at_4)
        at_8 = self.to_8[1](shallow)
        at_16 = self.to_16(at_8)
        context = self.back_8(self.back_16(self.to_32(at_16), at_16), at_8)
        fields = self.head(self.back_4(context, at_4))
        if self.second_look is None:
            return [fields]
        if self.training:
            return [fields, self.second_look(shallow.detach())]
        shift = _SECOND_LOOK_WEIGHT * self.second_look(shallow) + _lift_for_size(fields)
        return [fields + shift * _by_field(fields, 1, 0, 0, 0, 0)]

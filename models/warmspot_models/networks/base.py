"""What every network has in common."""

from torch import Tensor, nn

from warmspot.detect.boxes import FIELDS, Level
from warmspot.detect.prepare import NETWORK_SIZE_PX

# Nearly every cell is empty, so scores start at 1%; otherwise the first steps only learn that.
_PRIOR_LOGIT = -4.6


class Network(nn.Module):
    """Takes normalised (batch, channels, height, width) pictures, and gives one map for each level.

    In training, a network with a second look gives that map too, last.
    """

    def __init__(self, levels: list[Level], channels: int) -> None:
        super().__init__()
        self.levels = levels
        self.channels = channels
        # The width and height that pictures are fitted to.
        self.size_px = NETWORK_SIZE_PX

    def forward(self, images: Tensor) -> list[Tensor]:
        raise NotImplementedError


def output_conv(inputs: int, anchors: int) -> nn.Conv2d:
    conv = nn.Conv2d(inputs, anchors * FIELDS, 1)
    assert conv.bias is not None
    nn.init.normal_(conv.weight, std=0.01)
    nn.init.zeros_(conv.bias)
    conv.bias.data[::FIELDS] = _PRIOR_LOGIT
    return conv

"""What an exported model tells the daemon: its input, its anchors, its threshold and how much it finds."""

import logging

from pydantic import BaseModel, Field

from warmspot.detect.model import SHIPPED_MODEL, ModelInfo
from warmspot_models.networks.base import Network
from warmspot_models.predict import predict
from warmspot_models.recipes.material import Material
from warmspot_models.yardstick import Finds

log = logging.getLogger(__name__)
_FEW_PICTURES = 30


class Threshold(BaseModel, frozen=True, extra="forbid"):
    # By default, the lowest that keeps to `false_per_frame` on validation.
    min_score: float | None = Field(default=None, gt=0, le=1)
    false_per_frame: float = Field(default=0.5, gt=0)


def describe(
    network: Network, material: Material | None, threshold: Threshold, measured: Network | None = None
) -> ModelInfo:
    """Flights that training lacked set the figures where there are any, since the others flatter."""
    samples = (material.unseen or material.validation) if material else []
    min_score, recall_by_size = threshold.min_score, []
    if samples:
        finds = Finds.match(samples, predict(measured or network, samples))
        min_score = min_score or _min_score(finds, threshold.false_per_frame)
        recall_by_size = finds.recall_by_size(min_score)
    elif min_score is None:
        min_score = ModelInfo.read(SHIPPED_MODEL).min_score
        log.info("With no validation pictures, the threshold is the shipped model's: %.2f", min_score)
    width, height = network.size_px
    return ModelInfo(
        input_shape=(1, network.channels, height, width),
        levels=network.levels,
        min_score=min_score,
        recall_by_size=recall_by_size,
    )


def _min_score(finds: Finds, false_per_frame: float) -> float:
    """One cluttered picture among a few must not cost people on every flight."""
    fitted = finds.min_score_for(false_per_frame)
    return fitted if finds.frames >= _FEW_PICTURES else min(fitted, ModelInfo.read(SHIPPED_MODEL).min_score)

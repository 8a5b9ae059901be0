"""What an exported model tells the daemon: its input, its anchors, its threshold and how much it finds."""

import logging
from pathlib import Path

from pydantic import BaseModel, Field

from warmspot.detect.model import SHIPPED_MODEL, ModelInfo
from warmspot_models.locate import export_beside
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
    if material and samples:
        if not material.unseen:
            log.warning(
                "Validation has no flight that training lacks, so the threshold and the recall may not hold "
                "on new ground: give a whole flight to the val list, or to a recipe's hold_out"
            )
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


def describe_as_before(network: Network, weights: Path, min_score: float | None) -> ModelInfo:
    """Keeps the figures of the checkpoint's own export, which may have come from flights since learnt."""
    path = export_beside(weights)
    if path is None:
        return describe(network, None, Threshold(min_score=min_score))
    earlier = ModelInfo.read(path)
    info = describe(network, None, Threshold(min_score=min_score or earlier.min_score))
    # Recall was measured at one threshold, on pictures of one size.
    still_holds = (info.min_score, info.input_shape) == (earlier.min_score, earlier.input_shape)
    return info.model_copy(update={"recall_by_size": earlier.recall_by_size}) if still_holds else info


def _min_score(finds: Finds, false_per_frame: float) -> float:
    """One cluttered picture among a few must not cost people on every flight."""
    fitted = finds.min_score_for(false_per_frame)
    return fitted if finds.frames >= _FEW_PICTURES else min(fitted, ModelInfo.read(SHIPPED_MODEL).min_score)

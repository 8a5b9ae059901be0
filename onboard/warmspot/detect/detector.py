"""A model, a back end and the decoder together."""

from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from warmspot.detect.backend import Backend
from warmspot.detect.boxes import Boxes, decode
from warmspot.detect.model import SHIPPED_MODEL, ModelInfo
from warmspot.detect.onnx_backend import OnnxBackend
from warmspot.detect.polarity import Polarity
from warmspot.detect.prepare import Prepared, Preparer
from warmspot.detect.tensorrt.backend import TensorRtBackend, available

BackendChoice = Literal["auto", "onnxruntime", "tensorrt"]


class Detector:
    """Finds people in prepared pictures. `auto` takes TensorRT where it is installed."""

    def __init__(
        self,
        model: Path | None = None,
        backend: BackendChoice = "auto",
        min_score: float | None = None,
        threads: int | None = None,
    ) -> None:
        model = model or SHIPPED_MODEL
        self.info = ModelInfo.read(model)
        self.min_score = self.info.min_score if min_score is None else min_score
        on_gpu = backend == "tensorrt" or (backend == "auto" and available())
        self._backend: Backend = TensorRtBackend(model) if on_gpu else OnnxBackend(model, threads)
        self.backend_name = self._backend.name
        self._polarity = Polarity()

    @property
    def looks_inverted(self) -> bool:
        """Whether recent pictures show people only in negative: the black-hot setting is then wrong."""
        return self._polarity.looks_inverted

    def preparer(self, black_hot: bool = False) -> Preparer:
        """A preparer for this model's input. Each stream needs its own."""
        _, channels, height, width = self.info.input_shape
        return Preparer(black_hot, (width, height), channels)

    def find(self, prepared: Prepared) -> Boxes:
        """Rows of x0, y0, x1, y1 in the source's pixels and the score, best first."""
        return self._boxes(prepared, prepared.tensor(self.info.input_shape))

    def check_polarity(self, prepared: Prepared, found: Boxes) -> None:
        """Keeps `looks_inverted` up to date. Now and then it takes as long as `find`."""
        if self._polarity.is_due(found):
            self._polarity.weigh(found, self._boxes(prepared, -prepared.tensor(self.info.input_shape)))

    def _boxes(self, prepared: Prepared, tensor: NDArray[np.float32]) -> Boxes:
        return prepared.to_source(decode(self._backend.run(tensor), self.info.levels, self.min_score))

    def close(self) -> None:
        self._backend.close()

"""Muon for the convolutions' weights, and AdamW for the rest."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from warmspot.detect.boxes import FIELDS

_WARM_UP_STEPS = 100


class Optimiser:
    """The network must already be channels-last: Muon takes matrices, and these are views of its kernels."""

    def __init__(self, network: nn.Module, rate: float, weight_decay: float, steps: int) -> None:
        self._rate, self._steps = rate, steps
        self._kernels = [p for p in network.parameters() if _is_hidden_kernel(p)]
        self._matrices = [_as_matrix(kernel.data) for kernel in self._kernels]
        rest = [p for p in network.parameters() if not _is_hidden_kernel(p)]
        self._parts = [
            torch.optim.Muon(self._matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True),
        ]

    @property
    def param_groups(self) -> list[dict[str, Any]]:
        """Where a GradScaler looks for the gradients."""
        return [{"params": self._kernels}, *self._parts[1].param_groups]

    def step(self, step: int) -> None:
        for kernel, matrix in zip(self._kernels, self._matrices, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        warm_up = min(1, (step + 1) / min(_WARM_UP_STEPS, math.ceil(self._steps / 10)))
        for part in self._parts:
            part.param_groups[0]["lr"] = self._rate * warm_up * (1 - step / self._steps)
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)


def _is_hidden_kernel(parameter: Tensor) -> bool:
    """Not depthwise, the first layer or an output layer, where rows do not share a scale."""
    return parameter.ndim == 4 and parameter.shape[1] > 3 and len(parameter) not in (1, FIELDS, 3 * FIELDS)


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).flatten(1)

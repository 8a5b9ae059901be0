"""The size and arithmetic of a network in torch, counted as `cost.onnx_cost` counts its export."""

import torch
from torch import Tensor, nn

from warmspot_models.cost import Cost
from warmspot_models.networks.base import Network


def network_cost(network: Network, size: tuple[int, int] | None = None) -> Cost:
    width, height = size or network.size_px
    convs = [module for module in network.modules() if isinstance(module, nn.Conv2d)]
    multiply_adds = []

    def count(conv: nn.Conv2d, _: object, output: Tensor) -> None:
        multiply_adds.append(conv.weight.numel() * output.shape[2] * output.shape[3])

    hooks = [conv.register_forward_hook(count) for conv in convs]
    # An empty batch gives every layer's shape, and computes nothing.
    network.eval()(torch.zeros(0, network.channels, height, width))
    for hook in hooks:
        hook.remove()
    # Export folds each batch norm into a bias for its convolution.
    parameters = sum(tensor.numel() for conv in convs for tensor in conv.parameters())
    parameters += sum(norm.num_features for norm in network.modules() if isinstance(norm, nn.BatchNorm2d))
    return Cost(parameters, 2 * sum(multiply_adds) / 1e9)

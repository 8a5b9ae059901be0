"""The training loop, for every network and recipe. It resumes from its own folder."""

import copy
import logging
import math
import pickle
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import get_ema_multi_avg_fn

from warmspot.detect.boxes import decode, overlaps
from warmspot.errors import UserError
from warmspot_models.crops.sampler import Crop, CropSampler, CropSettings
from warmspot_models.files import replacing
from warmspot_models.networks.base import Network
from warmspot_models.progress import progress
from warmspot_models.sample import Sample
from warmspot_models.training import parallel
from warmspot_models.training.loss import detection_loss
from warmspot_models.training.optimiser import Optimiser
from warmspot_models.training.targets import Truth

log = logging.getLogger(__name__)
STATE_FILE = "state.pt"
_STATE_VERSION = 1
_SAVE_EVERY_S = 60
_TEACHER_MIN_SCORE = 0.2


class TrainSettings(CropSettings, frozen=True):
    steps: int = Field(default=5000, ge=1)
    rate: float = Field(default=0.006, gt=0)
    weight_decay: float = Field(default=0.05, ge=0)
    sparsity: float = Field(
        default=0.0, ge=0, description="The weight of the batch-norm scales' L1 norm in the loss"
    )
    labels: bool = Field(default=True, description="With a teacher: whether the labels teach too")
    keep_statistics: bool = Field(default=False, description="Batch norms keep their means and variances")
    remember: float = Field(
        default=0.0, ge=0, description="The weight of staying near the starting network's maps"
    )
    seed: int = Field(default=0, ge=0)


def train(
    network: Network,
    samples: Sequence[Sample],
    settings: TrainSettings,
    out_dir: Path,
    teacher: Network | None = None,
) -> Network:
    """Returns the running average of the weights, on the CPU. Under torchrun, each process takes a batch."""
    device = parallel.device()
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    if teacher:
        teacher.to(device, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    average = copy.deepcopy(network).eval()
    original = _frozen(network) if settings.remember else None
    optimiser = Optimiser(network, settings.rate, settings.weight_decay, settings.steps)
    parts: dict[str, Any] = {"network": network, "average": average, "optimiser": optimiser}
    first_step = _resume(out_dir / STATE_FILE, parts)
    shared = DistributedDataParallel(network) if parallel.processes() > 1 else network
    precision = working_precision(device)
    scaler = torch.GradScaler(device.type, enabled=precision == torch.float16)
    random = np.random.default_rng([settings.seed, first_step, parallel.rank()])
    sampler = CropSampler(samples, network.channels, settings, random, network.size_px)
    norms = [layer for layer in network.modules() if isinstance(layer, nn.BatchNorm2d)]
    scales: list[Tensor] = [norm.train(not settings.keep_statistics).weight for norm in norms]
    averaged, current = (
        [t for t in n.state_dict().values() if t.is_floating_point()] for n in (average, network)
    )
    saved_s, losses = time.monotonic(), []
    steps = range(first_step, settings.steps)
    for step in progress(steps, out_dir.name) if parallel.rank() == 0 else steps:
        crops = sampler.batch()
        images = torch.from_numpy(np.stack([np.atleast_3d(crop.picture) for crop in crops]))
        images = images.permute(0, 3, 1, 2).to(device)
        with torch.autocast(device.type, precision, enabled=precision != torch.float32):
            truths = _lessons(crops, images, teacher, settings.labels)
            maps = shared(images)
            drift = _drift(maps, original(images)) if original else 0
        loss = detection_loss(maps, network.levels, truths)
        losses.append(loss.total.item())
        if not math.isfinite(losses[-1]):
            raise UserError(f"{out_dir.name} diverged at step {step}: lower `rate`, and give a new --out")
        penalty = settings.sparsity * torch.cat(scales).abs().sum() + settings.remember * drift
        network.zero_grad()
        scaler.scale(loss.total + penalty).backward()  # type: ignore[no-untyped-call]
        scaler.step(optimiser, step)  # type: ignore[arg-type]
        scaler.update()
        get_ema_multi_avg_fn(min(0.998, step / (step + 20)))(averaged, current, None)  # type: ignore[no-untyped-call]
        for index, x, y in loss.false_alarms:
            sampler.remember_false_alarm(crops[index], x, y)
        if parallel.rank() == 0 and (
            time.monotonic() - saved_s > _SAVE_EVERY_S or step + 1 == settings.steps
        ):
            _save(out_dir / STATE_FILE, parts, step + 1)
            log.info("%s: step %d, loss %.4f", out_dir.name, step + 1, np.mean(losses))
            saved_s, losses = time.monotonic(), []
    return average.cpu()


def working_precision(device: torch.device) -> torch.dtype:
    """Where the hardware lacks bfloat16, emulating it is many times slower than not using it."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    features = torch.cpu.get_capabilities()
    return torch.bfloat16 if features.get("avx512_bf16") or features.get("amx_bf16") else torch.float32


def _save(path: Path, parts: dict[str, Any], step: int) -> None:
    state = {name: part.state_dict() for name, part in parts.items()}
    with replacing(path) as partial, partial.open("wb") as file:
        torch.save(state | {"format_version": _STATE_VERSION, "step": step}, file)


def _resume(path: Path, parts: dict[str, Any]) -> int:
    """The step to start from."""
    if not path.exists():
        return 0
    try:
        state = torch.load(path, "cpu", weights_only=True)
        if state["format_version"] != _STATE_VERSION:
            raise UserError(
                f"{path} is from another version of Warmspot: remove it to start this stage again"
            )
        for name, part in parts.items():
            part.load_state_dict(state[name])
    except (RuntimeError, EOFError, KeyError, pickle.UnpicklingError) as error:
        raise UserError(f"{path} is damaged: remove it to start this stage again") from error
    log.info("%s: resuming at step %d", path.parent.name, state["step"])
    return int(state["step"])


def _frozen(network: Network) -> Network:
    """A copy that gives the maps of training, and learns nothing."""
    frozen = copy.deepcopy(network).requires_grad_(False)
    for layer in frozen.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.eval()
    return frozen


def _drift(maps: list[Tensor], originals: list[Tensor]) -> Tensor:
    """Every cell counts, empty or not: together they show how the network sees (Li and Hoiem, 2016)."""
    pairs = zip(maps, originals, strict=True)
    return torch.stack([(new.float() - old.float()).square().mean() for new, old in pairs]).mean()


def _lessons(crops: list[Crop], images: Tensor, teacher: Network | None, labels: bool) -> list[Truth]:
    truths = [Truth(np.insert(crop.people, 4, 1, axis=1), crop.ignored) for crop in crops]
    if teacher is None:
        return truths
    with torch.no_grad():
        maps = [raw.float().cpu().numpy() for raw in teacher(_in_channels(images, teacher.channels))]
    taught = []
    for index, truth in enumerate(truths):
        people = decode([raw[index] for raw in maps], teacher.levels, _TEACHER_MIN_SCORE)
        if labels:
            unlabelled = ~(overlaps(people, truth.people) > 0.1).any(axis=1)
            people = np.vstack([truth.people, people[unlabelled]])
        taught.append(Truth(people, truth.ignored))
    return taught


def _in_channels(images: Tensor, channels: int) -> Tensor:
    """Lets a grey network teach a colour one, and the reverse."""
    return (
        images if images.shape[1] == channels else images.mean(1, keepdim=True).expand(-1, channels, -1, -1)
    )

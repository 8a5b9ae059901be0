"""Which file a user's name for a model means. Needs no torch."""

from pathlib import Path

from warmspot.detect.model import SHIPPED_MODEL
from warmspot.errors import UserError

SHIPPED = "shipped"
SHIPPED_WEIGHTS = Path(__file__).with_name("shipped.safetensors")
WEIGHTS_FILE, EXPORTED_FILE = "model.safetensors", "model.onnx"


def is_checkpoint(path: Path) -> bool:
    return path.suffix.lower() == ".safetensors"


def locate_weights(name: str, base: Path = Path()) -> Path:
    """A checkpoint, or the one in a stage's folder."""
    path = SHIPPED_WEIGHTS if name == SHIPPED else base / Path(name).expanduser()
    path = path / WEIGHTS_FILE if path.is_dir() else path
    cure = f"give a checkpoint, a stage that has one, or {SHIPPED!r}"
    if not path.exists():
        raise UserError(f"{path} does not exist: {cure}")
    if path.suffix.lower() == ".onnx":
        raise UserError(f"{path} is an export, which can only be run: {cure}")
    return path


def locate_model(name: str) -> Path:
    """An ONNX file or a checkpoint. Of a stage's folder, the export if it has one."""
    path = SHIPPED_MODEL if name == SHIPPED else Path(name)
    if path.is_dir():
        return path / EXPORTED_FILE if (path / EXPORTED_FILE).exists() else locate_weights(name)
    if not path.exists():
        raise UserError(f"{path} does not exist: give an ONNX file, a checkpoint or {SHIPPED!r}")
    return path


def weights_behind(model: Path) -> Path | None:
    weights = SHIPPED_WEIGHTS if model == SHIPPED_MODEL else model.with_suffix(".safetensors")
    return weights if weights.exists() else None


def export_beside(weights: Path) -> Path | None:
    model = SHIPPED_MODEL if weights == SHIPPED_WEIGHTS else weights.with_suffix(".onnx")
    return model if model.exists() else None

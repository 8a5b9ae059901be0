"""The options that several commands share. This module imports quickly, for `--help`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Mavlink = Annotated[
    str | None,
    typer.Option(metavar="URL", help="udpin:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT or a serial device."),
]
Zmq = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Publish here, as in tcp://127.0.0.1:5556.")]
CameraName = Annotated[
    str | None, typer.Option(metavar="C", help="A preset such as xt2-13mm, or a camera file.")
]
Dem = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A terrain model: GeoTIFF, .hgt, or a folder of them.")
]
ConfigFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A TOML file of settings. Options override it.")
]
Model = Annotated[
    Path | None, typer.Option(metavar="FILE", help="An exported ONNX model, in place of the shipped one.")
]
Backend = Annotated[
    Literal["auto", "onnxruntime", "tensorrt"] | None,
    typer.Option(help="What runs the network.  [default: auto, which is TensorRT where it is installed]"),
]
MinScore = Annotated[
    float | None,
    typer.Option(min=0, max=1, metavar="S", help="The weakest box that counts.  [default: the model's own]"),
]
BlackHot = Annotated[bool, typer.Option("--black-hot", help="The camera shows warm things dark.")]


def detector_table(
    model: Path | None, backend: str | None, min_score: float | None, black_hot: bool
) -> dict[str, object]:
    """For `load_config`. A flag that is left out must not undo the file's setting."""
    return {"model": model, "backend": backend, "min_score": min_score, "black_hot": black_hot or None}

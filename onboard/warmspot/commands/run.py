"""`warmspot run`"""

from pathlib import Path
from typing import Annotated

import typer

from warmspot.commands import options
from warmspot.telemetry.options import FixedCamera, GimbalPitch, GimbalYaw


def run(
    video: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="rtsp://HOST/PATH, udp://HOST:PORT, rtp://HOST:PORT, /dev/videoN, or ros://HOST:PORT for "
            "DJI's node.",
        ),
    ] = None,
    telemetry: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Take the pose from ros://HOST:PORT, or a MAVLink link of its own."),
    ] = None,
    mavlink: options.Mavlink = None,
    zmq: options.Zmq = None,
    camera: options.CameraName = None,
    dem: options.Dem = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The flight's folder.  [default: one under flights/]")
    ] = None,
    config: options.ConfigFile = None,
    model: options.Model = None,
    backend: options.Backend = None,
    min_score: options.MinScore = None,
    black_hot: options.BlackHot = False,
    gimbal_pitch: GimbalPitch = None,
    gimbal_yaw: GimbalYaw = None,
    fixed_camera: FixedCamera = False,
) -> None:
    """Search live video, and report the people in it."""
    from warmspot.daemon.loop import stop_requests
    from warmspot.daemon.process import loading_the_daemon

    with stop_requests() as stop:
        with loading_the_daemon():
            from warmspot.config import load_config
            from warmspot.daemon.live import run_live

        settings = load_config(
            config,
            video=video,
            telemetry=telemetry,
            mavlink=mavlink,
            zmq=zmq,
            camera=camera,
            dem=dem,
            out=out,
            detector=options.detector_table(model, backend, min_score, black_hot),
        )
        run_live(settings.aimed(gimbal_pitch, gimbal_yaw, fixed_camera), stop)

"""`warmspot replay`"""

from pathlib import Path
from typing import Annotated

import typer

from warmspot.commands import options
from warmspot.telemetry.options import FixedCamera, GimbalPitch, GimbalYaw, VideoStart


def replay(
    source: Annotated[
        Path, typer.Argument(help="A video, a folder of pictures or videos, or a recorded flight's folder.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the journal and survivors.geojson go.")],
    telemetry: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A .tlog, DJI .SRT, Airdata CSV or pose table.  [default: the one beside the video, or the "
            "photos' tags]",
        ),
    ] = None,
    camera: options.CameraName = None,
    dem: options.Dem = None,
    mavlink: options.Mavlink = None,
    zmq: options.Zmq = None,
    linger: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="Wait up to this long for acknowledgements.")
    ] = 10,
    realtime: Annotated[bool, typer.Option("--realtime", help="Play at the recording's own pace.")] = False,
    config: options.ConfigFile = None,
    model: options.Model = None,
    backend: options.Backend = None,
    min_score: options.MinScore = None,
    black_hot: options.BlackHot = False,
    gimbal_pitch: GimbalPitch = None,
    gimbal_yaw: GimbalYaw = None,
    fixed_camera: FixedCamera = False,
    video_start: VideoStart = None,
) -> None:
    """Search a recording, and write survivors.geojson."""
    from warmspot.config import load_config
    from warmspot.daemon.loop import stop_requests
    from warmspot.daemon.replay import replay_flight

    settings = load_config(
        config,
        camera=camera,
        dem=dem,
        out=out,
        detector=options.detector_table(model, backend, min_score, black_hot),
    )
    # The links are never the file's: trying the aircraft's config on a recording must not alert its ground.
    settings = settings.with_links(mavlink, zmq).aimed(gimbal_pitch, gimbal_yaw, fixed_camera)
    with stop_requests() as stop:
        replay_flight(
            source,
            settings,
            telemetry,
            video_start=video_start,
            linger_s=linger,
            realtime=realtime,
            stop=stop,
        )

"""`warmspot doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from warmspot.commands import options
from warmspot.errors import UserError
from warmspot.telemetry.options import FixedCamera, GimbalPitch, GimbalYaw

SERVICE_CONFIG = Path("/etc/warmspot/warmspot.toml")
REPORT_NAME = "bench-report.json"


def doctor(
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help=f"The settings.  [default: {SERVICE_CONFIG}, if there]"),
    ] = None,
    video: Annotated[str | None, typer.Option(metavar="URL", help="The camera, as for `run`.")] = None,
    telemetry: Annotated[str | None, typer.Option(metavar="URL", help="The pose, as for `run`.")] = None,
    mavlink: options.Mavlink = None,
    zmq: options.Zmq = None,
    camera: options.CameraName = None,
    dem: options.Dem = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The folder, as for `run`.")] = None,
    model: options.Model = None,
    backend: options.Backend = None,
    min_score: options.MinScore = None,
    black_hot: options.BlackHot = False,
    gimbal_pitch: GimbalPitch = None,
    gimbal_yaw: GimbalYaw = None,
    fixed_camera: FixedCamera = False,
    wait: Annotated[
        float, typer.Option(metavar="SECONDS", min=1, help="How long to wait for video, pose and a station.")
    ] = 12,
    bench: Annotated[
        bool,
        typer.Option("--bench", help="Also compare and time TensorRT and onnxruntime, and write a report."),
    ] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"For --bench.  [default: {REPORT_NAME} in flights/]")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each finding as JSON.")] = False,
) -> None:
    """Check the camera, pose, gimbal, engine, links and disk before a flight."""
    import json
    import logging
    from dataclasses import asdict

    from warmspot.config import load_config
    from warmspot.doctor import bench as benchmark
    from warmspot.doctor.examination import Examination

    if config is None and SERVICE_CONFIG.exists():
        config = SERVICE_CONFIG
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
    ).aimed(gimbal_pitch, gimbal_yaw, fixed_camera)
    log = logging.getLogger(__name__)
    log.info("Checking, for up to %g s", wait)
    examination = Examination(settings, wait)
    findings = examination.findings
    if bench:
        finding, figures = benchmark.bench(settings.detector, examination.pictures)
        findings.append(finding)
    for finding in findings:
        print(json.dumps(asdict(finding)) if as_json else finding, flush=True)
    if bench:
        report = report or settings.flights / REPORT_NAME
        benchmark.write_report(report, findings, figures)
        log.info("The report is in %s. It holds no picture, position or key", report)
    if failed := [finding.check for finding in findings if finding.result == "fail"]:
        raise UserError(f"not ready to search: cure {', '.join(failed)} as shown above")

"""`warmspot detect`."""

import json
import logging
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from warmspot.commands import options
from warmspot.errors import UserError

log = logging.getLogger(__name__)


def detect(
    paths: Annotated[list[Path], typer.Argument(help="Videos, pictures or folders of them.")],
    min_score: options.MinScore = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a frame.")] = False,
    out: Annotated[Path | None, typer.Option(help="A folder for copies with the boxes drawn in.")] = None,
    black_hot: options.BlackHot = False,
    model: options.Model = None,
    backend: options.Backend = None,
) -> None:
    """Box the people in thermal videos and pictures."""
    from warmspot.detect.annotate import Annotator
    from warmspot.detect.backend import BackendError
    from warmspot.detect.batch import detect_files
    from warmspot.detect.detector import Detector
    from warmspot.video.source import media_files

    files = [file for path in paths for file in media_files(path)]
    try:
        with ExitStack() as stack:
            detector = stack.enter_context(closing(Detector(model, backend or "auto", min_score, threads=1)))
            annotator = stack.enter_context(closing(Annotator(out, files))) if out else None
            for frame, boxes in stack.enter_context(closing(detect_files(detector, files, black_hot))):
                rows = [[*(round(side, 2) for side in box[:4]), round(box[4], 4)] for box in boxes.tolist()]
                if as_json:
                    print(
                        json.dumps({"source": frame.source, "frame": frame.index, "boxes": rows}), flush=True
                    )
                else:
                    found = ", ".join(
                        f"{s:.0%} at {(a + c) / 2:.0f},{(b + d) / 2:.0f}" for a, b, c, d, s in rows
                    )
                    print(f"{frame.source} frame {frame.index}: {found or 'nobody'}", flush=True)
                if annotator:
                    annotator.write(frame, boxes)
    except BackendError as error:
        raise UserError(str(error)) from error
    if detector.looks_inverted:
        log.warning("The pictures look inverted: %s --black-hot", "drop" if black_hot else "add")
    log.info("Searched with %s, keeping scores of %g and above", detector.backend_name, detector.min_score)

"""`warmspot report`"""

import logging
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from warmspot_ground.commands import options

log = logging.getLogger(__name__)


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A flight's or a station's folder.")],
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help="Ends in .geojson, .gpx, .kml, .csv or .html. With .voc, it is a new folder of the"
            " reviewed hits, for `train`; .zip is that folder packed.",
        ),
    ],
    alerts_only: Annotated[
        bool, typer.Option("--alerts-only", help="Leave out weak and rejected hits.")
    ] = False,
    basemap: options.Map = None,
) -> None:
    """Write what a search found as GeoJSON, GPX, KML, CSV, HTML or a training set."""
    from warmspot_ground.basemap import Basemap
    from warmspot_ground.exports.findings import gather
    from warmspot_ground.exports.formats import export_to
    from warmspot_ground.folders import read_folder

    with closing(read_folder(folder)) as store:
        export_to(out, gather(store, alerts_only, Basemap(basemap) if basemap else None))
    log.info("Wrote %s", out)

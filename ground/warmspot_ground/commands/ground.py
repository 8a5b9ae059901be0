"""`warmspot ground`"""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from warmspot.errors import UserError
from warmspot_ground.commands import options

log = logging.getLogger(__name__)


def ground(
    mavlink: options.Mavlink = None,
    zmq: options.Zmq = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The station's store, one for each search. [default: station]"),
    ] = None,
    flight: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Add what a flight's own folder holds. Repeatable."),
    ] = None,
    basemap: options.Map = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 serves the network, to those who have the token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65_535, help="0 takes any free port.")] = 8470,
    browser: Annotated[bool, typer.Option(help="Open the page, when run from a terminal.")] = True,
    keys: options.Keys = None,
    signing_key: options.SigningKey = None,
    payload_type: options.PayloadType = None,
    tak: options.Tak = None,
    tak_certificate: options.TakCertificate = None,
    tak_authority: options.TakAuthority = None,
) -> None:
    """Receive survivor records, and serve the map page for reviewing them."""
    import webbrowser

    from warmspot_ground.basemap import Basemap
    from warmspot_ground.database import STATION_NAME
    from warmspot_ground.folders import add_flight, refuse_earlier_search
    from warmspot_ground.interrupt import wait_for_interrupt
    from warmspot_ground.page.server import Page
    from warmspot_ground.station import Station
    from warmspot_ground.terminal import Printer

    if out is None and (mavlink or zmq):
        refuse_earlier_search(options.DEFAULT_FOLDER)
    out = out or options.DEFAULT_FOLDER
    if not (mavlink or zmq or flight or (out / STATION_NAME).exists()):
        raise UserError(
            "there is nothing to show: give --mavlink, --zmq, --flight or an earlier station's --out"
        )
    settings = options.link_settings(keys, signing_key, payload_type)
    server = options.tak_server(tak, tak_certificate, tak_authority)
    tiles = Basemap(basemap) if basemap else None
    printer = Printer(as_json=False)
    with (
        Station(out, mavlink or (), zmq or (), settings, server, printer.arrivals.put) as station,
        Page(station, host, port, tiles) as page,
    ):
        for folder in flight or ():
            add_flight(folder, station.store)
        log.info("The page is at %s", " and ".join(page.urls))
        if browser and sys.stderr.isatty():
            webbrowser.open(page.url)
        wait_for_interrupt(lambda: printer.turn(station))

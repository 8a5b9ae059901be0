"""`warmspot listen`"""

import logging
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from warmspot.errors import UserError
from warmspot_ground.commands import options

log = logging.getLogger(__name__)


def listen(
    mavlink: options.Mavlink = None,
    zmq: options.Zmq = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The station's store, to carry on from. [default: a new one]"),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print each new revision as one line of JSON.")
    ] = False,
    keys: options.Keys = None,
    signing_key: options.SigningKey = None,
    payload_type: options.PayloadType = None,
    tak: options.Tak = None,
    tak_certificate: options.TakCertificate = None,
    tak_authority: options.TakAuthority = None,
) -> None:
    """Receive, store, acknowledge and print survivor records."""
    from warmspot_ground.interrupt import wait_for_interrupt
    from warmspot_ground.station import Station
    from warmspot_ground.terminal import Printer

    if not mavlink and not zmq:
        raise UserError("there is nothing to listen to: give --mavlink URL or --zmq ADDRESS")
    out = out or options.DEFAULT_FOLDER / f"listen-{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.getpid()}"
    settings = options.link_settings(keys, signing_key, payload_type)
    server = options.tak_server(tak, tak_certificate, tak_authority)
    printer = Printer(as_json)
    with Station(out, mavlink or (), zmq or (), settings, server, printer.arrivals.put) as station:
        log.info("Listening. %s holds %d records so far.", out, len(station.store.hits()))
        wait_for_interrupt(lambda: printer.turn(station))
    printer.flush()

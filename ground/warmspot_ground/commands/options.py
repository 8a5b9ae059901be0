"""The options that the commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from warmspot.errors import UserError

if TYPE_CHECKING:
    from warmspot.link.settings import LinkSettings
    from warmspot_ground.tak.sender import TakServer

DEFAULT_FOLDER = Path("station")

Mavlink = Annotated[
    list[str] | None,
    typer.Option(
        metavar="URL", help="udpin:HOST:PORT, udpout:HOST:PORT, tcp:HOST:PORT or a serial device. Repeatable."
    ),
]
Zmq = Annotated[
    list[str] | None,
    typer.Option(metavar="ADDRESS", help="An aircraft's tcp://HOST:PORT. Give it once for each."),
]
Map = Annotated[
    Path | None, typer.Option("--map", metavar="MBTILES", help="An offline raster map to draw on.")
]
Keys = Annotated[
    Path | None, typer.Option(metavar="DIR", help="ZMQ keys from `warmspot pair`, if not in the usual place.")
]
SigningKey = Annotated[Path | None, typer.Option(metavar="FILE", help="MAVLink signing passphrase or key.")]
PayloadType = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=32_768, max=65_535, help="TUNNEL payload type, if the aircraft's was changed."
    ),
]
Tak = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Send Cursor-on-Target to tcp://, udp:// or tls://HOST:PORT."),
]
TakCertificate = Annotated[
    Path | None, typer.Option(metavar="PEM", help="Our certificate and its key, for tls://.")
]
TakAuthority = Annotated[
    Path | None, typer.Option(metavar="PEM", help="The authority that signed the TAK server.")
]


def link_settings(keys: Path | None, signing_key: Path | None, payload_type: int | None) -> "LinkSettings":
    from warmspot.link.settings import LinkSettings

    payload_type = payload_type or LinkSettings().payload_type
    return LinkSettings(keys=keys, signing_key=signing_key, payload_type=payload_type)


def tak_server(url: str | None, certificate: Path | None, authority: Path | None) -> "TakServer | None":
    from warmspot_ground.tak.sender import TakServer

    if url is None and (certificate or authority):
        raise UserError("a TAK certificate is given, but no server: add --tak tls://HOST:PORT")
    return TakServer(url, certificate, authority) if url else None

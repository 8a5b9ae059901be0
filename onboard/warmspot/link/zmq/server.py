"""The aircraft's end of the ZMQ link: publish at once, and answer those who missed something."""

import logging
import secrets
import threading
import zlib

import zmq
from zmq.auth.thread import ThreadAuthenticator

from warmspot.errors import UserError
from warmspot.journal import Entry, Journal
from warmspot.link.settings import LinkSettings
from warmspot.link.zmq import wire
from warmspot.link.zmq.address import Address
from warmspot.link.zmq.keys import Keys
from warmspot.records import Detection, Health, Survivor

log = logging.getLogger(__name__)

POLL_MS = 100
LINGER_MS = 500
MAX_STATIONS = 64
MAX_UNREAD_REPLIES = 8


class _Doorkeeper:
    """Reads the folder at each handshake, so that pairing needs no restart."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys

    def callback(self, _domain: str, key: bytes) -> bool:
        try:
            return key in self._keys.trusted()
        except (UserError, OSError) as error:
            log.error("%s", error)
            return False


class ZmqServer:
    def __init__(self, journal: Journal, address: str, settings: LinkSettings) -> None:
        self.dropped = 0
        self.stored = 0  # the sequence number up to which some station has everything
        self._address = Address.parse(address)
        self._journal = journal
        self._stream = 1 + secrets.randbits(48)  # sequence numbers start again with each run
        self._published = 0
        self._acked: dict[int, int] = {}
        self._lock = threading.Lock()  # whoever holds it may use the PUB socket
        # Apart, because reading the journal may wait for the disk, and detections and health must not.
        self._changes_lock = threading.Lock()
        self._stop = threading.Event()
        self._authenticator: ThreadAuthenticator | None = None
        self._context: zmq.Context[wire.Socket] = zmq.Context()
        try:
            secret = self._guard(settings) if settings.paired_only or not self._address.loopback else None
            self._publisher = self._bind(zmq.PUB, self._address.records, secret)
            self._router = self._bind(zmq.ROUTER, self._address.catch_up, secret)
        except BaseException:
            self._release()
            raise
        self._thread = threading.Thread(target=self._serve, name="zmq", daemon=True)
        self._thread.start()

    def publish(self, record: Detection | Health) -> None:
        self._send(wire.frames_of(record))

    def publish_changes(self) -> None:
        with self._changes_lock:
            for entry in self._journal.changes(self._published):
                position = wire.Position(
                    stream=self._stream,
                    after=self._published,
                    sequence=entry.sequence,
                    thumbnail_crc=self._thumbnail_crc(entry),
                )
                self._send(wire.frames_of(entry.record, position))
                self._published = entry.sequence

    def close(self) -> None:
        self._stop.set()
        self._thread.join()
        with self._lock:
            self._publisher.close(LINGER_MS)
            self._router.close(LINGER_MS)
        self._release()

    def _send(self, frames: list[bytes]) -> None:
        with self._lock:
            self._publisher.send_multipart(frames)

    def _guard(self, settings: LinkSettings) -> bytes:
        keys = Keys(settings.keys)
        own = keys.own()
        if own is None:
            raise UserError(
                f"{self._address.records} needs keys, and {keys.folder} has none: "
                "run `warmspot pair`, or publish at tcp://127.0.0.1"
            )
        # Without an authenticator, CURVE lets in anyone who knows our public key.
        self._authenticator = ThreadAuthenticator(self._context, log=logging.getLogger("zmq.auth"))
        self._authenticator.start()
        self._authenticator.configure_curve_callback(credentials_provider=_Doorkeeper(keys))
        return own[1]

    def _bind(self, kind: int, endpoint: str, secret: bytes | None) -> wire.Socket:
        socket = wire.open_socket(self._context, kind, self._address)
        if kind == zmq.ROUTER:
            socket.sndhwm = MAX_UNREAD_REPLIES
        if secret:
            socket.curve_server = True
            socket.curve_secretkey = secret
        try:
            socket.bind(endpoint)
        except zmq.ZMQError as error:
            socket.close()
            raise UserError(
                f"cannot publish at {endpoint} ({zmq.strerror(error.errno or 0)}): "
                "name one of this machine's addresses, with two free ports in a row"
            ) from None
        return socket

    def _release(self) -> None:
        if self._authenticator:
            self._authenticator.stop()
        self._context.destroy()

    def _serve(self) -> None:
        while not self._stop.is_set():
            if not self._router.poll(POLL_MS):
                continue
            frames = self._router.recv_multipart()
            # The envelope is the sender, and after it an empty frame if that is a REQ socket.
            envelope = frames[:2] if frames[1:2] == [b""] else frames[:1]
            try:
                request = wire.Request.model_validate_json(*wire.checked(frames[len(envelope) :], 1))
            except ValueError:
                self.dropped += 1
                continue
            self._router.send_multipart([*envelope, self._answer(request).model_dump_json().encode()])

    def _answer(self, request: wire.Request) -> wire.Reply:
        latest = self._journal.sequence
        after = min(request.after, latest) if request.stream == self._stream else 0
        for survivor_id, verdict in request.verdicts.items():
            self._journal.set_verdict(survivor_id, verdict)
        if request.station:
            self._acknowledge(request.station, after)
            if not request.thumbnails:
                self.stored = max(self.stored, after)
        reply = wire.Reply(stream=self._stream, sequence=after, latest=latest)
        room = wire.PAGE_BYTES
        for entry in self._journal.changes(after, wire.MAX_BATCH):
            if room <= 0:
                break
            room -= len(entry.record.model_dump_json())
            reply.sequence = entry.sequence
            if not isinstance(entry.record, Survivor):
                reply.coverage.append(entry.record)
                continue
            reply.survivors.append(entry.record)
            if (crc := self._thumbnail_crc(entry)) is not None:
                reply.thumbnail_crcs[entry.id] = crc
        for survivor_id in request.thumbnails:
            if room <= 0:
                break
            jpeg = reply.thumbnails[survivor_id] = self._journal.thumbnail(survivor_id)
            room -= len(jpeg or b"")
        return reply

    def _acknowledge(self, station: int, sequence: int) -> None:
        earlier = self._acked.pop(station, 0)
        entries = self._journal.changes(earlier, max(sequence - earlier, 0))
        stored = {entry.id: entry.record.revision for entry in entries if entry.sequence <= sequence}
        self._journal.acknowledge(station, stored)
        self._acked[station] = sequence
        if len(self._acked) > MAX_STATIONS:
            del self._acked[next(iter(self._acked))]

    def _thumbnail_crc(self, entry: Entry) -> int | None:
        jpeg = self._journal.thumbnail(entry.id) if isinstance(entry.record, Survivor) else None
        return zlib.crc32(jpeg) if jpeg else None

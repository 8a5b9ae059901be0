"""A client's two sockets to one aircraft."""

import time
from contextlib import suppress
from uuid import uuid4

import zmq
from zmq.utils.monitor import recv_monitor_message

from warmspot.errors import UserError
from warmspot.link.zmq import wire
from warmspot.link.zmq.address import Address
from warmspot.link.zmq.keys import Keys

RECONNECT_MS = 250
RETRY_SHOWN_S = 0.5


class _CutWatch:
    """libzmq cuts a connection at a frame that is too long to read, and does not say why.

    But after any loss other than the peer's breach of the protocol, it announces another try at once.
    """

    def __init__(self, socket: wire.Socket) -> None:
        self._socket, address = socket, f"inproc://{uuid4()}"
        self._events: wire.Socket = socket.context.socket(zmq.PAIR)
        self._events.rcvhwm = 0  # a full queue would stop libzmq's own thread
        self._events.connect(address)
        socket.monitor(address, zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED)
        self._lost_s: float | None = None

    def was_cut(self) -> bool:
        while self._events.poll(0):
            lost = recv_monitor_message(self._events)["event"] == zmq.EVENT_DISCONNECTED
            self._lost_s = time.monotonic() if lost else None
        return self._lost_s is not None and time.monotonic() - self._lost_s > RETRY_SHOWN_S

    def close(self) -> None:
        self._socket.monitor(None)
        self._events.close(0)


class Connection:
    """It does not know which paired key is the aircraft's, so it tries all and keeps the one that answers."""

    def __init__(self, address: Address, keys: Keys, topics: list[bytes]) -> None:
        self._address = address
        self._keys = keys
        self._topics = topics
        if not address.loopback and not keys.trusted():
            raise UserError(
                f"{address.records} admits only paired machines, and {keys.folder} has no keys: "
                "run `warmspot pair` here and on the aircraft"
            )
        self._context: zmq.Context[wire.Socket] = zmq.Context()
        self._dealers: dict[wire.Socket, bytes | None] = {}
        self._subscriber: wire.Socket | None = None
        self._watches: list[_CutWatch] = []
        try:
            self.reopen()
        except zmq.ZMQError as error:
            self.close()
            raise UserError(f"cannot connect to {address.records} ({error}): check the address") from None

    def reopen(self) -> None:
        """Drop whatever is in flight, so that no old reply can be taken for a new one."""
        self._stop_watching()
        for socket in self._sockets():
            socket.close()
        self._subscriber = None
        server_keys = [*([None] if self._address.loopback else []), *self._keys.trusted()]
        self._dealers = {self._connect(zmq.DEALER, self._address.catch_up, key): key for key in server_keys}

    def ask(self, request: wire.Request) -> None:
        for dealer in self._dealers:
            with suppress(zmq.Again):  # libzmq gives up on a socket whose handshake was refused
                dealer.send(request.model_dump_json(exclude_defaults=True).encode(), zmq.NOBLOCK)

    def wait(self, timeout_s: float) -> tuple[list[list[bytes]], list[bytes] | None]:
        """The messages that have been published, and the reply if it has come."""
        readable = zmq.select(self._sockets(), [], [], timeout_s)[0]
        published: list[list[bytes]] = []
        while self._subscriber and len(published) < wire.MAX_BATCH and self._subscriber.poll(0):
            published.append(self._subscriber.recv_multipart())
        dealer = next((dealer for dealer in self._dealers if dealer in readable), None)
        if dealer is None:
            return published, None
        if self._subscriber is None:
            self._keep(dealer)
        return published, dealer.recv_multipart()

    def cuts(self) -> int:
        """How many of the sockets met a frame that cannot be read. Only `reopen` mends them."""
        return sum(watch.was_cut() for watch in self._watches)

    def close(self) -> None:
        self._stop_watching()
        self._context.destroy()

    def _stop_watching(self) -> None:
        while self._watches:
            self._watches.pop().close()

    def _keep(self, dealer: wire.Socket) -> None:
        key = self._dealers.pop(dealer)
        for other in self._dealers:
            other.close()
        self._dealers = {dealer: key}
        self._subscriber = self._connect(zmq.SUB, self._address.records, key)
        self._watches = [_CutWatch(socket) for socket in self._sockets()]
        for topic in self._topics:
            self._subscriber.subscribe(topic)

    def _sockets(self) -> list[wire.Socket]:
        return [*self._dealers, *([self._subscriber] if self._subscriber else [])]

    def _connect(self, kind: int, endpoint: str, server_key: bytes | None) -> wire.Socket:
        socket = wire.open_socket(self._context, kind, self._address)
        socket.reconnect_ivl = RECONNECT_MS
        if server_key and (own := self._keys.own()):
            socket.curve_publickey, socket.curve_secretkey = own
            socket.curve_serverkey = server_key
        socket.connect(endpoint)
        return socket

"""Follows one aircraft's journal: takes what is published, and asks for whatever was missed."""

import math
import time
from dataclasses import dataclass, field
from itertools import islice

from warmspot.link.zmq import wire
from warmspot.link.zmq.address import Address
from warmspot.link.zmq.connection import Connection
from warmspot.link.zmq.keys import Keys
from warmspot.records import Survivor, Verdict

ASK_GAP_S = 0.5  # a lost last message leaves no gap to notice
PATIENCE_S = (2.0, 3.0, 3.0, 10.0)  # by turns: the long wait lets a page cross a very slow link
WAIT_S = 0.05
SILENCE_S = 10.0  # health is published each second


@dataclass
class News:
    records: list[wire.AnyRecord] = field(default_factory=list)
    thumbnails: dict[str, bytes | None] = field(default_factory=dict)
    thumbnail_crcs: dict[str, int] = field(default_factory=dict)


class Follower:
    """With a station id, asking for more says that all the news so far has been stored."""

    def __init__(self, address: str, keys: Keys, topics: list[bytes], station: int | None = None) -> None:
        self.address = Address.parse(address)
        self.dropped = 0
        self.silent = False
        self.caught_up = False
        self.verdicts: dict[str, Verdict | None] = {}  # those that the aircraft has yet to store
        self.wanted_thumbnails: dict[str, None] = {}
        self._connection = Connection(self.address, keys, topics)
        self._station = station
        self._stream = self._sequence = self._timeouts = 0
        self._known: set[str] = set()
        self._asked: wire.Request | None = None
        self._asked_s = -math.inf
        self._published_s = time.monotonic()
        self._outdated = self._broken = False

    def step(self) -> News:
        """Waits briefly for news. The same record may come more than once."""
        self._ask(time.monotonic())
        news = News()
        published, reply = self._connection.wait(WAIT_S)
        for frames in published:
            self._published_s = time.monotonic()
            try:
                self._take_published(frames, news)
            except (ValueError, KeyError):
                self.dropped += 1
        if reply is not None:
            try:
                self._take_reply(wire.Reply.model_validate_json(*wire.checked(reply, 1)), news)
            except ValueError:
                self.dropped += 1
        self._known.update(record.id for record in news.records if isinstance(record, Survivor))
        return news

    def refresh(self) -> None:
        """Ask afresh: a reply that is already on its way may be out of date."""
        self.caught_up, self._outdated = False, True

    def rewind(self) -> None:
        """The last news was not stored: acknowledge nothing, and start again from the first record."""
        self._sequence, self._asked, self._broken = 0, None, True

    def close(self) -> None:
        self._connection.close()

    def _ask(self, now_s: float) -> None:
        if self._asked and now_s - self._asked_s > PATIENCE_S[self._timeouts % len(PATIENCE_S)]:
            self._timeouts += 1
            self._asked, self._broken, self.silent, self.caught_up = None, True, True, False
        if cuts := self._connection.cuts():
            self.dropped += cuts
            self._asked, self._broken, self.caught_up = None, True, False
        if self._broken or (not self._asked and now_s - self._published_s > SILENCE_S):
            self._connection.reopen()
            self._broken, self._published_s = False, now_s
        if self._asked:
            return
        # Another aircraft would answer a verdict that is not its own, and the right one would never get it.
        ours = (item for item in self.verdicts.items() if item[0] in self._known)
        verdicts = dict(islice(ours, wire.MAX_BATCH))
        if verdicts or self.wanted_thumbnails or not self.caught_up or now_s - self._asked_s > ASK_GAP_S:
            self._asked_s, self._outdated = now_s, False
            self._asked = wire.Request(
                stream=self._stream,
                after=self._sequence,
                station=self._station,
                verdicts=verdicts,
                thumbnails=list(islice(self.wanted_thumbnails, wire.MAX_BATCH)),
            )
            self._connection.ask(self._asked)

    def _take_published(self, frames: list[bytes], news: News) -> None:
        topic, body = wire.checked(frames, 2)
        record = wire.TOPICS[topic].model_validate_json(body)
        position = wire.Position.model_validate_json(body)
        news.records.append(record)
        if isinstance(record, Survivor) and position.thumbnail_crc is not None:
            news.thumbnail_crcs[record.id] = position.thumbnail_crc
        if position.stream == self._stream and position.after <= self._sequence:
            self._sequence = max(self._sequence, position.sequence)
        elif position.sequence:
            self.refresh()

    def _take_reply(self, reply: wire.Reply, news: News) -> None:
        if self._asked is None:
            raise ValueError("nothing was asked")
        for survivor_id, verdict in self._asked.verdicts.items():
            if self.verdicts[survivor_id] == verdict:
                del self.verdicts[survivor_id]
        for survivor_id in reply.thumbnails.keys() & self.wanted_thumbnails:
            del self.wanted_thumbnails[survivor_id]
            news.thumbnails[survivor_id] = reply.thumbnails[survivor_id]
        news.records += [*reply.survivors, *reply.coverage]
        news.thumbnail_crcs |= reply.thumbnail_crcs
        self._sequence = (
            max(self._sequence, reply.sequence) if reply.stream == self._stream else reply.sequence
        )
        self._stream = reply.stream
        self._asked, self._timeouts, self.silent = None, 0, False
        self.caught_up = self._sequence >= reply.latest and not self._outdated

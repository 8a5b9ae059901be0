"""Everything that the station has been told, by aircraft and by its operator. Thread-safe."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel

from warmspot.journal import record_id
from warmspot.link.sink import STORE_ERRORS, LinkName, store_fault
from warmspot.records import Coverage, Health, Survivor, Verdict
from warmspot_ground import thumbnails
from warmspot_ground.database import Database
from warmspot_ground.flights import Flights
from warmspot_ground.markers import Hit, Marker, Markers
from warmspot_ground.plausible import is_plausible
from warmspot_ground.searched import Searched

Received = TypeVar("Received", Survivor, Coverage, Health)


class Review(BaseModel, frozen=True):
    judged: bool = False  # tells a verdict that was taken back from one never given
    verdict: Verdict | None = None
    name: str = ""
    note: str = ""


class Store:
    """The receivers' sink. With no folder it lives in memory."""

    def __init__(self, folder: Path | None = None, *, read_only: bool = False) -> None:
        self.lock = threading.RLock()  # hold it to read `flights`
        self.version = 0  # rises when a hit changes
        self.dropped = 0
        self.fault: str | None = None
        self.searched = Searched()
        self._database = database = Database(folder, read_only)
        self.flights = Flights(database)
        self._records: dict[str, tuple[int, Survivor]] = {}  # as the aircraft sent them, with their rank
        self._hits: dict[str, Hit] = {}
        self._watchers: list[Callable[[Survivor], None]] = []
        self._markers = Markers()
        self._reviews = {
            id_: Review.model_validate_json(text) for id_, text in database.read("SELECT * FROM reviews")
        }
        self._thumbnails = {
            id_: thumbnails.inspect(jpeg) for id_, _, jpeg in database.read("SELECT * FROM thumbnails")
        }
        for id_, rank, text in database.read("SELECT * FROM survivors ORDER BY rowid"):
            self._records[id_] = rank, Survivor.model_validate_json(text)
            self._refresh(id_)
        for _, rank, text in database.read("SELECT * FROM tiles"):
            self.searched.add(Coverage.model_validate_json(text), rank)
        for flight in self.flights.by_number.values():
            if flight.health:
                self.searched.set_origin(flight.number, flight.health.origin)

    @property
    def station_id(self) -> int:
        return self._database.station_id

    def watch(self, callback: Callable[[Survivor], None]) -> None:
        """Hear of each new revision, on the receiver's thread. The callback must not block."""
        self._watchers.append(callback)

    def hit(self, id_: str) -> Hit | None:
        return self._hits.get(id_)

    def hits(self) -> list[Hit]:
        with self.lock:
            return list(self._hits.values())

    def survivors(self) -> list[Survivor]:
        return [hit.survivor for hit in self.hits()]

    def markers(self) -> list[Marker]:
        return self._markers.current()

    def thumbnail(self, id_: str) -> bytes | None:
        with self.lock:
            rows = self._database.read("SELECT record FROM thumbnails WHERE id = ?", id_)
        return bytes(rows[0][0]) if rows else None

    def store_survivors(self, records: list[Survivor], link: LinkName) -> None:
        with self._writing():
            records = self._plausible(records)
            try:
                self.flights.save(dict.fromkeys(record.flight for record in records))
                rows = [
                    (record.id, _rank(record.revision, link), record.model_dump_json()) for record in records
                ]
                self._database.keep_best("survivors", rows)
                for record in records:
                    self._hand_on_review(record)
            finally:
                # A full disk stops the acknowledgement, but must not hide a person from the operator.
                for record in records:
                    self._enter(record, _rank(record.revision, link))

    def store_coverage(self, tiles: list[Coverage], link: LinkName) -> None:
        with self._writing():
            ranked = [(tile, _rank(tile.revision, link)) for tile in self._plausible(tiles)]
            self._database.keep_best(
                "tiles", [(record_id(tile), rank, tile.model_dump_json()) for tile, rank in ranked]
            )
            for tile, rank in ranked:
                self.searched.add(tile, rank)

    def store_thumbnail(self, survivor_id: str, jpeg: bytes, link: LinkName) -> None:
        thumbnail = thumbnails.inspect(jpeg)
        with self._writing():
            if thumbnail is None:
                self.dropped += 1
                return
            self._database.keep_best("thumbnails", [(survivor_id, _rank(0, link), jpeg)])
            if self.thumbnail(survivor_id) == jpeg:
                self._thumbnails[survivor_id] = thumbnail
                self._refresh(survivor_id)

    def show_health(self, health: Health, link: LinkName) -> None:
        with self.lock, suppress(*STORE_ERRORS):  # it is in memory by then, and nobody awaits its storing
            if self._plausible([health]):
                self.searched.set_origin(health.flight, health.origin)
                self.flights.hear(health)

    def mark_landed(self, number: int) -> None:
        with self._writing():
            self.flights.get(number).landed = True
            self.flights.save([number])

    def judge(self, ids: Iterable[str], verdict: Verdict | None) -> None:
        self._review(ids, {"judged": True, "verdict": verdict})

    def annotate(self, ids: Iterable[str], field: Literal["name", "note"], text: str) -> None:
        self._review(ids, {field: text.strip()})

    def close(self) -> None:
        with self.lock:
            self._database.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self.lock:
            try:
                yield
            except STORE_ERRORS as error:
                self.fault = store_fault(error)
                raise
            self.fault = None

    def _plausible(self, records: list[Received]) -> list[Received]:
        kept = list(filter(is_plausible, records))
        self.dropped += len(records) - len(kept)
        return kept

    def _review(self, ids: Iterable[str], change: dict[str, object]) -> None:
        with self._writing():
            reviews = {id_: self._reviews.get(id_, Review()).model_copy(update=change) for id_ in ids}
            rows = [(id_, review.model_dump_json()) for id_, review in reviews.items()]
            self._database.write("INSERT OR REPLACE INTO reviews VALUES (?, ?)", rows)
            self._reviews |= reviews
            for id_ in reviews:
                self._refresh(id_)

    def _hand_on_review(self, record: Survivor) -> None:
        """What was said of a hit goes to the one that absorbed it, but a rejection would silence that."""
        before, heir = self._hits.get(record.id), record.merged_into
        if before is None or heir is None:
            return
        review, own = self._reviews.get(record.id, Review()), self._reviews.get(heir, Review())
        # The aircraft may have merged the two before it heard that the heir is rejected.
        swallowed = own.verdict == "rejected" and Marker((before,)).is_alert
        swallowed &= before.survivor.status != "merged"
        if swallowed or (review.verdict in ("confirmed", "reached") and not own.judged):
            self.judge([heir], review.verdict)
        for field, theirs, ours in (("name", own.name, review.name), ("note", own.note, review.note)):
            if ours not in theirs:
                self._review([heir], {field: f"{theirs} / {ours}" if theirs else ours})
        self._review([record.id], {"name": "", "note": ""})

    def _enter(self, record: Survivor, rank: int) -> None:
        earlier_rank, earlier = self._records.get(record.id, (-1, None))
        if rank <= earlier_rank:
            return
        self._records[record.id] = rank, record
        self._refresh(record.id)
        if earlier is None or record.revision > earlier.revision:
            for watcher in self._watchers:
                watcher(self._hits[record.id].survivor)

    def _refresh(self, id_: str) -> None:
        if id_ not in self._records:
            return
        _, record = self._records[id_]
        self.searched.set_origin(record.flight, record.origin)
        review = self._reviews.get(id_, Review())
        pending = review.judged and review.verdict != record.verdict
        self._hits[id_] = Hit(
            survivor=record.model_copy(update={"verdict": review.verdict}) if pending else record,
            label=f"{self.flights.get(record.flight).letter}{record.hit}",
            order=self._hits[id_].order if id_ in self._hits else len(self._hits),
            name=review.name,
            note=review.note,
            verdict_pending=pending,
            thumbnail=self._thumbnails.get(id_),
        )
        self._markers.put(self._hits[id_])
        self.version += 1


def _rank(revision: int, link: LinkName) -> int:
    # At one revision, the network's exact copy beats the radio's coarser one.
    return 2 * revision + (link == "zmq")

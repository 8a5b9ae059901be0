"""Flights' and stations' folders, read while they may still be in use."""

from contextlib import closing
from pathlib import Path

from warmspot.errors import UserError
from warmspot.journal import JOURNAL_NAME, Journal
from warmspot_ground.database import STATION_NAME
from warmspot_ground.grouping import SEARCH_BREAK
from warmspot_ground.store import Store


def read_folder(folder: Path) -> Store:
    """A snapshot of either kind."""
    if (folder / STATION_NAME).is_file():
        return Store(folder, read_only=True)
    if not (folder / JOURNAL_NAME).is_file():
        raise UserError(
            f"{folder} holds no {JOURNAL_NAME} or {STATION_NAME}:"
            " name the --out folder of run, replay, listen or ground"
        )
    store = Store()
    add_flight(folder, store)
    return store


def refuse_earlier_search(folder: Path) -> None:
    """Its searched area would pass for today's, but it may also be the first night of this search."""
    if not (folder / STATION_NAME).is_file():
        return
    with closing(Store(folder, read_only=True)) as store:
        flights = store.flights.by_number.values()
    # A flight with no health came from its folder, for review.
    if flights and not any(each.health and each.silent_s < SEARCH_BREAK.total_seconds() for each in flights):
        raise UserError(
            f"{folder} holds an earlier search: give --out a new folder, or --out {folder} to carry it on"
        )


def add_flight(folder: Path, store: Store) -> None:
    """As if all of it had come over the network. The store's own verdicts stand."""
    with closing(Journal.read(folder)) as journal:
        with store.lock:
            store.flights.get(journal.flight)  # its letter comes before those of flights carried over
        verdicts = journal.take_verdicts()
        survivors = [
            each.model_copy(update={"verdict": verdicts.get(each.id, each.verdict)})
            for each in journal.survivors(every_flight=True)
        ]
        store.store_survivors(survivors, "zmq")
        store.store_coverage(journal.coverage(every_flight=True), "zmq")
        for survivor in survivors:
            if jpeg := journal.thumbnail(survivor.id):
                store.store_thumbnail(survivor.id, jpeg, "zmq")

"""The ZMQ link over real sockets on loopback."""

import json
import time
from contextlib import closing

import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st

from tests.link.fakes import FLIGHT, MemorySink, health, jpeg, survivor, tile
from tests.link.peer import free_port_pair, wait_for
from tests.link.relay import TcpRelay
from warmspot.errors import UserError
from warmspot.journal import Journal
from warmspot.link.links import Links
from warmspot.link.settings import LinkSettings
from warmspot.link.zmq import connection, wire
from warmspot.link.zmq.address import Address
from warmspot.link.zmq.client import Client
from warmspot.link.zmq.receiver import ZmqReceiver
from warmspot.link.zmq.server import ZmqServer
from warmspot.records import Detection

any_json = st.recursive(
    st.none() | st.integers() | st.text(max_size=20) | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


@pytest.fixture
def address():
    return Address("127.0.0.1", free_port_pair())


@pytest.fixture
def links(journal, address, keep):
    return keep(Links(journal, LinkSettings(zmq=address.records)))


@pytest.fixture
def plain():
    context = zmq.Context()
    context.rcvtimeo = 30_000
    yield context.socket
    context.destroy(linger=0)


def test_a_plain_subscriber_gets_each_topic_as_json(links, address, plain):
    subscriber = plain(zmq.SUB)
    subscriber.connect(address.records)
    subscriber.subscribe("")
    wait_for(lambda: links.health(health()) or subscriber.poll(50))
    links.record([survivor()], tiles=[tile()])
    links.detection(Detection(source="camera", frame=3, boxes=[(1, 2, 3, 4, 0.5)]))
    got = {}
    while b"detection" not in got:
        topic, body = subscriber.recv_multipart()
        got[topic] = json.loads(body)
    assert set(got) == {b"health", b"survivor", b"coverage", b"detection"}
    assert got[b"survivor"].items() >= survivor().model_dump(mode="json").items()
    assert links.unacknowledged == 1


def test_a_plain_req_socket_can_catch_up(links, address, plain):
    links.record([survivor()])
    asker = plain(zmq.REQ)
    asker.connect(address.catch_up)
    asker.send_json({})
    assert [each["id"] for each in asker.recv_json()["survivors"]] == [survivor().id]


def test_a_late_station_gets_everything_in_pages_and_acknowledges_it(links, address, keep):
    found = [survivor(hit) for hit in range(1, 501)]
    pictures = {each.id: jpeg(each.hit) for each in found[:40]}
    links.record(found, pictures, [tile(east) for east in range(60)])
    sink = MemorySink()
    keep(ZmqReceiver(address.records, sink))
    wait_for(lambda: links.settled)
    assert (sink.changes, len(sink.tiles), sink.thumbnails) == (found, 60, pictures)
    assert links.unacknowledged == 0


def test_health_a_better_thumbnail_and_verdicts_cross(links, journal, address, keep):
    sink = MemorySink()
    receiver = keep(ZmqReceiver(address.records, sink))
    wait_for(lambda: links.health(health()) or sink.healths)
    receiver.send_verdict("5-1", "rejected")  # another aircraft's
    for seed, verdict in enumerate(["rejected", None]):
        links.record([survivor()] if verdict else [], {survivor().id: jpeg(seed)})
        wait_for(lambda seed=seed: sink.thumbnails == {survivor().id: jpeg(seed)})
        receiver.send_verdict(survivor().id, verdict)
        assert wait_for(journal.take_verdicts) == {survivor().id: verdict}
    assert sink.healths[0] == health()


def test_a_station_follows_the_aircraft_through_a_restart_and_into_a_new_flight(tmp_path, address, keep):
    sink = MemorySink()
    keep(ZmqReceiver(address.records, sink))
    for flight, hits in ((11, [1, 2, 3]), (11, [4]), (22, [1])):
        with closing(Journal(tmp_path / str(flight), flight)) as journal:
            journal.put([survivor(hit, flight) for hit in hits])
            with Links(journal, LinkSettings(zmq=address.records)) as links:
                wait_for(lambda links=links: links.settled)
    assert [each.id for each in sink.changes] == ["11-1", "11-2", "11-3", "11-4", "22-1"]


def test_nothing_is_acknowledged_until_it_is_stored(links, address, keep):
    sink = MemorySink()
    sink.full = True
    receiver = keep(ZmqReceiver(address.records, sink))
    links.record([survivor()])
    wait_for(lambda: sink.offers >= 2)
    assert (links.unacknowledged, "No space left" in receiver.fault) == (1, True)
    sink.full = False
    wait_for(lambda: links.settled)
    assert (sink.changes, receiver.fault) == ([survivor()], None)


def test_hits_made_while_the_tcp_link_is_dead_arrive_afterwards(links, address, keep):
    port, sink = free_port_pair(), MemorySink()
    relays = [keep(TcpRelay(address.port + n, port + n)) for n in (0, 1)]
    receiver = keep(ZmqReceiver(f"127.0.0.1:{port}", sink))
    wait_for(lambda: links.health(health()) or sink.healths)
    for relay in relays:
        relay.swallowing = True
    links.record([survivor(hit) for hit in (1, 2, 3)])
    assert "no answer" in wait_for(lambda: receiver.fault)
    assert sink.changes == []
    for relay in relays:
        relay.swallowing = False
    wait_for(lambda: len(sink.changes) == 3 and not receiver.fault)


def test_the_client_gives_each_revision_once_and_acknowledges_nothing(links, journal, address):
    links.record([survivor(1)], {survivor(1).id: jpeg()})
    with Client(address.records) as client:
        stream = client.survivors(30)
        assert next(stream) == survivor(1)
        links.record([survivor(2), survivor(1, revision=2)])
        assert {next(stream), next(stream)} == {survivor(2), survivor(1, revision=2)}
        links.record([survivor(3)])
        assert client.snapshot() == [survivor(1, revision=2), survivor(2), survivor(3)]
        assert (client.thumbnail(survivor(1).id), client.thumbnail(survivor(2).id)) == (jpeg(), None)
        client.send_verdict(survivor(2).id, "confirmed")
        assert journal.take_verdicts() == {survivor(2).id: "confirmed"}
        assert list(client.survivors(0.2)) == [survivor(3)]
        with pytest.raises(KeyError):
            client.send_verdict("5-5", "rejected")
    assert links.unacknowledged == 3


def test_the_client_says_when_nobody_answers(address):
    with Client(address.records) as client, pytest.raises(TimeoutError, match="is the daemon running"):
        client.snapshot(timeout_s=0.2)


def test_the_aircraft_drops_and_counts_bad_requests_and_answers_the_rest(journal, address, plain, keep):
    server = keep(ZmqServer(journal, address.records, LinkSettings()))
    asker = plain(zmq.DEALER)
    asker.connect(address.catch_up)
    oversized = b"{}" + b" " * wire.MAX_MESSAGE_BYTES
    for frames in ([b"\xff"], [b"{}", b"{}"], [b'{"after": -1}'], [b"[" * 9999], [oversized], [b""], [b"{}"]):
        asker.send_multipart(frames)
    assert (asker.recv_json()["latest"], server.dropped) == (0, 6)
    journal.put([survivor()])
    sent = answered = 0

    @given(st.dictionaries(st.sampled_from(list(wire.Request.model_fields)), any_json))
    def ask(request):
        nonlocal sent, answered
        asker.send_json(request)
        sent += 1
        while server.dropped - 6 + answered < sent:
            if asker.poll(5):
                assert asker.recv_json()["latest"] == 1
                answered += 1

    ask()
    assert 0 < answered < sent


@pytest.fixture
def impostor(address, plain):
    """An aircraft that publishes whatever it is given, and a wait during which it answers requests."""
    publisher, router = plain(zmq.XPUB), plain(zmq.ROUTER)
    publisher.bind(address.records)
    router.bind(address.catch_up)

    def answer():
        while router.poll(0):
            router.send_multipart([router.recv_multipart()[0], b'{"stream": 1, "sequence": 0, "latest": 0}'])

    return publisher, lambda condition: wait_for(lambda: answer() or condition())


def test_the_ground_drops_and_counts_bad_records_and_takes_the_rest(address, impostor, keep):
    good = survivor().model_dump_json().encode()
    bad = [[b"survivor"], [b"survivors", good], [b"survivor", good + b" " * wire.MAX_MESSAGE_BYTES]]

    @given(st.sampled_from(["id", "status", "origin", "lat", "first_seen"]), st.lists(any_json, max_size=2))
    def damage(name, value):
        bad.append([b"survivor", json.dumps(json.loads(good) | {name: value}).encode()])

    damage()  # first, because a receiver that is kept waiting opens new sockets
    (publisher, answer_until), sink = impostor, MemorySink()
    receiver = keep(ZmqReceiver(address.records, sink))
    answer_until(lambda: publisher.poll(0) and publisher.recv() == b"\x01survivor")
    for frames in [*bad, [b"survivor", good]]:
        publisher.send_multipart(frames)
    answer_until(lambda: sink.changes)
    assert (sink.changes, receiver.dropped) == ([survivor(flight=FLIGHT)], len(bad))


def test_a_frame_too_long_to_read_is_counted_and_health_comes_again(address, impostor, keep):
    (publisher, answer_until), sink = impostor, MemorySink()
    receiver = keep(ZmqReceiver(address.records, sink))
    answer_until(lambda: publisher.send_multipart(wire.frames_of(health())) or sink.healths)
    publisher.send_multipart([b"health", bytes(wire.MAX_FRAME_BYTES + 1)])
    later = health(aircraft="later")
    answer_until(lambda: publisher.send_multipart(wire.frames_of(later)) or later in sink.healths)
    assert receiver.dropped == 1

    publisher.close(0)  # a connection that only ends is no bad message
    end_s = time.monotonic() + 3 * connection.RETRY_SHOWN_S
    answer_until(lambda: time.monotonic() > end_s)
    assert receiver.dropped == 1


def test_a_busy_port_is_refused(links, journal, address):
    with pytest.raises(UserError, match="two free ports in a row"):
        Links(journal, LinkSettings(zmq=address.records))


@pytest.mark.parametrize(
    ("text", "loopback"),
    [
        ("tcp://127.0.0.1:5555", True),
        ("localhost:5555", True),
        ("tcp://[::1]:5555", True),
        ("tcp://*:5555", False),
        ("tcp://[::]:5555", False),
        ("tcp://eth0:5555", False),
        ("tcp://127.0.0.1.example.org:5555", False),
    ],
)
def test_only_loopback_counts_as_loopback(text, loopback):
    assert Address.parse(text).loopback == loopback


@pytest.mark.parametrize("text", ["5555", "ipc:///tmp/x", "tcp://127.0.0.1", "tcp://127.0.0.1:65535"])
def test_what_is_no_address_is_refused(text):
    with pytest.raises(UserError, match="not a ZMQ address"):
        Address.parse(text)

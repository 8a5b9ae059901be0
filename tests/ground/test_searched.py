from contextlib import closing

import numpy as np
import pytest

from tests.ground.world import health, place, survivor, tile
from warmspot.geo.grid import Grid
from warmspot_ground.searched import GAP, Searched
from warmspot_ground.store import Store
from warmspot_ground.view import View


def readings(tiles, places, shown):
    searched = Searched()
    for each in tiles:
        searched.add(each, each.revision)
    view = View.around(shown, 1.5, 50)
    percent = searched.survey(view)
    across, down = view.to_fractions(*np.transpose(places))
    return percent[(down * percent.shape[0]).astype(int), (across * percent.shape[1]).astype(int)].tolist()


@pytest.mark.parametrize("origin", [(46.55, 7.98), (-16.8, 179.9995), (70.0, -150.0)])
@pytest.mark.parametrize("east", [-1, 250])  # 250 tiles are 20 km out, where the grid has turned
def test_a_cell_is_drawn_where_it_is(origin, east):
    cells = np.zeros((16, 16), int)
    cells[12, 3] = 70  # rows run north
    tiles = [tile(east, -2, cells, origin_lat=origin[0], origin_lon=origin[1])]
    centre = np.array([east * 80 + 17.5, -160 + 62.5])
    offsets = [(0, 0), (1, 1), (-1, -1), (4, 0), (0, 4), (-4, 0), (0, -4), (-200, -200), (200, 200)]
    places = [Grid(*origin).to_degrees(*(centre + offset)) for offset in offsets]
    assert readings(tiles, places[:7], places) == [70, 70, 70, 0, 0, 0, 0]


def test_a_missed_strip_is_a_gap_and_the_ground_outside_is_not():
    cells = np.full((16, 16), 80)
    cells[:, 6:9] = 20
    tiles = [tile(0, north, cells) for north in range(3)]
    places = [place(10, 120), place(37, 120), place(-10, 120)]
    assert readings(tiles, places, [place(-50, 0), place(130, 240)]) == [80, GAP, 0]
    assert readings(tiles, [place(37, 120)], [place(37, 120)]) == [GAP]


def test_flights_do_not_add_up_and_old_revisions_do_not_count():
    tiles = [tile(percent=60, revision=2), tile(percent=90), tile(percent=70, flight=2)]
    assert readings(tiles, [place(40, 40)], [place(0, 0), place(80, 80)]) == [70]


@pytest.mark.parametrize("hits", [[], [survivor(origin="simulated")]], ids=["health", "hit"])
def test_a_rehearsal_shades_no_ground_in_a_real_search(tmp_path, hits):
    def best(store):
        return store.searched.survey(View.around([place(0, 0), place(80, 80)], 1.5, 50)).max()

    with closing(Store(tmp_path)) as store:
        store.store_coverage([tile(percent=80)], "zmq")
        store.store_survivors(hits, "zmq") if hits else store.show_health(health(origin="simulated"), "zmq")
        assert best(store) == 80
        store.show_health(health(flight=2), "zmq")
        assert best(store) == 0
        store.store_coverage([tile(percent=60, flight=2)], "zmq")
    with closing(Store(tmp_path)) as store:
        assert best(store) == 60

from math import nan

import pytest

from warmspot.errors import UserError
from warmspot.telemetry.files import read_log

FIELDS = ["lat", "lon", "height_m", "msl_m", "yaw_deg", "pitch_deg", "zoom"]
DIALECTS = {
    "[dzoom_ratio: 2.00], [latitude: 47.123456] [longitude: -8.654321] [rel_alt: 60.0 abs_alt: 512.3] "
    "[gb_yaw: -110.7 gb_pitch: -23.4 gb_roll: 0.0]": (60, 512.3, -110.7, -23.4, 2),
    "FrameCnt : 1\n[latitude : 47.123456] [longtitude : -8.654321] [altitude: 512.3]":
        (nan, 512.3, nan, nan, nan),
    "SrtCnt : 1\n[dzoom_ratio: 10000, delta:0],[latitude: 47.123456] [longitude: -8.654321] [altitude: 60.5]":
        (60.5, nan, nan, nan, 1),
    "GPS(47.123456,-8.654321,0.0M) BAROMETER:60.5M": (60.5, nan, nan, nan, nan),
    "HOME(-8.6500,47.1200)\nGPS(-8.654321,47.123456,16) BAROMETER:60.5": (60.5, nan, nan, nan, nan),
    "F/5.6, GPS (-8.654321, 47.123456, 15), D 9.70m, H 100.00ft, H.S 1.00m/s, F.PRY (2.7°, -7.0°, 99.1°), "
    "G.PRY (-24.4°, 0.0°, 110.4°)": (30.48, nan, 110.4, -24.4, nan),
}  # fmt: skip


def blocks(text, count=3):
    return "".join(f"{n + 1}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n{text}\n\n" for n in range(count))


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.SRT").write_bytes(text.encode())
        return read_log(tmp_path / "a.SRT").rows

    return read


@pytest.mark.parametrize("dialect", DIALECTS, ids=range(len(DIALECTS)))
@pytest.mark.parametrize(
    "saved",
    [
        str,
        str.upper,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n\n", "\n"),
    ],
    ids=["clean", "capitals", "windows", "no empty lines"],
)
def test_each_dialect_reads_right(read, dialect, saved):
    rows = read(saved(blocks(dialect)))
    assert rows["time_s"].tolist() == [0, 1, 2]
    assert rows[FIELDS][-1].item() == pytest.approx((47.123456, -8.654321, *DIALECTS[dialect]), nan_ok=True)


@pytest.mark.parametrize("dialect", DIALECTS, ids=range(len(DIALECTS)))
def test_a_cut_off_last_block_gives_its_right_values_or_none(read, dialect):
    whole = blocks(dialect)
    expected = read(whole)[FIELDS][0].item()
    for length in range(len(blocks(dialect, 2)), len(whole)):
        rows = read(whole[:length])
        assert len(rows) >= 2
        assert rows[FIELDS][-1].item() == pytest.approx(expected, nan_ok=True, rel=0, abs=0)


def test_coarse_positions_say_how_coarse_they_are(read):
    assert read(blocks("GPS(47.1234,-8.6543,0.0M) BAROMETER:60.5M"))["gps_sigma_m"][0] > 3.2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Over here!", "no GPS position"),
        ("GPS(0.0,0.0,0)", "no GPS position"),
        ("GPS(47.1,151.2,16)", "beyond 90"),
    ],
)
def test_subtitles_that_place_nothing_are_refused_not_guessed(read, text, cause):
    with pytest.raises(UserError, match=cause):
        read(blocks(text))


def test_decimal_commas_do_not_cut_a_position_to_whole_degrees(read):
    dialect = next(iter(DIALECTS))
    assert read(blocks(dialect.replace(".", ",")))[FIELDS].tolist() == read(blocks(dialect))[FIELDS].tolist()

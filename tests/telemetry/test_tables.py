import io
import re

import numpy as np
import pytest

from warmspot import tables
from warmspot.errors import UserError
from warmspot.pose import Pose
from warmspot.telemetry.files import read_log
from warmspot.telemetry.log import each_pose
from warmspot.telemetry.pose_table import write_pose_table

HEADER = "time,lat,lon,height_m,yaw_deg,pitch_deg,roll_deg,north_m_s,east_m_s\n"
START_S = 1717190107.5  # 2024-05-31T21:15:07.5Z
CLEAN = HEADER + "".join(
    f"2024-05-31T21:15:{7.5 + n:04.1f}Z,{46.5 + n * 0.00009:.5f},7.25001,1204.5,12.5,-60.0,0.0,10.0,0.0\n"
    for n in range(6)
)


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "Flüg 1.CSV"
        path.write_bytes(text.encode())
        return read_log(path)

    return read


def redate(spell):
    return re.sub(r"2024-05-31T21:15:([\d.]+)Z", lambda match: spell(float(match[1])), CLEAN)


SAVED = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1204,5", "1.204,5"),
    "quoted decimal commas": re.sub(r"[^,\n]+", lambda cell: f'"{cell[0].replace(".", ",")}"', CLEAN),
    "a total": CLEAN + "Total,279.0,43.5,7227,75,-360,0,60,0\n",
    "thousands": CLEAN.replace("1204.5", '"1,204.5"'),
    "title and gaps": "Search, north ridge\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "header in words": CLEAN.replace(
        HEADER, "Time, Latitude, Longitude, Height (m), Yaw (°), Pitch, ROLL_DEG, North (m/s), East (m/s)\n"
    ),
    "units and minus signs": CLEAN.replace("1204.5", "1204.5 m").replace("-60.0", "\N{MINUS SIGN}60.0°"),
    "feet by name": CLEAN.replace("height_m", "height_ft").replace("1204.5", "3951.77165"),
    "no roll": CLEAN.replace("roll_deg", "note"),
    "day first": redate(lambda s: f"31/05/2024 21:15:{s:04.1f}"),
    "month first": redate(lambda s: f"5/31/2024 9:15:{s:04.1f} PM"),
    "month name": redate(lambda s: f"31 May 2024 21:15:{s:04.1f}"),
    "offset": redate(lambda s: f"2024-06-01 02:45:{s:04.1f}+05:30"),
    "unix milliseconds": redate(lambda s: f"{(START_S - 7.5 + s) * 1000:.0f}"),
    "spreadsheet days": redate(lambda s: f"{(START_S - 7.5 + s) / 86400 + 25569:.11f}"),
}  # fmt: skip


@pytest.mark.parametrize("text", [CLEAN, *SAVED.values()], ids=["clean", *SAVED])
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    poses = list(each_pose(read(text).rows))
    assert [pose.time_s - START_S for pose in poses] == pytest.approx(range(6), abs=1e-4)
    last = poses[-1]
    found = (last.lat, last.lon, last.height_m, last.yaw_deg, last.pitch_deg, last.roll_deg, last.north_m_s)
    assert found == pytest.approx((46.50045, 7.25001, 1204.5, 12.5, -60, 0, 10), abs=1e-5)


REFUSED = {
    "is empty": "\n",
    "no rows": HEADER,
    "no column named pitch_deg": CLEAN.replace("pitch_deg", "tilt"),
    "height_m or height_ft": CLEAN.replace("height_m", "height"),
    "two columns for lat": CLEAN.replace("roll_deg", "latitude"),
    "line 2: lat is 146.5.*swapped": CLEAN.replace(",46.5", ",146.5"),
    "are swapped": CLEAN.replace("lat,lon", "lon,lat"),
    "line 2: height_m is '3951 ft'": CLEAN.replace("1204.5", "3951 ft"),
    "or takeoff_lat": f"takeoff_lat,takeoff_lon,{HEADER}46.5,7.2,0,7.21,46.51,30,0,-90,0,,",
    "so it is in feet": f"msl_m,{HEADER}"
    + "".join(f"{500 + 3 * s + s % 2},{s},46.5,7.2,{10 * s},0,-90,0,,\n" for s in range(9)),
    "speaks of feet": "Heights in feet\n" + CLEAN,
    "day or the month first": redate(lambda s: f"04/05/2024 21:15:{s:04.1f}"),
    "line 2: .* is no time": redate(lambda s: f"2024-05-31 21:15:{s:04.1f} CEST"),
    "line 2: more values": CLEAN.replace(".", ","),
    "could mark thousands": HEADER + '0,46,7,"1,204",0,-90,0,,',
    "a line of over": HEADER + "," * 100_000,
    "line 2: yaw_deg is infinite": CLEAN.replace(",12.5", ",inf"),
    "not saved as UTF-8": CLEAN.encode("utf-16-le").decode(),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_table_that_cannot_be_trusted_names_the_cause(read, cause):
    with pytest.raises(UserError, match=cause):
        read(REFUSED[cause])


def test_an_oversized_table_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(tables.MAX_TABLE_MB * 1_000_001)
    with pytest.raises(UserError, match="over the limit"):
        tables.read_table(tmp_path / "big.csv", ["time"])


def test_unknown_values_and_a_missing_fix_are_unknown_not_zero(read):
    rows = read(HEADER + "0,0,0,30,N/A,-90,,,\n1,46.5,7.2,,10,-90,0,,\n").rows
    assert np.isnan([rows["lat"][0], rows["yaw_deg"][0], rows["height_m"][1], rows["north_m_s"][1]]).all()


def test_written_poses_read_back(read):
    pose = Pose(12.5, -33.5, 151.25, 40, 10, -80, 1, 2, -3, 60, 1.5, (-33.25, 151.5), 38, 2)
    file = io.StringIO()
    extras = ",msl_m,gps_sigma_m,takeoff_lat,takeoff_lon,above_ground_m,zoom\n"
    values = "12.5,-33.5,151.25,40,10,-80,1,2,-3,60,1.5,-33.25,151.5,38,2"
    write_pose_table(read(HEADER.strip() + extras + values), file)
    assert list(each_pose(read(file.getvalue()).rows)) == [pose]


def test_a_file_name_stays_text_in_a_spreadsheet(read):
    file = io.StringIO()
    write_pose_table(read(f'image,{HEADER}"=1+1,a.jpg",0,46.5,7.2,30,0,-90,0,,\n'), file)
    assert file.getvalue().endswith(',"./=1+1,a.jpg"\n')


def test_a_point_marks_thousands_in_a_table_of_decimal_commas(read):
    assert read(HEADER.replace(",", ";") + "0;46,5;7,25;1.204;0;-90;0;;").rows["height_m"].tolist() == [1204]


def test_short_rows_under_a_wide_header_cannot_fill_the_memory(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 100_000)
    with pytest.raises(UserError, match="100,000 cells"):
        read(HEADER.strip() + "," * 10_000 + "\n" + "1\n" * 1_000_000)

"""Which pose each frame of a recording gets."""

from datetime import UTC, datetime, timedelta

import av
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from tests.telemetry.aircraft import attitude, gimbal, heartbeat, position, record
from warmspot.errors import UserError
from warmspot.telemetry.recording import open_recording
from warmspot.telemetry.settings import TelemetrySettings
from warmspot.video.source import read_frames

START = datetime(2025, 6, 1, 22, tzinfo=UTC)
HEADER = "time,lat,lon,height_m,yaw_deg,pitch_deg,roll_deg"


def video(path, starts_s=None):
    """Four frames, a second apart."""
    with av.open(str(path), "w") as container:
        if starts_s is not None:
            container.metadata["creation_time"] = (START + timedelta(seconds=starts_s)).isoformat()
        stream = container.add_stream("mpeg4", 1, width=32, height=32)
        for _ in range(4):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32), np.uint8), "gray")))
        container.mux(stream.encode(None))
    return path


def write(path, lines):
    path.write_text("\n".join(lines) + "\n")
    return path


def tlog(path, seconds=60):
    """In these logs the height is 100 m plus the seconds flown, so it shows which moment a frame got."""
    ticks = [
        (s, (heartbeat(), position(50 + s, height_m=100 + s), attitude(50 + s), gimbal(50 + s)))
        for s in range(seconds)
    ]
    path.write_bytes(
        b"".join(record(each, START.timestamp() + s) for s, messages in ticks for each in messages)
    )
    return path


def subtitles(path, height_m=100, angles="[gb_yaw: 10 gb_pitch: -90 gb_roll: 0]"):
    fix = "[latitude: {:.6f}] [longitude: 8.000000] [rel_alt: {} abs_alt: 600] " + angles
    return write(
        path,
        [
            f"{s + 1}\n00:00:0{s},000 --> 00:00:0{s + 1},000\n{fix.format(47 - s / 1e4, height_m + s)}\n"
            for s in range(4)
        ],
    )


def photo(path, second=None, height_m=None):
    exif, xmp = Image.Exif(), b""
    if second is not None:
        exif[IFD.Exif] = {Base.DateTimeOriginal: f"2025:06:01 22:00:{second:02d}"}
    if height_m is not None:
        lat, lon = (47.0, 0.0, second * 0.25), (8.0, 30.0, 0.0)
        exif[IFD.GPSInfo] = {
            GPS.GPSLatitudeRef: "S",
            GPS.GPSLatitude: lat,
            GPS.GPSLongitudeRef: "W",
            GPS.GPSLongitude: lon,
        }
        xmp = (
            f'<x d:RelativeAltitude="+{height_m}" d:GimbalYawDegree="5"><d:GimbalPitchDegree>-90</x>'.encode()
        )
    path.parent.mkdir(exist_ok=True)
    Image.new("L", (32, 32)).save(path, exif=exif, xmp=xmp)


def poses(source, *arguments, **options):
    recording = open_recording(source, *arguments, **options)
    frames = [recording.place(frame) for frame in read_frames(source)]
    assert (np.diff([frame.time_s for frame in frames]) > 0).all()
    return [recording.at(frame.time_s) for frame in frames]


def heights(*arguments, **options):
    return [pose and round(pose.height_m, 2) for pose in poses(*arguments, **options)]


def test_each_video_on_a_card_finds_its_own_subtitles(tmp_path):
    for name in ("DJI_9.MP4", "DJI_10.MP4", "DJI_11.MP4"):
        video(tmp_path / name)
    subtitles(tmp_path / "dji_9.srt")
    subtitles(tmp_path / "DJI_11.SRT", 50)
    assert heights(tmp_path) == [100, 101, 102, 103, None, None, None, None, 50, 51, 52, 53]


def test_missing_angles_are_asked_for_and_then_used(tmp_path):
    source = video(tmp_path / "a.mp4")
    subtitles(tmp_path / "a.srt", angles="")
    with pytest.raises(UserError, match=r"--gimbal-pitch .* and --gimbal-yaw \(track or degrees"):
        open_recording(source)
    with pytest.raises(UserError, match="give --gimbal-yaw"):
        open_recording(source, settings=TelemetrySettings(gimbal_pitch_deg=-60))
    for yaw, expected in (("track", 180), ("45", 45)):
        pose = poses(source, settings=TelemetrySettings().with_options(-60, yaw, False))[1]
        assert (pose.yaw_deg, pose.pitch_deg) == pytest.approx((expected, -60))


def test_given_angles_never_replace_logged_ones(tmp_path):
    settings = TelemetrySettings(gimbal_pitch_deg=-30, gimbal_yaw=200)
    pose = poses(video(tmp_path / "a.mp4"), subtitles(tmp_path / "b.srt"), settings)[0]
    assert (pose.yaw_deg, pose.pitch_deg) == pytest.approx((10, -90))


def test_a_videos_own_stamp_places_it_in_a_log(tmp_path):
    source = video(tmp_path / "a.mp4", starts_s=20)
    tlog(tmp_path / "a.tlog")
    assert heights(source) == [120, 121, 122, 123]
    last = open_recording(source).place(list(read_frames(source))[-1])
    assert last.utc_s == pytest.approx(START.timestamp() + 23)


@pytest.mark.parametrize("stamp_s", [None, 7200])
def test_a_video_that_cannot_be_placed_in_a_log_is_asked_about(tmp_path, stamp_s):
    source, log = video(tmp_path / "a.mp4", stamp_s), tlog(tmp_path / "b.tlog")
    with pytest.raises(UserError, match="--video-start"):
        open_recording(source, log)
    for start in ("+30.5", "2025-06-02T00:00:30.5+02:00", START.timestamp() + 30.5):
        assert heights(source, log, video_start=start)[0] == 130.5
    with pytest.raises(UserError, match="no time within"):
        open_recording(source, log, video_start="+100")


def test_a_log_as_long_as_the_video_starts_with_it(tmp_path):
    assert heights(video(tmp_path / "a.mp4"), tlog(tmp_path / "b.tlog", 5)) == [100, 101, 102, 103]


def test_airdata_says_when_the_camera_was_recording(tmp_path):
    header = (
        "time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(meters),isVideo,"
        "gimbal_heading(degrees),gimbal_pitch(degrees)"
    )
    rows = [
        f"{s}000,2025-06-01 22:00:{s:02d},47,8,{100 + s},{int(5 < s < 25 or 40 <= s < 44)},0,-90"
        for s in range(60)
    ]
    assert heights(video(tmp_path / "a.mp4"), write(tmp_path / "b.csv", [header, *rows]))[0] == 140


@pytest.mark.parametrize(
    "spell", [str, lambda s: 5000 + s, lambda s: (START + timedelta(seconds=s)).isoformat()]
)
def test_a_pose_table_starts_with_its_video_in_any_row_order(tmp_path, spell):
    table = write(tmp_path / "b.csv", [HEADER, *(f"{spell(s)},47,8,{100 + s},0,-90,0" for s in (20, 0, 10))])
    assert heights(video(tmp_path / "a.mp4"), table) == [100, 101, 102, 103]


def test_rows_that_share_a_whole_second_are_spread_across_it(tmp_path):
    rows = [f"2025-06-01 22:00:0{tick // 4},47,8,{100 + tick / 4},0,-90,0" for tick in range(2, 19)]
    assert heights(video(tmp_path / "a.mp4", 0), write(tmp_path / "b.csv", [HEADER, *rows])) == [
        None,
        101,
        102,
        103,
    ]


def test_times_that_a_spreadsheet_cut_to_minutes_are_refused(tmp_path):
    rows = [f"2025-06-01 22:0{s // 60},47,8,100,0,-90,0" for s in range(100)]
    with pytest.raises(UserError, match="without seconds"):
        open_recording(video(tmp_path / "a.mp4"), write(tmp_path / "b.csv", [HEADER, *rows]))


def test_a_table_can_mark_its_flight_as_made_up(tmp_path):
    source = video(tmp_path / "a.mp4")
    assert (open_recording(source).origin, open_recording(source).has_poses) == ("replay", False)
    write(tmp_path / "a.csv", [f"{HEADER},origin", "0,47,8,100,0,-90,0,simulated"])
    assert open_recording(source).origin == "simulated"


def test_photos_use_their_own_tags_and_never_a_neighbours(tmp_path):
    for name, second, height_m in (
        ("8.jpg", 0, 40),
        ("9.jpg", 2, 70),
        ("10.jpg", 3, None),
        ("11.jpg", 4, 41),
    ):
        photo(tmp_path / name, second, height_m)
    assert heights(tmp_path) == [40, 70, None, 41]
    pose = poses(tmp_path)[1]
    assert (pose.lat, pose.lon, pose.pitch_deg) == pytest.approx((-47 - 0.5 / 3600, -8.5, -90), abs=1e-7)
    assert (pose.north_m_s, open_recording(tmp_path).stills) == (pytest.approx(-7.72, abs=0.01), True)


@pytest.mark.parametrize("time", ["", "7"])
def test_a_table_names_its_pictures(tmp_path, time):
    for name in ("100/a.jpg", "101/a.jpg", "101/b.jpg", "101/c.jpg"):
        photo(tmp_path / name)
    names = {r"D:\DCIM\101\a.JPG": 41, "100/a.jpg": 40, "b": 42}
    rows = [f"{name},{time},47,8,{height_m},0,-90,0" for name, height_m in names.items()]
    assert heights(tmp_path, write(tmp_path / "t.csv", [f"image,{HEADER}", *rows])) == [40, 41, 42, None]


def test_a_videos_frames_saved_as_pictures_take_one_row_each_and_are_no_stills(tmp_path):
    for number in range(3):
        photo(tmp_path / f"{number}.jpg")
    rows = [f"{number / 10},47,8,{40 + number},0,-90,0" for number in range(4)]
    table = write(tmp_path / "t.csv", [HEADER, *rows[:3]])
    assert (heights(tmp_path, table), open_recording(tmp_path, table).stills) == ([40, 41, 42], False)
    with pytest.raises(UserError, match="image column"):
        open_recording(tmp_path, write(table, [HEADER, *rows]))


def test_photos_are_placed_in_a_log_by_their_times(tmp_path):
    photo(tmp_path / "1.jpg", 10)
    photo(tmp_path / "2.jpg", 14)
    assert heights(tmp_path, tlog(tmp_path / "a.tlog")) == [110, 114]
    assert heights(tmp_path, tmp_path / "a.tlog", video_start="+30") == [130, 134]


def test_subtitles_inside_the_video_are_found(tmp_path):
    with (
        av.open(str(video(tmp_path / "a.mp4"))) as pictures,
        av.open(str(subtitles(tmp_path / "a.srt"))) as text,
        av.open(str(tmp_path / "b.mkv"), "w") as joined,
    ):
        streams = [joined.add_stream_from_template(each.streams[0]) for each in (pictures, text)]
        for source, stream in zip((pictures, text), streams, strict=True):
            for packet in [packet for packet in source.demux() if packet.size]:
                packet.stream = stream
                joined.mux(packet)
    assert heights(tmp_path / "b.mkv") == [100, 101, 102, 103]


def test_a_long_recording_has_no_seams(tmp_path):
    rows = [f"{s},47,8,{100 + s},0,-90,0" for s in range(0, 200, 2)]
    (tmp_path / "a.h264").write_bytes(b"of no known length")
    recording = open_recording(tmp_path / "a.h264", write(tmp_path / "a.csv", [HEADER, *rows]))
    times_s = np.arange(0, 198, 0.3)
    assert [recording.at(time_s).height_m for time_s in times_s] == pytest.approx(100 + times_s)


def test_a_whole_flights_table_is_not_taken_to_start_with_its_video(tmp_path):
    rows = [f"{(START + timedelta(seconds=s)).isoformat()},47,8,{100 + s},0,-90,0" for s in range(300)]
    source, table = video(tmp_path / "a.mp4"), write(tmp_path / "b.csv", [HEADER, *rows])
    with pytest.raises(UserError, match="--video-start"):
        open_recording(source, table)
    assert heights(source, table, video_start="+0")[0] == 100


def named(folder, *names):
    rows = [f"{name},,47.00{number},8,{40 + number},0,-90,0" for number, name in enumerate(names)]
    return write(folder / "t.csv", [f"image,{HEADER}", *rows])


def test_a_picture_never_takes_the_pose_of_its_namesake_in_another_folder(tmp_path):
    for name in ("100/a.jpg", "101/a.jpg"):
        photo(tmp_path / name)
    assert heights(tmp_path, named(tmp_path, "101/a.jpg")) == [None, 40]
    with pytest.raises(UserError, match="several folders"):
        open_recording(tmp_path, named(tmp_path, "a.jpg"))
    with pytest.raises(UserError, match="2 positions for a"):
        open_recording(tmp_path / "100", named(tmp_path, "x/a.jpg", "y/a.jpg"))


def test_a_picture_is_found_across_endings_and_accent_spellings(tmp_path):
    photo(tmp_path / "fore\N{COMBINING CIRCUMFLEX ACCENT}t.v2.png")
    photo(tmp_path / "sub" / "forêt.v2.png")
    assert heights(tmp_path, named(tmp_path, "Forêt.v2.JPG", "sub/forêt.v2")) == [40, 41]

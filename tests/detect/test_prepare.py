import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from warmspot.detect.palettes import palettes
from warmspot.detect.prepare import Preparer

SHAPE = (1, 1, 512, 640)


@pytest.fixture(scope="module")
def ground():
    coarse = np.random.default_rng(0).uniform(50, 215, (32, 40))
    picture = cv2.resize(coarse, (640, 512), interpolation=cv2.INTER_CUBIC).clip(46, 255).astype(np.uint8)
    picture[300:318, 200:208] = 250
    return picture


def likeness(prepared, ground):
    return np.corrcoef(prepared.grey.ravel(), ground.ravel())[0, 1]


def as_jpeg(picture):
    return cv2.imdecode(
        cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 75])[1], cv2.IMREAD_UNCHANGED
    )


def test_a_plain_picture_passes_unchanged(ground):
    prepared = Preparer().prepare(ground)
    assert np.array_equal(prepared.grey, ground)
    assert prepared.area == (0, 0, 640, 512)
    assert not prepared.blank
    assert not prepared.not_thermal
    assert prepared.tensor(SHAPE).std() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("palette", palettes(), ids=lambda palette: palette.name)
def test_a_palette_turns_back_into_intensity(ground, palette):
    prepared = Preparer().prepare(as_jpeg(palette.colours.astype(np.uint8)[ground]))
    assert not prepared.not_thermal
    assert likeness(prepared, ground) > 0.97


def test_the_pilot_changes_palette_in_flight(ground):
    preparer = Preparer()
    for colours in (cv2.COLORMAP_JET, cv2.COLORMAP_INFERNO, cv2.COLORMAP_BONE, cv2.COLORMAP_TURBO):
        assert likeness(preparer.prepare(cv2.applyColorMap(ground, colours)), ground) > 0.99


@pytest.mark.parametrize("gains", [(0.8, 0.95, 0.7), (1, 0.8, 0.6), (0.1, 1, 0.1), (0.2, 0.7, 1), (0, 0, 1)])
def test_a_tint_with_a_coloured_logo_is_still_thermal(ground, gains):
    tinted = (ground[..., None] * gains).astype(np.uint8)
    tinted[10:30, 10:70] = (255, 60, 0)
    prepared = Preparer().prepare(tinted)
    assert not prepared.not_thermal
    assert likeness(prepared, ground) > 0.97


@pytest.mark.parametrize("ramp", ["000000 ff1a1a", "000000 ffcc80", "000000 901000 ff8c10 fff070 ffffff"])
def test_an_unlisted_warm_palette_is_not_read_backwards_as_a_rainbow(ground, ramp):
    stops = np.frombuffer(bytes.fromhex(ramp), np.uint8).reshape(-1, 3)[:, ::-1]
    levels = ground // 2 + 40
    places = np.linspace(0, 255, len(stops))
    shown = np.dstack([np.interp(levels, places, channel) for channel in stops.T]).astype(np.uint8)
    prepared = Preparer().prepare(as_jpeg(shown))
    assert not prepared.not_thermal
    assert likeness(prepared, ground) > 0.97


def test_warm_ground_in_the_darkening_end_of_a_rainbow_keeps_its_order(ground):
    shown = cv2.applyColorMap(ground // 4 + 170, cv2.COLORMAP_TURBO)
    assert likeness(Preparer().prepare(as_jpeg(shown)), ground) > 0.95


def red_end(ground):
    """Yellow to dark red in jet, which a fire palette holds too, the other way round."""
    return (165 + ground * 0.35).astype(np.uint8)


def with_a_cold_pond(levels):
    pond = levels.copy()
    pond[40:70, 40:120] = np.linspace(90, 165, 80)
    return pond


def test_a_few_cold_pixels_tell_the_red_end_of_a_rainbow_from_fire(ground):
    levels = with_a_cold_pond(red_end(ground))
    assert likeness(Preparer().prepare(as_jpeg(cv2.applyColorMap(levels, cv2.COLORMAP_JET))), levels) > 0.95


def test_a_stream_corrects_a_palette_read_backwards_and_then_keeps_it(ground):
    preparer, doubtful = Preparer(), red_end(ground)
    preparer.prepare(cv2.applyColorMap(doubtful, cv2.COLORMAP_JET))
    for levels in (with_a_cold_pond(doubtful), doubtful):
        for _ in range(31):
            prepared = preparer.prepare(cv2.applyColorMap(levels, cv2.COLORMAP_JET))
        assert likeness(prepared, levels) > 0.95


@pytest.mark.parametrize("ink", [(0, 255, 0), (255, 255, 0)])
def test_coloured_text_does_not_turn_fire_into_a_rainbow(ground, ink):
    shown = cv2.applyColorMap(ground // 2 + 40, cv2.COLORMAP_HOT)
    cv2.putText(shown, "H 60.2 m  D 412 m  REC", (8, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.8, ink, 2)
    assert np.corrcoef(Preparer().prepare(as_jpeg(shown)).grey[50:].ravel(), ground[50:].ravel())[0, 1] > 0.95


def test_an_isotherm_over_much_of_the_ground_stays_hot(ground):
    shown = cv2.cvtColor(ground, cv2.COLOR_GRAY2BGR)
    shown[ground > 160, :2] = 0
    prepared = Preparer().prepare(as_jpeg(shown))
    assert not prepared.not_thermal
    assert likeness(prepared, ground) > 0.9  # red's edges are coded at half the resolution


def test_red_beyond_white_is_hotter_than_white(ground):
    red = np.interp(ground, [0, 170], [0, 255])
    others = np.interp(ground, [0, 170, 255], [0, 255, 0])
    prepared = Preparer().prepare(as_jpeg(np.dstack([others, others, red]).astype(np.uint8)))
    assert not prepared.not_thermal
    assert likeness(prepared, ground) > 0.98
    assert prepared.grey[304:314, 202:206].mean() > np.percentile(prepared.grey, 99)


def test_a_person_whom_an_isotherm_paints_red_stays_hot(ground):
    shown = cv2.cvtColor(ground, cv2.COLOR_GRAY2BGR)
    shown[300:318, 200:208] = (0, 0, 255)
    grey = Preparer().prepare(shown).grey
    assert grey[300:318, 200:208].min() > 220
    assert np.array_equal(grey[:300], ground[:300])


def test_daylight_pictures_are_not_thermal(data):
    flags = [Preparer().prepare(cv2.imread(str(p))).not_thermal for p in (data / "visdrone/images").iterdir()]
    assert sum(flags) >= len(flags) - 1  # one is a nearly colourless street


def test_a_real_rainbow_photo_follows_its_own_radiometric_counts(data):
    from PIL import Image

    path = data / "photos/h20t-rainbow.jpg"
    with Image.open(path) as image:
        counts = np.frombuffer(b"".join(block for name, block in image.applist if name == "APP3"), "<u2")
    assert likeness(Preparer().prepare(cv2.imread(str(path))), counts) > 0.9


def test_a_fire_and_a_dead_pixel_do_not_flatten_16_bit_ground(ground):
    counts = ground.astype(np.uint16) * 2 + 8000
    counts[:20, 300:340], counts[100, 100] = 60000, 0
    grey = Preparer().prepare(counts).grey
    assert int(grey[309, 204]) - int(np.median(grey)) > 35


def test_black_hot_is_turned_over_inside_its_bars(ground):
    prepared = Preparer(black_hot=True).prepare(np.pad(255 - ground, ((0, 0), (80, 80))))
    assert np.array_equal(prepared.grey, ground)


@given(bars=st.tuples(*[st.just(0) | st.integers(5, 200)] * 4), black=st.integers(0, 20))
def test_uneven_noisy_bars_are_cut_and_boxes_map_back(ground, bars, black):
    left, top, right, bottom = bars
    live = cv2.resize(ground, (704, 576))
    framed = np.pad(live, ((top, bottom), (left, right)), constant_values=black)
    framed += (framed == black) * np.random.default_rng(0).integers(0, 5, framed.shape, np.uint8)
    prepared = Preparer().prepare(framed)
    assert prepared.area == pytest.approx((left, top, left + 704, top + 576), abs=2)
    found = prepared.to_source(np.array([[200, 300, 208, 318, 0.9]], np.float32))
    assert found[0, :4] == pytest.approx([left + 220, top + 337.5, left + 228.8, top + 357.75], abs=2)
    assert prepared.from_source(found)[0] == pytest.approx([200, 300, 208, 318], abs=0.01)


def test_text_in_a_bar_and_a_noisy_edge_line_leave_the_area_alone(ground):
    framed = np.pad(ground, ((0, 0), (120, 120)))
    cv2.putText(framed, "REC 4K", (8, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)
    framed[:, -1] = np.random.default_rng(0).integers(0, 255, 512)
    assert Preparer().prepare(framed).area == (120, 0, 760, 512)


@pytest.mark.parametrize("colours", [cv2.COLORMAP_INFERNO, cv2.COLORMAP_JET, cv2.COLORMAP_BONE])
@pytest.mark.parametrize("bar_px", [187, 190])
def test_bars_are_cut_though_compression_spills_the_picture_into_them(ground, colours, bar_px):
    framed = np.pad(cv2.applyColorMap(ground, colours), ((0, 0), (bar_px, bar_px), (0, 0)))
    rough = cv2.imdecode(cv2.imencode(".jpg", framed, [cv2.IMWRITE_JPEG_QUALITY, 25])[1], cv2.IMREAD_COLOR)
    assert Preparer().prepare(rough).area == pytest.approx((bar_px, 0, bar_px + 640, 512), abs=2)


def test_16_bit_bars_need_not_be_zero(ground):
    counts = np.pad(ground, ((0, 0), (90, 90))).astype(np.uint16) * 4 + 7000
    assert Preparer().prepare(counts).area == (90, 0, 730, 512)


def test_a_black_sky_over_a_straight_horizon_is_no_bar(ground):
    sea = ground.copy()
    sea[:120] = 3
    assert Preparer().prepare(sea).area == (0, 0, 640, 512)
    assert Preparer().prepare(np.pad(sea, ((0, 0), (135, 135)))).area == (135, 0, 775, 512)


def test_black_ground_is_no_bar_and_hides_no_bar(ground):
    lake = ground.copy()
    cv2.circle(lake, (-150, 256), 400, 0, -1)
    assert Preparer().prepare(lake).area == (0, 0, 640, 512)
    preparer = Preparer()
    for picture in (ground, lake, lake[:, ::-1], ground):
        assert preparer.prepare(np.pad(picture, ((0, 0), (60, 100)))).area == (60, 0, 700, 512)


def test_a_small_sensor_fills_the_network_and_a_crop_does_not(ground):
    assert Preparer().prepare(cv2.resize(ground, (256, 192))).grey.shape == (512, 640)
    assert Preparer().prepare(ground[:192, :192]).grey.shape == (192, 192)


def test_a_wide_picture_keeps_its_shape(ground):
    assert Preparer().prepare(cv2.resize(ground, (1280, 720))).grey.shape == (360, 640)


def test_a_flat_picture_is_blank_unless_something_is_in_it():
    snow = np.full((512, 640), 90, np.uint8)
    assert Preparer().prepare(snow).blank
    assert Preparer().prepare(np.zeros((720, 1280, 3), np.uint8)).blank
    snow[200:212, 300:306] = 200
    assert not Preparer().prepare(snow).blank


@given(
    height=st.integers(1, 900),
    width=st.integers(1, 900),
    kind=st.sampled_from([((), np.uint8), ((3,), np.uint8), ((), np.uint16)]),
    top=st.sampled_from([1, 30, 256]),
)
def test_any_size_of_picture_makes_a_finite_input(height, width, kind, top):
    picture = np.random.default_rng(0).integers(0, top, (height, width, *kind[0]), kind[1])
    tensor = Preparer().prepare(picture).tensor(SHAPE)
    assert tensor.shape == SHAPE
    assert np.isfinite(tensor).all()

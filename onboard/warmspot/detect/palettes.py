"""False colour back into intensity."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count

import cv2
import numpy as np
from numpy.typing import NDArray

from warmspot.frame import Picture

_PROBES = 400
# Mean distance in RGB of a picture's colours from a palette's, or from any curve that only gets brighter.
_FITS = 14.0
_TINT_FITS = 7.0
_ROUGHLY_FITS = 24.0
_GREY = 20  # the most that a grey pixel's channels differ by in video
_TINT_LENGTH = 8.0  # a tint's colours spread this many times further along their line than off it
_BACKWARDS_HANDICAP = 1.2
_RIVAL_MISFIT = 4.0  # a palette that fits this much worse than the best may still be the camera's
_ON_PALETTE, _OFF_PALETTE = 15.0, 35.0
_TELLING_COLOURS = 6  # fewer may be an overlay's
_RECONSIDER_FRAMES = 30
_RED_SHARE = 0.05  # less red than this is a few people, or an overlay
_PINK_SHARE = 0.004
_BRIGHTNESS = [0.114, 0.587, 0.299]
_TYPICAL_SHARE = 0.9  # overlays and colour fringes at sharp edges make up the rest

# Cold to hot, as RGB, evenly spaced. Brightness does not rise steadily along these, or too little to use.
_RAMPS = {
    "iron": "000000 10006a 5c009a 9c009b c41088 de3a2a f06c00 fb9e00 fecc08 ffee70 ffffff",
    "DJI iron": "000010 28006e 6e0084 a00090 cc1860 f03c18 ff6400 ff9600 ffc800 fff040 ffffe0",
    "DJI rainbow": "800030 f000b0 d000ff 6000ff 0020ff 00a0ff 00ffe0 00ff60 20ff00 b0ff00 ffd000 "
    "ff6000 ff0000",
    "rainbow": "000030 002090 0060d0 0090a0 40b030 c0d000 ffc800 ff8010 f82840 ff8080 fff0e0",
    "high-contrast rainbow": "000000 d000d0 100090 00d8d8 005000 e0e000 c00000 ffffff",
    "arctic": "000080 0020e8 20a0ff 48e8f0 606860 b06020 f08000 ffc810 fff8c0",
    "glow": "000000 800000 ff8000 ffff80 ffffff",
    "fire": "000000 600000 c00000 ff5800 ffa040 ffffff",
    "lava": "000000 1840a0 007890 087868 701870 c81838 f84008 ffb000 ffffff",
}
_OPENCV_MAPS = ("INFERNO", "MAGMA", "PLASMA", "VIRIDIS", "HOT", "JET", "TURBO", "RAINBOW")


@dataclass(frozen=True, eq=False)
class Palette:
    name: str
    colours: NDArray[np.float32]  # (256, 3) BGR, cold to hot

    def misfit(self, probes: NDArray[np.float32]) -> float:
        return _typical(_nearest(probes, self.colours[::3])[1])

    def unlikeliness(self, probes: NDArray[np.float32]) -> float:
        """Red, orange, yellow is also a rainbow's hot end, turned over. In doubt, brighter is hotter."""
        levels, distances = _nearest(probes, self.colours[::3])
        backwards = (levels - levels.mean()) @ (probes @ _BRIGHTNESS) < 0
        # OpenCV's rainbow is the cameras' turned over, with red for cold.
        backwards |= self.name == "opencv rainbow"
        return _typical(distances) * (_BACKWARDS_HANDICAP if backwards else 1)

    def intensity(self, picture: Picture) -> Picture:
        packed = cv2.cvtColor(picture, cv2.COLOR_BGR2BGR565).view(np.uint16)[..., 0]
        return self._table.take(packed)

    @cached_property
    def _table(self) -> NDArray[np.uint8]:
        """The level of each 16-bit colour. Video smears hue more than brightness, so brightness leads."""
        codes = np.arange(1 << 16)
        colours = np.stack([(codes & 31) * 8 + 4, (codes >> 5 & 63) * 4 + 2, (codes >> 11) * 8 + 4], axis=1)
        weigh = np.array([_BRIGHTNESS, [0.5, -0.331, -0.169], [-0.081, -0.419, 0.5]]).T * [2, 1, 1]
        blocks = np.array_split((colours @ weigh).astype(np.float32), 32)
        wanted = (self.colours @ weigh).astype(np.float32)
        return np.concatenate([_nearest(block, wanted)[0] for block in blocks]).astype(np.uint8)


@cache
def palettes() -> list[Palette]:
    levels = np.arange(256, dtype=np.uint8)
    known = [
        Palette(
            f"opencv {name.lower()}",
            cv2.applyColorMap(levels, getattr(cv2, f"COLORMAP_{name}")).reshape(-1, 3).astype(np.float32),
        )
        for name in _OPENCV_MAPS
    ]
    for name, ramp in _RAMPS.items():
        stops = np.frombuffer(bytes.fromhex(ramp), np.uint8).reshape(-1, 3)[:, ::-1]
        places = np.linspace(0, 255, len(stops))
        colours = np.stack([np.interp(levels, places, channel) for channel in stops.T], axis=1)
        known.append(Palette(name, colours.astype(np.float32)))
    return known


class Decolouriser:
    """Follows one stream's palette, which the pilot may change at any time."""

    def __init__(self) -> None:
        self._palette: Palette | None = None
        self._tolerance = 0.0
        self._frames = count()

    def intensity(self, picture: Picture) -> tuple[Picture, bool]:
        """The grey picture, and whether the colours were a thermal camera's at all."""
        step = max(1, int((picture.shape[0] * picture.shape[1] / _PROBES) ** 0.5))
        probes = picture[step // 2 :: step, step // 2 :: step].reshape(-1, 3).astype(np.float32)
        if (weights := _weights_of_red_on_grey(probes)) is not None:
            self._palette = None
            return cv2.transform(picture, weights), True
        off_ramp = _off_brightening_curve(probes)
        colourfulness = _typical(np.ptp(probes, axis=1))
        if off_ramp < _TINT_FITS and colourfulness < _GREY:
            self._palette = None
            return _with_hot_spots(picture), True
        held = self._palette if self._palette and self._palette.misfit(probes) <= self._tolerance else None
        if held is None or next(self._frames) % _RECONSIDER_FRAMES == 0:
            is_pale_tint = off_ramp < _TINT_FITS and colourfulness < 60
            self._palette = None if is_pale_tint else _likeliest(picture, probes, colourfulness, held)
            self._tolerance = 1.3 * self._palette.misfit(probes) + 1 if self._palette else 0.0
        if self._palette:
            return self._palette.intensity(picture), True
        return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), off_ramp < _TINT_FITS


def _likeliest(
    picture: Picture, probes: NDArray[np.float32], colourfulness: float, held: Palette | None
) -> Palette | None:
    """Where palettes share the ground's colours, the rare coldest and hottest ones decide, then the past."""
    # Makers' palettes of one name differ a little; a daylight scene is seldom this vivid.
    limit = min(_ROUGHLY_FITS if colourfulness > 110 else _FITS, _off_tint(probes))
    misfits = {palette: palette.misfit(probes) for palette in palettes()}
    limit = min(limit, min(misfits.values()) + _RIVAL_MISFIT)
    rivals = [palette for palette, misfit in misfits.items() if misfit < limit]
    if len(rivals) > 1:
        rivals = _explaining_most(rivals, _distinct_colours(picture))
    if held in rivals:
        return held
    return min(rivals, key=lambda palette: palette.unlikeliness(probes), default=held)


def _explaining_most(rivals: list[Palette], colours: NDArray[np.float32]) -> list[Palette]:
    """Leaves out the palettes that lack colours of the picture which a rival has."""
    distances = np.array([_nearest(colours, palette.colours[::3])[1] for palette in rivals])
    lacking = ((distances > _OFF_PALETTE) & (distances.min(axis=0) < _ON_PALETTE)).sum(axis=1)
    return [rivals[index] for index in np.flatnonzero(lacking < 2 * lacking.min() + _TELLING_COLOURS)]


def _distinct_colours(picture: Picture) -> NDArray[np.float32]:
    """Each colour once, however little of the picture it covers. Black and white may be an overlay's."""
    step = max(1, len(picture) // 128)
    steps = picture[::step, ::step].reshape(-1, 3) >> 3
    codes = np.flatnonzero(np.bincount(np.ravel_multi_index(tuple(steps.T), (32, 32, 32))) > 1)
    colours = np.column_stack(np.unravel_index(codes, (32, 32, 32))).astype(np.float32) * 8 + 4
    vivid: NDArray[np.float32] = colours[np.ptp(colours, axis=1) > _GREY]
    return vivid


def _weights_of_red_on_grey(probes: NDArray[np.float32]) -> NDArray[np.float64] | None:
    """For grey ground of which a good part is painted red: the mix of the channels that keeps red hottest."""
    blue, green, red = probes.T
    # Black and white are no sign of grey ground: a fire palette has them too.
    is_mid_grey = (np.ptp(probes, axis=1) < _GREY) & (green > 30) & (green < 240)
    is_grey_or_red = (np.abs(green - blue) < _GREY) & (red > green - _GREY)
    if is_mid_grey.mean() < 0.1 or is_grey_or_red.mean() < _TYPICAL_SHARE:
        return None
    is_red = is_grey_or_red & (red > green + 2 * _GREY)
    is_pink = is_red & (red > 235) & (green > 100)
    if is_pink.mean() >= max(_PINK_SHARE, is_red.mean() / 3):  # less is the fringe of an isotherm
        return np.array([[0, -1 / 3, 1]])  # white runs on through pink to red, so the greys must make room
    return np.array([[0.0, 0.0, 1.0]]) if is_red.mean() >= _RED_SHARE else None


def _with_hot_spots(picture: Picture) -> Picture:
    """Hot-spot and isotherm palettes paint people red on grey, and red alone is darker than the ground."""
    red = np.maximum(cv2.extractChannel(picture, 2), _GREY) - _GREY
    return cv2.max(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), red)


def _off_tint(probes: NDArray[np.float32]) -> float:
    """How well one hue explains the colours: a palette has to do better."""
    hue = np.median(probes, axis=0) + 1e-3
    hue /= np.linalg.norm(hue)
    along = probes @ hue
    off = _typical(np.linalg.norm(probes - along[:, None] * hue, axis=1))
    return off if along.std() > _TINT_LENGTH * off else np.inf


def _off_brightening_curve(probes: NDArray[np.float32]) -> float:
    """In a tinted picture, two pixels that are equally bright have the same colour."""
    ordered = probes[np.argsort(probes @ _BRIGHTNESS)]
    if len(ordered) < 2:
        return 0.0
    return _typical(np.linalg.norm(np.diff(ordered, axis=0), axis=1))


def _nearest(
    points: NDArray[np.float32], colours: NDArray[np.float32]
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    squares = (colours**2).sum(axis=1) - 2 * points @ colours.T
    nearest = squares.argmin(axis=1)
    return nearest, np.linalg.norm(points - colours[nearest], axis=1)


def _typical(values: NDArray[np.float32]) -> float:
    return float(np.sort(values)[: max(1, int(len(values) * _TYPICAL_SHARE))].mean())

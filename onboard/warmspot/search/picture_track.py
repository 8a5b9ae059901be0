"""A target's path through the picture. It bridges lost poses, and unmasks logos and dead pixels."""

import math

import numpy as np

from warmspot.geo.grid import Array

PINNED_PX = 2.5
_CENTRE = 0.3  # of the picture, each way: where a pilot holds someone
_FASTEST_FOLLOWED_M_S = 3.5
_SLIDING_M_S, _SLIDING_PX_S = 0.7, 8.0
_SLID_M, _SLID_PX = 3.0, 30.0
_TELLING_S = 0.35
_SLID_WITHIN_S = 6.0
_OVERLAY_KEPT_S = 60.0


class PictureTrack:
    """Pixels are complex numbers, x + iy: far quicker than arrays of two."""

    def __init__(self, pixel: complex, flow_px_s: complex | None) -> None:
        self.pixel = pixel
        self.velocity_px_s = flow_px_s
        self.has_moved = False
        # False while it may yet prove to be drawn on the picture.
        self.on_ground = False
        self.overlay = False
        self._pin_at(pixel)

    def follow(
        self, pixel: complex, gap_s: float, slide_px_s: complex, pixel_m: float, held_m_s: float
    ) -> None:
        """`slide_px_s` is how fast the ground goes by under that pixel, whose width may be unknown (NaN)."""
        seen_px_s = (pixel - self.pixel) / gap_s
        known_px_s = seen_px_s if self.velocity_px_s is None else self.velocity_px_s
        self.velocity_px_s = known_px_s + (seen_px_s - known_px_s) * min(0.3 + gap_s, 1)
        self.pixel = pixel
        if abs(pixel - self.pin) > PINNED_PX:
            self.has_moved = self.on_ground = True
            self._pin_at(pixel)
            return

        self._pinned_s += gap_s
        self._repeats += 1
        self._slid_px += slide_px_s * gap_s
        mean_px_s = abs(self._slid_px) / self._pinned_s
        may_be_held = held_m_s > 0 and not mean_px_s * pixel_m > held_m_s
        if mean_px_s < _SLIDING_PX_S or mean_px_s * pixel_m < _SLIDING_M_S or may_be_held:
            self.on_ground |= self._pinned_s >= _TELLING_S
        elif (
            self._repeats >= 2
            and abs(self._slid_px) > _SLID_PX
            and not abs(self._slid_px) * pixel_m < _SLID_M
        ):
            self.overlay = True
        if self._pinned_s > _SLID_WITHIN_S and self._repeats > 2:
            self._pin_at(self.pin)  # or a slow drift of the sensors would add up

    def _pin_at(self, pixel: complex) -> None:
        self.pin = pixel
        self._pinned_s = 0.0
        self._repeats = 0
        self._slid_px = 0j


def fastest_held_m_s(pixels: Array, picture_size: Array, aircraft_m_s: float) -> Array:
    """How fast the ground may go by under someone whom the pilot orbits or follows; zero off the centre."""
    central = (np.abs(pixels / picture_size - 0.5) < _CENTRE).all(axis=1)
    return np.asarray(central * max(_FASTEST_FOLLOWED_M_S, 0.6 * aircraft_m_s))


class Overlays:
    """Places in the picture where something is drawn that the detector takes for a person."""

    def __init__(self) -> None:
        self._seen_s: dict[complex, float] = {}

    def add(self, pixel: complex, time_s: float) -> None:
        self._seen_s[pixel] = time_s

    def clear_of(self, pixels: Array, time_s: float) -> Array:
        clear = np.ones(len(pixels), bool)
        for spot, seen_s in list(self._seen_s.items()):
            on_spot = np.abs(as_complex(pixels) - spot) <= PINNED_PX * math.sqrt(2)
            clear &= ~on_spot
            if on_spot.any():
                self._seen_s[spot] = time_s
            elif time_s - seen_s > _OVERLAY_KEPT_S:
                del self._seen_s[spot]
        return clear


def as_complex(pairs: Array) -> Array:
    return np.asarray(pairs[..., 0] + 1j * pairs[..., 1])

"""Notices a black-hot picture that is being read as white-hot, or the reverse."""

from itertools import count

from warmspot.detect.boxes import Boxes

# Shares of the work, not times: a probe is one more inference.
_PROBE_EVERY_FRAMES = 30
_UPRIGHT_EVERY_FRAMES = 150
_SURE_SCORE = 0.55
_MEMORY = 0.8
_MIN_PEOPLE = 1.5
_MIN_RATIO = 3.0


class Polarity:
    """Ground looks as likely either way up, and people do not: they show in the negative, and only there."""

    def __init__(self) -> None:
        self._as_shown = self._in_negative = 0.0
        self._frames = count()

    def is_due(self, as_shown: Boxes) -> bool:
        """Ask once a frame. There is little doubt while people go on showing the right way up."""
        upright = _outweighs(self._as_shown, self._in_negative) and _people(as_shown) > 0
        return next(self._frames) % (_UPRIGHT_EVERY_FRAMES if upright else _PROBE_EVERY_FRAMES) == 0

    def weigh(self, as_shown: Boxes, in_negative: Boxes) -> None:
        self._as_shown = _MEMORY * self._as_shown + _people(as_shown)
        self._in_negative = _MEMORY * self._in_negative + _people(in_negative)

    @property
    def looks_inverted(self) -> bool:
        return _outweighs(self._in_negative, self._as_shown)


def _people(boxes: Boxes) -> int:
    return int((boxes[:, 4] > _SURE_SCORE).sum())


def _outweighs(people: float, others: float) -> bool:
    return people > max(_MIN_PEOPLE, _MIN_RATIO * others)

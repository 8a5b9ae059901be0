"""Notices a black-hot picture that is being read as white-hot, or the reverse."""

from itertools import count

from warmspot.detect.boxes import Boxes

# Shares of the work, not times: a probe is one more inference.
_PROBE_EVERY_FRAMES = 30
_ONCE_UPRIGHT_EVERY_FRAMES = 150
_SURE_SCORE = 0.55
_MEMORY = 0.8
_MIN_PEOPLE = 1.5
_MIN_RATIO = 3.0


class Polarity:
    """Ground looks as likely either way up, and people do not: they show in the negative, and only there."""

    def __init__(self) -> None:
        self._as_shown = self._in_negative = 0.0
        self._frames = count()

    def is_due(self) -> bool:
        """Ask once a frame."""
        upright = _outweighs(self._as_shown, self._in_negative)
        return next(self._frames) % (_ONCE_UPRIGHT_EVERY_FRAMES if upright else _PROBE_EVERY_FRAMES) == 0

    def weigh(self, as_shown: Boxes, in_negative: Boxes) -> None:
        self._as_shown = _MEMORY * self._as_shown + float((as_shown[:, 4] > _SURE_SCORE).sum())
        self._in_negative = _MEMORY * self._in_negative + float((in_negative[:, 4] > _SURE_SCORE).sum())

    @property
    def looks_inverted(self) -> bool:
        return _outweighs(self._in_negative, self._as_shown)


def _outweighs(people: float, others: float) -> bool:
    return people > max(_MIN_PEOPLE, _MIN_RATIO * others)

"""Keeps the targets: matches each look's boxes to them, and moves them on."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from warmspot.geo import corrections, fusion
from warmspot.geo.budget import Budget
from warmspot.geo.fusion import Estimates
from warmspot.search.look import Look, Placed
from warmspot.search.matching import match_in_picture, match_on_ground
from warmspot.search.picture_track import PictureTrack, as_complex, fastest_held_m_s
from warmspot.search.places import Places
from warmspot.search.recall import Recall
from warmspot.search.target import Position, Target, positions, walking_velocity
from warmspot.search.twins import Twin, find_twins, find_walker, merged_position

_WALKING_CHANCE = 0.2
_STILL_WALKING_CHANCE = 0.4  # lower than to be called a walker, so that the label does not flicker
_PLAIN_VIEW = 0.45  # of the picture, each way from its centre
_WALKER_KEPT_S = 300.0
_MOST_REACH_M = 200.0


class _Forecast(NamedTuple):
    targets: list[Target]
    estimates: Estimates


class Tracker:
    def __init__(self, recall: Recall) -> None:
        self._recall = recall
        self._places = Places()
        self._walkers: dict[Target, None] = {}
        self._serials = itertools.count()
        self.open: dict[Target, None] = {}  # seen in the last few seconds
        self.newest_s = -math.inf  # when a box last matched no target

    def see(self, look: Look) -> list[Target]:
        """The target of each box."""
        seen = []
        if len(look.scores):
            forecast = self._forecast(look, look.placed.budget) if look.placed and look.found.any() else None
            matched = self._match(look, forecast)
            seen = [matched.get(box) or self._begin(look, box) for box in range(len(look.scores))]
            if look.placed:
                self._place(seen, look, look.placed, forecast)
            self._count_hits(seen, look)
        if look.placed:
            self._count_misses(set(seen), look, look.placed)
        return seen

    def new_target(self, time_s: float, utc_s: float, picture: PictureTrack) -> Target:
        serial = next(self._serials)
        return Target(serial, {serial}, time_s, time_s, utc_s, utc_s, picture)

    def move(self, target: Target, position: Position) -> None:
        if target.position and target.position.velocity_m_s is not None and position.velocity_m_s is None:
            position.velocity_m_s = walking_velocity(position.estimate, _STILL_WALKING_CHANCE)
        target.position, target.no_position_cause = position, None
        self._places.put(target, position.place)
        if position.may_be_walking:
            self._walkers[target] = None
        else:
            self._walkers.pop(target, None)

    def drop(self, target: Target) -> None:
        self._places.remove(target)
        self._walkers.pop(target, None)
        self.open.pop(target, None)

    def twins(self) -> dict[Target, Twin]:
        """For each open target, the earlier one that it seems to be."""
        known = [target.position for target in self.open if target.position]
        if not known:
            return {}
        reach_m = min(2.5 * max(position.radius_m for position in known) + 20, _MOST_REACH_M)
        nearby = self._places.near([position.place for position in known], reach_m)
        twins = find_twins(list(self.open), nearby)
        now_s = max(position.time_s for position in known)
        self._walkers = {walker: None for walker in self._walkers if now_s - walker.last_s < _WALKER_KEPT_S}
        free = [walker for walker in self._walkers if walker not in self.open]
        for target in self.open:
            if free and target not in twins and (walker := find_walker(target, free)):
                twins[target] = Twin(walker, sure=False)
                free.remove(walker)
        return twins

    def merge(self, new: Target, twin: Twin) -> tuple[Target, Target]:
        """The one that the ground knows best goes on, as the open target. Returns it, and the other."""
        old = twin.target
        position = merged_position(new, twin)
        kept, gone = sorted((old, new), key=lambda one: (not one.verdict, not one.confirmed, not one.record))
        latest = max(new, old, key=lambda one: one.last_s)
        kept.picture, kept.last_s, kept.last_utc_s = latest.picture, latest.last_s, latest.last_utc_s
        kept.first_s, kept.first_utc_s = old.first_s, old.first_utc_s
        if gone.thumbnail and gone.best_score > kept.best_score:
            kept.thumbnail, kept.best_score = gone.thumbnail, gone.best_score
        kept.evidence.add(gone.evidence)
        kept.sightings += gone.sightings
        kept.serials |= gone.serials
        kept.beside |= gone.beside
        kept.convincing |= gone.convincing
        kept.confirmed |= gone.confirmed
        kept.peak_confidence = max(kept.peak_confidence, gone.peak_confidence)
        gone.merged_into = kept
        self.drop(gone)
        self.open[kept] = None
        if position:
            self.move(kept, position)
        return kept, gone

    def revise(self, change: Callable[[Estimates], Estimates], since_s: float) -> list[Target]:
        """Apply something newly learnt about the sensors to the targets that were seen since a time."""
        targets = [target for target in self._places.all() if target.last_s >= since_s]
        for target in targets:
            if old := target.position:
                self.move(target, *positions(change(old.estimate), old.time_s, [old.height_m]))
        return targets

    def _forecast(self, look: Look, budget: Budget) -> _Forecast | None:
        known = {target: target.position for target in self.open if target.position}
        if not known:
            return None
        gaps_s = np.array([look.time_s - position.time_s for position in known.values()])
        before = Estimates.join([position.estimate for position in known.values()])
        return _Forecast(list(known), fusion.predict(before, gaps_s, budget))

    def _match(self, look: Look, forecast: _Forecast | None) -> dict[int, Target]:
        matched = {}
        if forecast and look.placed:
            boxes = np.flatnonzero(look.found)
            pairs = match_on_ground(forecast.estimates, look.placed.fixes[boxes])
            matched = {int(boxes[box]): forecast.targets[row] for box, row in pairs.items()}
        taken = set(matched.values())
        left = [box for box in range(len(look.scores)) if box not in matched]
        return matched | match_in_picture([target for target in self.open if target not in taken], left, look)

    def _begin(self, look: Look, box: int) -> Target:
        self.newest_s = look.time_s
        flow_px_s = None if look.flow_px_s is None else complex(*look.flow_px_s)
        return self.new_target(look.time_s, look.utc_s, PictureTrack(complex(*look.pixels[box]), flow_px_s))

    def _place(self, seen: list[Target], look: Look, placed: Placed, forecast: _Forecast | None) -> None:
        found = np.flatnonzero(look.found).tolist()
        known = [box for box in found if seen[box].position]
        new = [box for box in found if not seen[box].position]
        parts = []
        if known and forecast:
            rows = {target: row for row, target in enumerate(forecast.targets)}
            before = forecast.estimates[[rows[seen[box]] for box in known]]
            parts.append(fusion.update(before, placed.fixes[np.array(known)], fusion.view_weight(look.gap_s)))
        if new:
            started = fusion.start(placed.fixes[np.array(new)], placed.budget, _WALKING_CHANCE)
            parts.append(corrections.inform(started, clue) if (clue := placed.clue()) else started)
        if parts:
            heights_m = placed.fixes.points[known + new, 2].tolist()
            moved = positions(Estimates.join(parts), look.time_s, heights_m)
            for box, position in zip(known + new, moved, strict=True):
                self.move(seen[box], position)

    def _count_hits(self, seen: list[Target], look: Look) -> None:
        slide_px_s, pixel_m = look.slide()
        aircraft_m_s = float(np.linalg.norm(look.placed.view.velocity)) if look.placed else 0.0
        held = fastest_held_m_s(look.pixels, look.picture_size, aircraft_m_s)
        columns = look.scores * look.size_fit(), as_complex(look.pixels), slide_px_s, pixel_m, held
        rows = zip(seen, *(column.tolist() for column in columns), strict=True)
        serials = {target.serial for target in seen}
        views, first_views = fusion.view_weight(look.gap_s), fusion.view_weight(look.picture_gap_s)
        for target, score, pixel, slide, metres, held_m_s in rows:
            if target in self.open:
                target.picture.follow(pixel, look.time_s - target.last_s, slide, metres, held_m_s)
            target.evidence.hit(views if target.sightings else first_views, score)
            target.sightings += 1
            target.last_s, target.last_utc_s = look.time_s, look.utc_s
            target.beside |= serials
            if target.position is None:
                target.no_position_cause = look.no_position_cause
            self.open[target] = None

    def _count_misses(self, seen: set[Target], look: Look, placed: Placed) -> None:
        missed = [(target, target.position) for target in self.open if target not in seen and target.position]
        if not missed:
            return
        points = np.array([(at.place.real, at.place.imag, at.height_m or 0.0) for _, at in missed])
        view = placed.view
        plain = (np.abs(view.pixels(points) / look.picture_size - 0.5) < _PLAIN_VIEW).all(axis=1)
        # A miss says less where the detector would seldom find a person anyway.
        telling = plain * self._recall.relative(view, np.linalg.norm(points - view.eye, axis=1))
        for (target, _), share in zip(missed, telling.tolist(), strict=True):
            target.evidence.miss(share * fusion.view_weight(look.gap_s))

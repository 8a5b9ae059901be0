"""What the daemon publishes. Each record is the whole state of its subject."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Origin = Literal["live", "replay", "simulated"]
Status = Literal["candidate", "confirmed", "merged"]
Verdict = Literal["confirmed", "rejected", "reached"]

TILE_CELLS = 16  # on each side of a tile of searched area


class Record(BaseModel):
    # Unknown fields pass, so that an older station can read a newer aircraft.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Survivor(Record):
    id: str = Field(pattern=r"^\d{1,10}-\d{1,5}$")
    revision: int = Field(ge=0)
    status: Status
    lat: float | None = Field(ge=-90, le=90)
    lon: float | None = Field(ge=-180, le=180)
    radius_m: float | None = Field(ge=0)
    confidence: float = Field(ge=0, le=1)
    sightings: int = Field(ge=0)
    first_seen: datetime
    last_seen: datetime
    aircraft: str
    origin: Origin
    verdict: Verdict | None = None
    merged_into: str | None = None
    msl_m: float | None = None
    heading_deg: float | None = None
    speed_m_s: float | None = None
    no_position_cause: str | None = None

    @property
    def flight(self) -> int:
        return int(self.id.partition("-")[0])

    @property
    def hit(self) -> int:
        return int(self.id.partition("-")[2])


class Detection(Record):
    """One frame's boxes: x0, y0, x1, y1 in the source's pixels, and the score."""

    source: str
    frame: int
    boxes: list[tuple[float, float, float, float, float]]
    # Live only: when the frame arrived, on the daemon's monotonic clock.
    arrival_s: float | None = None


class Aircraft(Record):
    """Where the aircraft is, and what its camera sees."""

    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=180)
    height_m: float
    yaw_deg: float
    takeoff: tuple[float, float] | None = None
    footprint: list[tuple[float, float]] = []  # lat, lon of each corner


Alarm = Literal[
    "no_video",
    "frozen_picture",
    "not_thermal",
    "no_pose",
    "detector_down",
    "looks_inverted",
    "zoom_mismatch",
    "too_high",
    "too_fast",
    "link_down",
    "unacknowledged",
    "disk_low",
    "disk_failed",
    "overheating",
]


class Health(Record):
    flight: int
    aircraft: str
    origin: Origin
    time: datetime
    searching: bool
    alarms: dict[Alarm, str] = {}  # with the cause and the cure in words
    backend: str
    frames_per_s: float
    frame_age_s: float | None = None
    pose_age_s: float | None = None
    temperature_c: float | None = None
    disk_free_mb: float | None = None
    unacknowledged: int = 0
    position: Aircraft | None = None


class Coverage(Record):
    """One square tile of searched area; a later revision of the tile replaces the earlier."""

    flight: int
    revision: int
    # The flight's local grid: east and north metres from this point, azimuthal equidistant on WGS 84.
    origin_lat: float
    origin_lon: float
    cell_m: float = Field(gt=0)
    tile_east: int
    tile_north: int
    # Cells row by row from the south-west corner: an upper bound, in per cent, on the chance
    # that an uncovered person there was found.
    percent: list[int] = Field(min_length=TILE_CELLS**2, max_length=TILE_CELLS**2)

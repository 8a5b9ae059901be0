"""What an operator may change about the search."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

_Latitude = Annotated[float, Field(ge=-90, le=90)]
_Longitude = Annotated[float, Field(ge=-180, le=180)]


class SearchSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    alert_confidence: float = Field(
        default=0.55,
        gt=0,
        lt=1,
        description="The confidence at which a candidate alerts. Lower finds more, and more falsely",
    )
    takeoff: tuple[_Latitude, _Longitude] | None = Field(
        default=None,
        description="The take-off point as [lat, lon]. It anchors the terrain model",
    )

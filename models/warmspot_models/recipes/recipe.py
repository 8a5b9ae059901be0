"""What a recipe file may say."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field, model_validator

from warmspot_models.metadata import Threshold
from warmspot_models.networks.registry import NetworkSpec
from warmspot_models.training.trainer import TrainSettings

Settings = TypeVar("Settings", bound=TrainSettings)
Ratio = Annotated[float, Field(gt=0, lt=1)]


class Named(BaseModel, frozen=True, extra="forbid"):
    name: str = Field(pattern=r"^\w[\w-]*$")
    # An earlier stage's name, "shipped", or a checkpoint file. By default, the stage before.
    start: str | None = None


class TrainStage(Named, TrainSettings, frozen=True):
    do: Literal["train"] = "train"
    network: NetworkSpec | None = None
    teacher: str | None = None
    with_held_out: bool = False  # once all is chosen, those flights can teach too

    @model_validator(mode="after")
    def _has_one_source_and_a_lesson(self) -> Self:
        if self.network and self.start:
            raise ValueError("give either `network`, for a new one, or `start`")
        if not self.labels and not self.teacher:
            raise ValueError("`labels = false` needs a `teacher`")
        return self


class PruneStage(Named, frozen=True):
    do: Literal["prune"] = "prune"
    method: Literal["gamma", "sensitivity"]
    # The target, as a share of the starting GFLOPs or as GFLOPs.
    keep: Ratio | None = None
    gflops: float | None = Field(default=None, gt=0)
    multiple: int = Field(default=8, ge=1)
    spare: list[str] = []  # layers whose names start so keep their width
    ratio: Ratio = 0.3  # gamma: the share of channels that one round may take
    layer_ratio: float = Field(default=0.5, gt=0, le=1)  # gamma: the same, of any one layer
    ratios: list[Ratio] = Field(default=[0.125, 0.25, 0.5, 0.75, 0.875], min_length=1)  # sensitivity
    crops: int = Field(default=256, ge=0, le=20_000)  # sensitivity: 0 takes every whole picture
    tune: TrainSettings | None = None  # after each round
    teacher: str | None = None

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        targets = (self.keep is not None) + (self.gflops is not None)
        if targets > 1 or (targets == 0 and self.method == "sensitivity"):
            raise ValueError("give one target: `keep` or `gflops`")
        if self.teacher and not self.tune:
            raise ValueError("a teacher needs steps of fine-tuning to teach in")
        if self.tune and not self.tune.labels and not self.teacher:
            raise ValueError("`labels = false` needs a `teacher`")
        return self


class ExportStage(Named, Threshold, frozen=True):
    do: Literal["export"] = "export"
    # The network whose finds set the threshold and the recall by size. By default, the exported one.
    measure: str | None = None


Stage = TrainStage | PruneStage | ExportStage


class Recipe(BaseModel, frozen=True, extra="forbid"):
    data: Path | None = None
    person: list[str] = []
    # Flights that move from training to validation.
    hold_out: list[str] = []
    # A table of people whom the labels miss (image, x0, y0, x1, y1): training does not punish finding them.
    unlabelled: Path | None = None
    # For all training in the recipe, unless a stage says otherwise.
    training: TrainSettings = TrainSettings()
    stage: list[Annotated[Stage, Field(discriminator="do")]] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _stages_say_what_they_do(cls, table: dict[str, Any]) -> dict[str, Any]:
        stages = table.get("stage", [])
        if not isinstance(stages, list):
            raise ValueError("write each stage under [[stage]], with two brackets")
        for number, stage in enumerate(stages, 1):
            if isinstance(stage, dict) and stage.get("do") not in ("train", "prune", "export"):
                raise ValueError(f'stage {number} needs do = "train", "prune" or "export"')
        return table

    @model_validator(mode="after")
    def _stages_connect(self) -> Self:
        names = [stage.name.casefold() for stage in self.stage]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two stages are called {twice[0]}: rename one")
        first = self.stage[0]
        if not first.start and not (isinstance(first, TrainStage) and first.network):
            raise ValueError("the first stage needs a `network` or a `start`")
        return self

    @model_validator(mode="after")
    def _figures_come_from_new_ground(self) -> Self:
        knowing: set[str | None] = set()  # the stages that have learnt from the held-out flights
        before = None
        for stage in self.stage:
            start = None if getattr(stage, "network", None) else stage.start or before
            if getattr(stage, "with_held_out", False) or {start, getattr(stage, "teacher", None)} & knowing:
                knowing.add(stage.name)
            if isinstance(stage, ExportStage) and (stage.measure or start) in knowing:
                raise ValueError(f"{stage.name} needs `measure`: a stage from before `with_held_out`")
            before = stage.name
        return self

    def with_defaults(self, settings: Settings) -> Settings:
        unset = self.training.model_fields_set - settings.model_fields_set
        return settings.model_copy(update={name: getattr(self.training, name) for name in unset})

"""The schema of vintagecheck.accepted.toml. It imports pydantic, so import it only to validate a file."""

from datetime import date
from typing import Annotated, Self

from pydantic import Field, model_validator

from vintagecheck.config.toml_model import TomlModel
from vintagecheck.model.finding import Severity

type RequiredText = Annotated[str, Field(min_length=1)]
type BinName = Annotated[str, Field(pattern=r"^(?:[-+#]-?\d+|0|null|any)$")]


class LevelSketch(TomlModel):
    level: str | None = None
    size: int
    shares: dict[BinName, float]
    has_sentinel: bool = False
    mean: float | None = None
    sd: float | None = None

    @model_validator(mode="after")
    def require_sd_with_mean(self) -> Self:
        if (self.mean is None) != (self.sd is None):
            raise ValueError("mean and sd must be given together. Remove the entry, and run accept again.")
        return self


class Sketch(TomlModel):
    """One of three kinds: of paired values, of a finding's rows, or of a wave's distribution."""

    sums: list[float] | None = None
    added: list[float] | None = None
    digest: str | None = None
    row_digests: list[str] | None = None
    levels: list[LevelSketch] | None = None

    @model_validator(mode="after")
    def require_one_kind(self) -> Self:
        if self.model_fields_set not in ({"sums", "added"}, {"digest"}, {"digest", "row_digests"}, {"levels"}):
            raise ValueError("the sketch is incomplete. Remove the entry, and run accept again.")
        return self


class AcceptedEntry(TomlModel):
    """The fields of `Acceptance`."""

    finding: str = ""
    reason: RequiredText
    on: date | None = None
    until: date | None = None
    command: str = "compare"
    name: str | None = None
    check: RequiredText
    severity: Severity = "error"
    variable: str | None = None
    level: str | None = None
    cause: str | None = None
    value: float | None = None
    factor: float | None = None
    count: int
    baseline: RequiredText
    marks: list[str] = Field(default_factory=list)
    sketch: Sketch | None = None


class AcceptedFile(TomlModel):
    accepted: list[AcceptedEntry] = Field(default_factory=list)

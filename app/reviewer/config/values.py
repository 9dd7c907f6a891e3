"""What a `.precedent.yml` may set. The JSON Schema for editors is generated from this."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from app.reviewer.findings import Severity
from memory_engine.code.globs import is_too_long

SETTINGS_FILE = ".precedent.yml"

Mode = Literal["comment", "shadow", "approve"]


class Values(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", title=SETTINGS_FILE)

    ignore: tuple[str, ...] = Field(default=(), description="Paths not to review, as in .gitignore")
    instructions: dict[str, str] = Field(
        default={}, description="Text for the model, by the pattern of the paths it applies to"
    )
    min_severity: Severity = Field(default="info", description="The least severity to report")
    max_comments: int = Field(default=5, ge=0, le=50, description="The most inline threads")
    drafts: bool = Field(default=False, description="Whether to review drafts")
    language: str = Field(default="", max_length=40, description="The language the model writes in")
    gate: Severity | None = Field(
        default=None,
        description="Posts a commit status that fails on such a finding or an unfinished review",
    )
    mode: Mode = Field(
        default="comment",
        description="shadow only records. approve holds each review until it is released",
    )
    quiet: bool = Field(
        default=False, description="Whether a review with nothing to say goes without a summary"
    )
    sweep: bool = Field(
        default=True, description="Whether the summary of a fix says where else it may apply"
    )

    @field_validator("ignore", mode="before", json_schema_input_type=str | list[str])
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("instructions", mode="before", json_schema_input_type=str | dict[str, str])
    @classmethod
    def _for_every_path(cls, value: Any) -> Any:
        return {"*": value} if isinstance(value, str) else value

    @field_validator("instructions")
    @classmethod
    def _few_enough_paths(cls, value: dict[str, str]) -> dict[str, str]:
        if is_too_long(tuple(value)):
            raise ValueError("its path patterns are too many or too long")
        return value

    @field_validator("min_severity", "mode", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    @field_validator(
        "gate", mode="before", json_schema_input_type=Literal[Severity, "off", False] | None
    )
    @classmethod
    def _any_case_or_off(cls, value: Any) -> Any:
        word = cls._any_case(value)
        return None if word is False or word == "off" else word


KEYS = tuple(Values.model_fields)

"""Settings, from the environment and an untracked `precedent.env`."""

import io
import json
import logging
import os
import re
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from dotenv import dotenv_values
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    SecretStr,
    ValidationError,
    field_validator,
)

from app.groups import Groups
from memory_engine import PrecedentError
from memory_engine.code.git import is_tracked
from memory_engine.code.text import decode, read_as

ENV_FILE = "precedent.env"
LEAST_JOB_SECONDS, MODEL_CALLS_PER_JOB = 1200, 10

Provider = Literal["none", "vertex", "gemini", "openai", "anthropic"]
Thinking = Literal["low", "medium", "high", "default"]


class Settings(BaseModel):
    """Each field is read from the variable named by its alias, and may be set by either name."""

    model_config = ConfigDict(
        frozen=True,
        validate_by_name=True,
        protected_namespaces=(),
        alias_generator=lambda name: f"PRECEDENT_{name.upper()}",
    )

    gitlab_url: str = Field(
        "https://gitlab.com", alias="GITLAB_URL", description="The instance; may have a sub-path"
    )
    gitlab_token: SecretStr | None = Field(
        None, alias="GITLAB_TOKEN", description="The bot's access token, with scope `api`"
    )
    gitlab_webhook_secret: SecretStr | None = Field(
        None,
        alias="GITLAB_WEBHOOK_SECRET",
        description="The hook's secret token, or its signing token (`whsec_…`)",
    )
    gitlab_ca_file: Path | None = Field(
        None, alias="GITLAB_CA_FILE", description="A private certificate authority, in PEM"
    )
    api_token: SecretStr | None = Field(None, description="The administrator's token")
    read_token: SecretStr | None = Field(None, description="A read-only token, for editors and CI")
    gitlab_sign_in: bool = Field(
        False, description="A person's own GitLab token also works, for their projects"
    )
    gitlab_client_id: str | None = Field(
        None, description="The id of a GitLab OAuth application, for signing in to the dashboard"
    )
    gitlab_client_secret: SecretStr | None = Field(
        None, description="That application's secret, if it is confidential"
    )
    membership_seconds: float = Field(
        120, ge=0, le=300, description="How long GitLab's word on a person's roles holds"
    )
    public_url: str | None = Field(
        None, description="The address at which GitLab reaches the service"
    )
    port: int = Field(8080, alias="PORT", ge=0, le=65535, description="Where `serve` listens")
    cloud_run_service: str | None = Field(None, alias="K_SERVICE", description="Set by Cloud Run")

    defaults: Path | None = Field(
        None, description="A file in the form of `.precedent.yml`, for every project of the service"
    )
    groups: Groups = Field(
        {},
        description="Options for groups, as JSON. "
        '`{"shop": {"settings": "shop/precedent"}}` names the settings project of a group, and '
        '`"share_fixes": true` lets its projects cite each other',
    )

    data_dir: Path = Field(Path("precedent-data"), description="The service's SQLite files")
    database_url: SecretStr | None = Field(None, description="PostgreSQL, instead of SQLite")
    backup_url: str | None = Field(None, description="A `gs://` or `s3://` place for snapshots")
    catch_up_seconds: float = Field(
        600, ge=0, description="How often to ask GitLab for missed events; 0 never does"
    )
    warm_start: int | None = Field(
        None,
        ge=0,
        description="Merged merge requests to learn from a newly seen project; 0 is off. "
        "Unset, it is 5,000, or fewer once many projects fill the store",
    )
    settle_seconds: float = Field(
        3, ge=0, description="How long a review of a push waits for a further push"
    )
    retry_seconds: float = Field(
        2, gt=0, description="The wait before a failed job's second attempt; later waits grow"
    )
    job_seconds: float | None = Field(
        None,
        gt=0,
        description="The limit on one attempt at a job. "
        "Unset, it is ten times the limit on a model call, and at least 1,200",
    )
    takeover_seconds: float = Field(
        20, gt=0, description="How long a worker may be silent before another takes its jobs"
    )
    retention_days: float = Field(30, gt=0, description="How long runs and finished jobs are kept")
    memory_budget_mb: int = Field(
        400, gt=0, description="RAM for loaded projects in each process; idle ones leave first"
    )

    provider: Provider = Field("none", description="Who runs the model; `none` is memory alone")
    model: str | None = Field(None, description="The model's id")
    model_base_url: str | None = Field(None, description="Another endpoint for the provider")
    model_api_key: SecretStr | None = Field(
        None, description="The key for `gemini`, `openai` or `anthropic`"
    )
    model_timeout_seconds: float = Field(120, gt=0, description="The limit on one model call")
    model_retry_seconds: float = Field(
        60, ge=0, le=3600, description="How long a call to a busy or failing model is tried again"
    )
    model_output_tokens: int = Field(
        16_384, ge=64, description="The most that one model call may write, thinking included"
    )
    model_thinking: Thinking = Field(
        "medium",
        description="How much the model thinks: `low`, `medium`, `high`, or its own `default`",
    )
    daily_tokens: int | None = Field(None, ge=0, description="A hard cap on model tokens a day")
    daily_dollars: float | None = Field(None, ge=0, description="A hard cap on model cost a day")
    embedding_model: str | None = Field(
        None, description="The provider's embedding model, as one more signal for recall"
    )
    google_cloud_project: str | None = Field(
        None, alias="GOOGLE_CLOUD_PROJECT", description="The project that pays for Vertex AI"
    )
    google_cloud_location: str = Field(
        "global", alias="GOOGLE_CLOUD_LOCATION", description="Vertex AI's location"
    )
    vertex_token: SecretStr | None = Field(
        None, description="An access token to use instead of Google's default credentials"
    )

    @field_validator("gitlab_url", "public_url", "model_base_url")
    @classmethod
    def _web_address(cls, value: str | None) -> str | None:
        return value and str(HttpUrl(value)).rstrip("/")

    @field_validator("groups", mode="before")
    @classmethod
    def _from_json(cls, value: object) -> object:
        try:
            return json.loads(value) if isinstance(value, str) else value
        except json.JSONDecodeError as error:
            example = '{"shop": {"settings": "shop/precedent"}}'
            raise ValueError(f"it must be JSON such as {example} ({error})") from None

    @property
    def job_limit_seconds(self) -> float:
        """Whoever allows a slow model more time must not have its reviews stopped for that."""
        usual = max(LEAST_JOB_SECONDS, MODEL_CALLS_PER_JOB * self.model_timeout_seconds)
        return self.job_seconds or usual

    def require(self, *fields: str) -> None:
        """Fail, naming the variables, unless these settings have values."""
        missing = [str(Settings.model_fields[f].alias) for f in fields if not getattr(self, f)]
        if missing:
            raise PrecedentError(f"Set {', '.join(missing)} in the environment or in {ENV_FILE}.")

    def secrets(self) -> list[str]:
        """The values that must never be logged, stored or posted."""
        values = [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]
        url = self.database_url.get_secret_value() if self.database_url else ""
        password = re.search(r"://[^:/@]*:(.+)@", url)
        # One that is also the user's or database's name, as `postgres` often is, is a plain word.
        if password and url.count(password[1]) == 1:
            values += [password[1], unquote(password[1])]
        return values


def load_settings(folder: Path = Path()) -> Settings:
    """The environment wins over the folder's `precedent.env`. An empty variable is unset."""
    given = {**_file_variables(folder / ENV_FILE), **os.environ}
    names = {str(field.alias) for field in Settings.model_fields.values()}
    values = {name: text for name in names if (text := (given.get(name) or "").strip())}
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        causes = (": ".join(map(str, [*each["loc"], each["msg"]])) for each in error.errors())
        raise PrecedentError("; ".join(causes)) from None


def _file_variables(file: Path) -> dict[str, str | None]:
    # A merge request could change a tracked file to send the tokens elsewhere.
    if not file.is_file() or is_tracked(file):
        return {}
    text, encoding = decode(file.read_bytes())
    if encoding:
        logging.getLogger(__name__).warning("%s", read_as(ENV_FILE, encoding))
    return dotenv_values(stream=io.StringIO(text), interpolate=False)

"""Logs as JSON lines on standard error, in the shape that Cloud Logging reads, without secrets."""

import json
import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy.exc import DBAPIError

from app.settings import Settings
from memory_engine import PrecedentError
from memory_engine.code.secrets import redact

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


class JsonFormatter(logging.Formatter):
    """Fields given as `extra` become fields of the line."""

    def __init__(self, secrets: Sequence[str]) -> None:
        super().__init__()
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        line = {k: self._clean(value) for k, value in vars(record).items() if k not in _BUILT_IN}
        line |= {
            "severity": record.levelname,
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "logger": record.name,
            # With any traceback, which is where Error Reporting looks for it.
            "message": self._clean(super().format(record)),
        }
        return json.dumps(line)

    def _clean(self, value: object) -> object:
        if isinstance(value, dict):
            return {name: self._clean(part) for name, part in value.items()}
        if isinstance(value, int | float | None):
            return value
        return redact(str(value), self._secrets)


def configure_logs(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(settings.secrets()))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("app").setLevel(logging.INFO)
    for name in ("uvicorn", "dbos"):
        # DBOS adds a handler of its own to a logger that has none.
        logging.getLogger(name).handlers = [handler]
        logging.getLogger(name).propagate = False
    logging.getLogger("dbos").setLevel(logging.WARNING)
    logging.getLogger("uvicorn.access").disabled = True


def describe(error: BaseException) -> str:
    """The cause in a line. A database error's own text would include the values being written."""
    if isinstance(error, PrecedentError):
        return str(error)
    if isinstance(error, DBAPIError):
        return f"The database failed: {error.orig}"
    return f"{type(error).__name__}: {error}"

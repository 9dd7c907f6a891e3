import json
import logging
import sys

from app.logs import JsonFormatter
from app.settings import Settings

SETTINGS = Settings(
    gitlab_token='plain "quoted" words', database_url="postgresql://bot:open%20sesame@db/precedent"
)


def test_secrets_are_taken_from_message_fields_and_traceback():
    try:
        raise ValueError("no entry for " + " ".join(["open", "sesame"]))
    except ValueError:
        record = logging.makeLogRecord({"exc_info": sys.exc_info(), "levelname": "ERROR"})
    record.msg, record.args = "Sent %s", ('plain "quoted" words',)
    record.reply = {"status": 401, "text": "bad token glpat-" + "aB3dE6gH9jK2mN5pQ8sT"}
    text = JsonFormatter(SETTINGS.secrets()).format(record)
    line = json.loads(text)
    assert not any(secret in text for secret in ("quoted", "open sesame", "aB3dE6"))
    assert (line["severity"], line["reply"]["status"]) == ("ERROR", 401)
    assert line["message"].startswith("Sent [redacted]\nTraceback")

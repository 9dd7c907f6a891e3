import pytest

from app.models import ModelError, Question
from app.reviewer.questions import Remarks

REMARK = (
    '{"path": "a.py", "line": "3", "quote": "x", "message": "Use ```[]```.", "severity": "High"}'
)
WHOLE = f'{{"findings": [{REMARK}]}}'

read = Question("judge", "", "", Remarks).read


@pytest.mark.parametrize(
    "text",
    [
        WHOLE,
        f"```json\n{WHOLE}\n```",
        f"Here is my review [of a.py]:\n```\n{WHOLE}\n```\nThank you.",
        f"<think>Is {{x}} safe?</think>{WHOLE}",
        f"[{REMARK}]",
        f"[{WHOLE}]",
    ],
)
def test_a_sloppy_reply_is_repaired(text):
    (remark,) = read(text).findings
    assert (remark.line, remark.severity) == (3, "major")


@pytest.mark.parametrize(
    "text",
    [
        "Looks good to me!",
        "{}",
        "[]",
        "null",
        '{"findings": null}',
        '{"issues": []}',
        '{"findings": ["a.py has a bug"]}',
        WHOLE[:-2],
        f'{{"findings": []}} or rather {WHOLE}',
        "[" * 100_000 + "]",
    ],
    ids=lambda text: text[:20],
)
def test_anything_else_is_never_read_as_no_findings(text):
    with pytest.raises(ModelError):
        read(text)

import base64

import pytest

from app.gitlab.signature import claims_authenticity, is_authentic
from app.sandbox import Event

SIGNING = "whsec_" + base64.b64encode(b"k" * 32).decode()
EVENT = Event({"object_kind": "push"})


def sent(secret, **changes):
    headers = {name.lower(): value for name, value in EVENT.headers(secret).items()}
    return headers | {name.replace("_", "-"): value for name, value in changes.items()}


def accepted(headers, secret, body=EVENT.body, delay=0):
    return is_authentic(headers, body, secret, int(sent("")["webhook-timestamp"]) + delay)


def test_a_secret_token_must_match():
    assert accepted(sent("right"), "right")
    assert accepted({"x-gitlab-token": "pässword".encode().decode("latin-1")}, "pässword")
    assert not accepted(sent("wrong"), "right")
    assert not accepted({}, "")
    assert not claims_authenticity(sent("wrong"), "right")


def test_a_signature_covers_the_body_the_id_and_the_time():
    assert claims_authenticity(sent(SIGNING), SIGNING)
    assert accepted(sent(SIGNING), SIGNING)
    assert not accepted(sent(SIGNING), SIGNING, body=b"{}")
    assert not accepted(sent(SIGNING, webhook_id="another"), SIGNING)
    assert not accepted(sent(SIGNING), SIGNING, delay=3600)


def test_one_of_several_signatures_is_enough():
    headers = sent(SIGNING)
    headers["webhook-signature"] = "v1,AAAA " + headers["webhook-signature"]
    assert accepted(headers, SIGNING)


@pytest.mark.parametrize("junk", ["", "é", "9" * 400, "v1,"])
def test_junk_in_a_header_is_refused(junk):
    assert not accepted(sent(SIGNING, webhook_timestamp=junk), SIGNING)
    assert not accepted(sent(SIGNING, webhook_signature=junk), SIGNING)

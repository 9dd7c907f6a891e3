import pytest

from app.actions.sync import ATTEMPTS, Service
from memory_engine import PrecedentError
from tests.support.models import Failure, ModelServer


def test_a_busy_service_is_asked_again_a_few_times(space):
    waits = []
    with ModelServer() as server:
        server.always = Failure(503)
        with pytest.raises(PrecedentError, match="answered 503"):
            Service(server.url, "token", waits.append).push(space, "7")
    assert len(waits) == ATTEMPTS - 1

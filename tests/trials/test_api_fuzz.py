import subprocess
import sys

import pytest

from tests.support.long import LONG
from tests.support.service import API_TOKEN, WEBHOOK_SECRET
from tests.trials.story import teach

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)


@pytest.mark.timeout(900)
def test_no_generated_request_gets_a_500_or_an_undocumented_reply(start, tmp_path):
    service = start()
    teach(service)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
    command += [
        "-H",
        f"Authorization: Bearer {API_TOKEN}",
        "-H",
        f"X-Gitlab-Token: {WEBHOOK_SECRET}",
    ]
    command += ["--checks", CHECKS, "--seed", "6", "--request-timeout", "30"]
    command += ["--phases", "coverage,fuzzing" if LONG else "fuzzing"]
    command += ["--max-examples", "200" if LONG else "10", "--generation-database", "none"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(done.stdout[-600:])
    assert done.returncode == 0, done.stdout + done.stderr

import pytest

from app.durability.bucket import Bucket
from app.settings import Settings


@pytest.fixture
def bucket(bucket_variables, monkeypatch):
    for name, value in bucket_variables.items():
        monkeypatch.setenv(name, value)
    return Bucket(Settings(backup_url=bucket_variables["PRECEDENT_BACKUP_URL"]))

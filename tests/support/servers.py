"""Real PostgreSQL and S3 (SeaweedFS) servers on loopback, started by the tests that need them."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psycopg
import pytest


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for listener in sockets:
            listener.bind(("127.0.0.1", 0))
        return [listener.getsockname()[1] for listener in sockets]


def wait_for(condition, what, seconds=90):
    """The first true value of `condition()`."""
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, f"Waited {seconds} s for {what}"
        # Ever less often, so that asking does not slow what is being waited for.
        time.sleep(min(0.05 + waited / 20, 1))
    return value


def program(name, pattern, advice):
    found = shutil.which(name) or max(Path("/").glob(pattern), default=None)
    if not found:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{name} is not installed: {advice}")
    return Path(found).resolve()


@contextmanager
def running(command, folder, is_ready, stop_signal, **options):
    log = folder / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, **options)
    try:
        wait_for(lambda: process.poll() is not None or is_ready(), command[0])
        assert process.poll() is None, log.read_text()
        yield
    finally:
        process.send_signal(stop_signal)
        process.wait()


class Postgres:
    def __init__(self, port):
        self.address = f"postgresql://postgres@127.0.0.1:{port}"

    def is_ready(self):
        try:
            psycopg.connect(f"{self.address}/postgres").close()
        except psycopg.OperationalError:
            return False
        return True

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"{self.address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.address}/{name}"


@contextmanager
def run_postgres():
    initdb = program("initdb", "usr/lib/postgresql/*/bin/initdb", "apt-get install postgresql")
    # PostgreSQL refuses to run as root, and another user cannot enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="precedent-postgres-") as name:
        folder, (port,) = Path(name), free_ports(1)
        if user:
            shutil.chown(folder, user)
        create = [initdb, "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8"]
        create += ["--no-locale", "--no-sync"]
        subprocess.run(create, cwd=folder, user=user, check=True, capture_output=True)
        server = Postgres(port)
        command = [initdb.with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port)]
        command += ["-c", "unix_socket_directories=", "-c", "fsync=off"]
        with running(command, folder, server.is_ready, signal.SIGQUIT, user=user):
            yield server


class S3:
    def __init__(self, port):
        self.address = f"http://127.0.0.1:{port}"

    def is_ready(self):
        # A new server stalls the write after its first for about 15 s, so that is got over here.
        paths = ("/snapshots", "/snapshots/first", "/snapshots/second")
        try:
            with httpx.Client(base_url=self.address, timeout=60, trust_env=False) as client:
                return [client.put(path, content=path[11:]) for path in paths][-1].is_success
        except httpx.TransportError:
            return False

    def new_place(self):
        """The variables for an empty place. With keys given, obstore asks no metadata server."""
        return {
            "PRECEDENT_BACKUP_URL": f"s3://snapshots/{uuid.uuid4().hex}",
            "AWS_ENDPOINT_URL": self.address,
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "dummy-access-key",
            "AWS_SECRET_ACCESS_KEY": "dummy-secret-key",
        }


S3_IDENTITIES = """{"identities": [
  {"name": "anonymous", "actions": ["Admin", "Read", "Write", "List"]},
  {"name": "service", "actions": ["Admin", "Read", "Write", "List"],
   "credentials": [{"accessKey": "dummy-access-key", "secretKey": "dummy-secret-key"}]}
]}"""


@contextmanager
def run_s3():
    advice = "micromamba create -p /opt/seaweedfs -c conda-forge seaweedfs"
    weed = program("weed", "opt/seaweedfs/bin/weed", advice)
    parts = ("s3", "master", "volume", "filer")
    flags = [f"{part}.port{protocol}" for part in parts for protocol in ("", ".grpc")]
    ports = dict(zip(flags, free_ports(len(flags)), strict=True))
    with tempfile.TemporaryDirectory(prefix="precedent-s3-") as name:
        folder, server = Path(name), S3(ports["s3.port"])
        (folder / "s3.json").write_text(S3_IDENTITIES)
        command = [weed, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
        command += ["-s3.config=s3.json", "-s3.port.iceberg=0", "-master.telemetry=false"]
        command += ["-master.volumeSizeLimitMB=256", "-volume.max=32"]
        command += ["-master.peers=none"]  # Or it first waits for an election.
        command += ["-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
        command += [f"-{flag}={port}" for flag, port in ports.items()]
        with running(command, folder, server.is_ready, signal.SIGKILL):
            yield server


@pytest.fixture(scope="session")
def postgres_server():
    with run_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    """An empty database."""
    return postgres_server.new_database()


@pytest.fixture(scope="session")
def s3_server():
    with run_s3() as server:
        yield server


@pytest.fixture
def bucket_variables(s3_server):
    """The environment of a service with an empty place for snapshots."""
    return s3_server.new_place()

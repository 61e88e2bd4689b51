"""Servers on loopback for the slow tests. Each is stopped by the process group that it was started in."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests import engines
from tests.conftest import ROOT
from tests.corpora import topical_corpus, write_records

BIN = Path(sys.executable).parent
CHANGES = {"holdout__fraction": 0.15, "vectors__dimensions": 16, "tasks__split_bytes": 150_000, "tasks__words": 20_000}
SETTINGS = [part for name, value in CHANGES.items() for part in ("--set", f"{name.replace('__', '.')}={value}")]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(*command, **options):
    process = subprocess.Popen(list(map(str, command)), start_new_session=True, text=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def call(*command, fails=False, cwd=None, **environment):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, cwd=cwd, env=os.environ | environment, timeout=900
    )
    assert (done.returncode != 0) == fails, done.stdout[-3000:] + done.stderr[-3000:]
    return done


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return write_records(tmp_path_factory.mktemp("cluster") / "corpus.jsonl", topical_corpus(400))


@pytest.fixture(scope="session")
def expected(corpus):
    """The counted tables of a build in this process."""
    return engines.contents(engines.build(corpus, corpus.parent / "expected", **CHANGES))


@pytest.fixture
def cluster(tmp_path):
    """The master's address. The workers run in another folder than the driver."""
    options = {"stdout": subprocess.PIPE, "cwd": tmp_path, "env": os.environ | {"PYSPARK_PYTHON": sys.executable}}
    with running(ROOT / "deploy/local-cluster.sh", tmp_path / "cluster", free_port(), **options) as script:
        yield script.stdout.readline().strip()

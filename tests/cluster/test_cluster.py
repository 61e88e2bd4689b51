"""Both jobs on a standalone cluster, on Spark 3.5, through Spark Connect and on S3, and with processes killed."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest

from cohspark import Scorer, Statistics, read
from cohspark.errors import StatisticsError
from tests.cluster.conftest import BIN, SETTINGS, call, free_port, listening, running, wait_until
from tests.conftest import ROOT
from tests.engines import contents

pytestmark = pytest.mark.slow
COUNTS = ["--only", "pairs,trigrams,triggers", *SETTINGS]
LOOPBACK = ["--conf", "spark.driver.host=127.0.0.1", "--conf", "spark.ui.enabled=false"]


def submit(master, folder=BIN):
    sizes = ["--executor-cores", 1, "--executor-memory", "1g", "--driver-memory", "1g"]
    return [
        folder / "spark-submit",
        "--master",
        master,
        "--properties-file",
        ROOT / "conf/spark-cluster.conf",
        *sizes,
        *LOOPBACK,
    ]


def run_both_jobs(build, score, corpus, out, expected, **environment):
    call(*build, corpus, "--out", f"{out}/stats", *COUNTS, **environment)
    statistics = Statistics(f"{out}/stats")
    assert contents(statistics) == expected
    call(*score, corpus, "--stats", f"{out}/stats", "--out", f"{out}/scored", "--group-by", "id", **environment)
    files = statistics.version.location.parent.parent / "scored" / "scores"
    table = pq.read_table(files.path, filesystem=files.system)
    assert table["score"].to_pylist() == [each.score for each in Scorer(statistics).score(read(corpus))]
    assert set(table["rank"].to_pylist()) == {1}


def through_submit(command):
    return [*command, ROOT / "jobs/build_statistics.py"], [*command, ROOT / "jobs/score_archive.py"]


def test_a_packed_environment_on_a_standalone_cluster(cluster, corpus, expected, tmp_path):
    call(
        ROOT / "deploy/yarn/pack-environment.sh", tmp_path / "cohspark.tar.gz", PYTHON=os.path.realpath(sys.executable)
    )
    shipped = [
        "--archives",
        f"{tmp_path}/cohspark.tar.gz#environment",
        "--conf",
        "spark.pyspark.python=./environment/bin/python",
    ]
    driver = [
        "--conf",
        f"spark.pyspark.driver.python={sys.executable}",
        "--conf",
        f"spark.executorEnv.NUMBA_CACHE_DIR={tmp_path}/numba",
    ]
    run_both_jobs(
        *through_submit([*submit(cluster), *shipped, *driver]),
        corpus,
        tmp_path,
        expected,
        PATH=f"{BIN}:{os.environ['PATH']}",
    )
    assert all(list((tmp_path / f"cluster/worker-{n}").glob("app-*/*/environment/bin")) for n in (1, 2))


def test_a_killed_worker_changes_no_table(cluster, corpus, expected, tmp_path):
    environment = os.environ | {"PYSPARK_PYTHON": sys.executable, "PATH": f"{BIN}:{os.environ['PATH']}"}
    command = [*submit(cluster), ROOT / "jobs/build_statistics.py", corpus, "--out", tmp_path / "stats", *COUNTS]
    with running(*command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as driver:
        wait_until(lambda: list(tmp_path.glob("stats/*/_work/bigrams/*.parquet")) or driver.poll() is not None)
        worker = psutil.Process(int((tmp_path / "cluster/worker-1.pid").read_text()))
        for process in [worker, *worker.children(recursive=True)]:
            process.kill()
        assert driver.poll() is None and driver.wait(600) == 0
    assert contents(Statistics(tmp_path / "stats")) == expected


def test_a_killed_driver_leaves_the_earlier_version(corpus, expected, tmp_path):
    command = [BIN / "cohspark", "build", corpus, "--out", tmp_path, *COUNTS]
    call(*command, "--only", "vocabulary")
    earlier = Statistics(tmp_path).version.location
    with running(*command) as driver:
        wait_until(lambda: list(tmp_path.glob("*/_work/stages/pairs.json")))
        os.killpg(driver.pid, signal.SIGKILL)
    assert Statistics(tmp_path).version.location == earlier
    assert "pairs: taken over" in call(*command).stderr and contents(Statistics(tmp_path)) == expected


def test_a_path_that_only_the_driver_sees_is_refused(cluster, corpus, tmp_path):
    (tmp_path / "driver").mkdir()
    # This name means each process's own working folder, as a bare path means each machine's own disk.
    command = [BIN / "cohspark", "build", corpus, "--out", "/proc/self/cwd/stats", "--master", cluster]
    done = call(*command, fails=True, cwd=tmp_path / "driver", PYSPARK_PYTHON=sys.executable)
    assert "an executor cannot see" in done.stderr.splitlines()[-1] and not list(tmp_path.rglob("_tokens"))


def test_spark_3_5(corpus, expected, tmp_path):
    if not (older := os.environ.get("COHSPARK_SPARK_3_5")):
        pytest.skip("set COHSPARK_SPARK_3_5 to a virtual environment with cohspark[build] and pyspark 3.5")
    folder = Path(older).absolute() / "bin"
    commands = [folder / "cohspark", "build"], through_submit(submit("local[2]", folder))[1]
    run_both_jobs(
        *commands,
        corpus,
        tmp_path,
        expected,
        PYSPARK_PYTHON=str(folder / "python"),
        PATH=f"{folder}:{os.environ['PATH']}",
    )


def test_spark_connect(corpus, expected, tmp_path):
    pytest.importorskip("grpc_status")
    port = free_port()
    environment = os.environ | {"PYSPARK_PYTHON": sys.executable, "PATH": f"{BIN}:{os.environ['PATH']}"}
    binding = [
        "--conf",
        "spark.connect.grpc.binding.address=127.0.0.1",
        "--conf",
        f"spark.connect.grpc.binding.port={port}",
    ]
    server = [
        *submit("local[2]"),
        *binding,
        "--class",
        "org.apache.spark.sql.connect.service.SparkConnectServer",
        "spark-internal",
    ]
    with running(*server, cwd=tmp_path, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        wait_until(lambda: listening(port))
        commands = (
            [BIN / "cohspark", name, "--master", f"sc://127.0.0.1:{port}"] for name in ("build", "score-archive")
        )
        run_both_jobs(*commands, corpus, tmp_path, expected)


def test_corpus_and_statistics_on_s3(corpus, expected, tmp_path, monkeypatch):
    boto3 = pytest.importorskip("boto3")
    if not (moto := shutil.which("moto_server", path=BIN)):
        pytest.skip("moto's server is not installed")
    port = free_port()
    access = {
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    for name, value in (access | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}"}).items():
        monkeypatch.setenv(name, value)
    with running(moto, "-H", "127.0.0.1", "-p", port, stderr=subprocess.DEVNULL):
        wait_until(lambda: listening(port))
        client = boto3.client("s3")
        client.create_bucket(Bucket="texts")
        client.upload_file(str(corpus), "texts", "corpus/a b.jsonl")
        commands = ([BIN / "cohspark", name] for name in ("build", "score-archive"))
        run_both_jobs(*commands, "s3a://texts/corpus/*.jsonl", "s3://texts/out", expected)
        assert (
            "unchanged"
            in call(BIN / "cohspark", "build", "s3://texts/corpus", "--out", "s3a://texts/out/stats", *COUNTS).stderr
        )
        failed = call(BIN / "cohspark", "build", corpus, "--out", "s3://absent/stats", fails=True)
        assert "cannot write to s3://absent/stats" in failed.stderr
        with pytest.raises(StatisticsError):
            Statistics("s3://absent/stats")

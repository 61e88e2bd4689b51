"""The jobs on real local Spark give what the engine without it gives."""

import pyarrow.parquet as pq
import pytest

import cohspark
from cohspark.errors import BuildError, InputError, SettingsError
from cohspark.files import Location
from cohspark.spark import engine
from cohspark.spark.session import spark_session
from cohspark.spark.sharing import require_shared
from tests import engines
from tests.corpora import random_corpus, topical_document, write_corpus


@pytest.fixture(scope="module")
def spark():
    with spark_session() as session:
        yield session


@pytest.mark.parametrize("collide", [False, True])
def test_a_build_gives_the_same_tables(spark, tmp_path, monkeypatch, collide):
    if collide:
        monkeypatch.setattr(engine, "_routes", lambda buckets: engine.np.zeros(buckets, int))
    path = write_corpus(tmp_path / "a.jsonl", random_corpus(0, 60))
    changes = {"vocabulary__stop_words": 2, "holdout__fraction": 0.1}
    split = engines.settings(
        **changes, tasks__split_bytes=3000, tasks__words=300, tasks__pair_rows=400, triggers__sample_words=600
    )
    built = cohspark.Statistics(cohspark.build(path, tmp_path / "stats", settings=split, only=engines.COUNTS))
    assert engines.contents(built) == engines.contents(
        engines.build(path, tmp_path / "local", **changes, triggers__sample_words=600)
    )
    assert spark.read.parquet(f"{built.version.location}/trigrams").count() == built.version.rows("trigrams")


def test_a_user_s_session_is_never_replaced_or_stopped(spark):
    with pytest.raises(SettingsError, match="running already"), spark_session("local[1]"):
        pass
    with spark_session() as session:
        assert session is spark
    assert spark.range(3).count() == 3


def test_each_bucket_has_a_task_of_its_own(spark):
    from pyspark.sql import functions

    frame = spark.createDataFrame([(int(route),) for route in engine._routes(13)], "route int").repartition(13, "route")
    found = dict(frame.select("route", functions.spark_partition_id()).collect())
    assert [found[route] for route in engine._routes(13)] == list(range(13))


def test_both_jobs_take_a_dataframe(spark, tmp_path, stats, scorer):
    texts = [topical_document(seed)[0] for seed in range(5)]
    frame = spark.createDataFrame(
        [(number, text, number % 2) for number, text in enumerate(texts)], "id long, text string, shelf int"
    )
    built = cohspark.Statistics(cohspark.build(frame, tmp_path / "stats", only=["trigrams"]))
    assert built.version.manifest["records"] == 5
    for _ in range(2):
        cohspark.score_archive(frame, stats, tmp_path / "out", group_by="shelf")
    rows = pq.read_table(tmp_path / "out/scores").sort_by("id").to_pylist()
    assert [row["score"] for row in rows] == [each.score for each in scorer.score(texts)]
    assert sorted(row["rank"] for row in rows) == [1, 1, 2, 2, 3]
    assert spark.read.parquet(str(tmp_path / "out/scores")).where("score >= 0").count() == 5


def test_a_task_s_failure_reaches_the_user_as_one_sentence(spark, tmp_path):
    (tmp_path / "a.txt").write_bytes("café".encode("cp1252"))
    with pytest.raises(InputError, match=r"^\S+a\.txt is not utf-8 text.*utf-16$"):
        cohspark.build(tmp_path / "a.txt", tmp_path / "stats")
    with pytest.raises(BuildError, match=r"^an executor cannot see"):
        engine.SparkEngine(spark).run([Location.parse(tmp_path / "only-on-the-driver")], require_shared)

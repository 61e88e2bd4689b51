"""Rebuild the statistics each week, then score the archive with them. Set the three paths and the Spark connection."""

from datetime import UTC, datetime

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import DAG

HOME, ARCHIVE, OUT = "/opt/cohspark", "s3://my-bucket/corpus", "s3://my-bucket"
SPARK = {"conn_id": "spark_default", "properties_file": f"{HOME}/conf/spark-cluster.conf", "retries": 2}

with DAG("cohspark", schedule="@weekly", start_date=datetime(2027, 1, 1, tzinfo=UTC), catchup=False, max_active_runs=1):
    build = SparkSubmitOperator(
        task_id="build",
        application=f"{HOME}/jobs/build_statistics.py",
        application_args=[ARCHIVE, "--out", f"{OUT}/stats", "--config", f"{HOME}/conf/cluster.toml"],
        **SPARK,
    )
    score = SparkSubmitOperator(
        task_id="score",
        application=f"{HOME}/jobs/score_archive.py",
        application_args=[
            ARCHIVE,
            "--stats",
            f"{OUT}/stats",
            "--out",
            OUT + "/scores/{{ dag_run.run_after | ts_nodash }}",
        ],
        **SPARK,
    )
    build >> score

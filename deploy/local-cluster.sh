#!/usr/bin/env bash
# A standalone Spark master and two workers on loopback, from the pyspark package, until this script is stopped.
# Usage: deploy/local-cluster.sh FOLDER [PORT]
# FOLDER gets the logs and each daemon's process id. The master is spark://127.0.0.1:PORT, 7077 by default.
set -euo pipefail

folder=$1
port=${2:-7077}
export PYSPARK_PYTHON=${PYSPARK_PYTHON:-$(command -v python3)}
export SPARK_HOME=${SPARK_HOME:-$("$PYSPARK_PYTHON" -c 'import pyspark; print(pyspark.__path__[0])')}
export SPARK_LOCAL_IP=127.0.0.1 SPARK_DAEMON_MEMORY=512m SPARK_MASTER_OPTS=-Dspark.master.rest.enabled=false
mkdir -p "$folder"
trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
trap 'exit 0' INT TERM

daemon() {
  local name=$1 class=$2
  shift 2
  "$SPARK_HOME/bin/spark-class" "org.apache.spark.deploy.$class" --host 127.0.0.1 --webui-port 0 "$@" >"$folder/$name.log" 2>&1 &
  echo $! >"$folder/$name.pid"
}

wait_for() {
  for _ in $(seq 240); do
    grep -qs "$2" "$folder/$1.log" && return
    sleep 0.5
  done
  echo "The $1 did not start; see $folder/$1.log" >&2
  exit 1
}

daemon master master.Master --port "$port"
wait_for master ALIVE
for worker in worker-1 worker-2; do
  daemon $worker worker.Worker --cores 1 --memory 2g --work-dir "$folder/$worker" "spark://127.0.0.1:$port"
done
wait_for worker-1 'Successfully registered'
wait_for worker-2 'Successfully registered'
echo "spark://127.0.0.1:$port"
wait

# From the project's root: docker build -f deploy/Dockerfile -t cohspark .
# For Spark on Kubernetes, and for the commands: docker run cohspark cohspark --help
FROM python:3.12-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends openjdk-17-jre-headless procps tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 185 spark

COPY . /opt/cohspark
RUN pip install --no-cache-dir '/opt/cohspark[build,report]' pyspark==4.3.0 \
    && ln -s "$(python -c 'import pyspark; print(pyspark.__path__[0])')" /opt/spark \
    && python -m nltk.downloader -d /usr/local/share/nltk_data wordnet

# Numba's cache holds only for the processor that it was made for, so name one that every node has.
ENV SPARK_HOME=/opt/spark NUMBA_CACHE_DIR=/home/spark/numba NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES=""
USER 185
WORKDIR /home/spark
RUN python /opt/cohspark/examples/write_sample.py /tmp/sample.jsonl \
    && python /opt/cohspark/deploy/warm.py /tmp/sample.jsonl \
    && rm /tmp/sample.jsonl

ENTRYPOINT ["tini", "--", "/opt/cohspark/deploy/kubernetes/entrypoint.sh"]

# A weekly rebuild under the Kubeflow Spark operator. Set the image, the buckets and the service account.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: ScheduledSparkApplication
metadata:
  name: cohspark-rebuild
spec:
  schedule: "0 3 * * 0"
  concurrencyPolicy: Forbid
  successfulRunHistoryLimit: 2
  failedRunHistoryLimit: 3
  template:
    type: Python
    pythonVersion: "3"
    mode: cluster
    sparkVersion: "4.3.0"
    image: registry.example.com/cohspark:0.2.0
    mainApplicationFile: local:///opt/cohspark/jobs/build_statistics.py
    arguments: [s3://my-bucket/corpus, --out, s3://my-bucket/stats, --config, /opt/cohspark/conf/cluster.toml]
    restartPolicy:
      type: OnFailure
      onFailureRetries: 2
      onFailureRetryInterval: 60
      onSubmissionFailureRetries: 2
      onSubmissionFailureRetryInterval: 60
    sparkConf:
      spark.shuffle.compress: "false"
      spark.sql.execution.arrow.maxRecordsPerBatch: "8"
      spark.executorEnv.COHSPARK_CORES: "1"
    driver:
      cores: 4
      memory: 4g
      memoryOverhead: 10g
      serviceAccount: spark
      envFrom:
        - secretRef:
            name: cohspark-storage
    executor:
      instances: 8
      cores: 4
      memory: 4g
      memoryOverhead: 12g
      envFrom:
        - secretRef:
            name: cohspark-storage

"""Metrics, baselines and the experiments of the two source documents."""

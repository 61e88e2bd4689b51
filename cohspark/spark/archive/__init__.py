"""The job that segments, scores and ranks an archive."""

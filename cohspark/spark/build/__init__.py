"""The build job: one module for each stage, and `job` to put them in order."""

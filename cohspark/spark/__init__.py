"""The only package that imports pyspark. It plans tasks, shuffles blocks, and calls the kernels."""

"""Compile the kernels of both jobs into Numba's cache, by running them on a small corpus.

Usage: python deploy/warm.py CORPUS
"""

import os
import sys
import tempfile

import cohspark


def main(corpus: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["COHSPARK_CACHE"] = f"{folder}/cache"
        settings = cohspark.Settings().change({"holdout.fraction": 0.3, "vectors.dimensions": 16})
        stats = cohspark.build(corpus, f"{folder}/stats", settings=settings)
        print(cohspark.score_archive(corpus, stats, f"{folder}/scores")["records"], "records scored")


if __name__ == "__main__":
    main(sys.argv[1])

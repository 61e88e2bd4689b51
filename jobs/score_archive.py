"""For `spark-submit`: takes the arguments of `cohspark score-archive`, and uses the session that it was given."""

import sys

from cohspark.cli.main import main

if __name__ == "__main__":
    main(["score-archive", *sys.argv[1:]])

"""For `spark-submit`: takes the arguments of `cohspark build`, and uses the session that it was given."""

import sys

from cohspark.cli.main import main

if __name__ == "__main__":
    main(["build", *sys.argv[1:]])

"""The check that a task sees the same files as the driver. On a cluster, a bare path is each machine's own disk."""

from cohspark.errors import BuildError
from cohspark.files import Location


def require_shared(probe: Location) -> None:
    """Called in a task before any work, with a file that the driver has just written."""
    if not probe.exists():
        raise BuildError(
            f"an executor cannot see {probe}, which the driver wrote; give an --out on storage that all machines"
            " share, such as s3://, hdfs:// or a network mount"
        )

"""What this process may use of the machine."""

import os


def cores() -> int:
    """The processors that this process may run on, or COHSPARK_CORES."""
    chosen = os.environ.get("COHSPARK_CORES", "")
    if chosen.isdigit() and int(chosen):
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

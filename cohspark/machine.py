"""What this process may use of the machine."""

import os

KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": "1000000000",
    "MALLOC_TRIM_THRESHOLD_": "1000000000",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
"""A worker's environment in which glibc reuses large freed arrays, rather than have the kernel clear new pages."""


def cores() -> int:
    """The processors that this process may run on, or COHSPARK_CORES."""
    chosen = os.environ.get("COHSPARK_CORES", "")
    if chosen.isdigit() and int(chosen):
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

"""Timing a command as a whole process, and watching the private memory of the Python processes in its tree."""

import os
import subprocess
import sys
import tempfile
import threading
import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

COHSPARK = Path(sys.executable).with_name("cohspark")


@dataclass
class Run:
    seconds: float = 0
    cores: float = 0
    """Its processor time over its seconds."""
    driver_gb: float = 0
    worker_gb: float = 0
    """The most that any one of Spark's Python workers held."""


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest time of a call in this process, with the garbage collector on as users have it."""
    return min(timeit.repeat(work, "import gc; gc.enable()", number=1, repeat=repeats))


def _children_seconds() -> float:
    return os.times().children_user + os.times().children_system


def timed(*command: object, **options: Any) -> Run:
    run, done = Run(), threading.Event()

    def watch(root: psutil.Process) -> None:
        while not done.wait(0.25):
            with suppress(psutil.Error):
                for process in (root, *root.children(recursive=True)):
                    memory = process.memory_info()
                    private = (memory.rss - getattr(memory, "shared", 0)) / 1e9
                    if process is root:
                        run.driver_gb = max(run.driver_gb, private)
                    elif process.name().startswith("python"):
                        run.worker_gb = max(run.worker_gb, private)

    with tempfile.TemporaryFile() as errors:
        started, used = time.perf_counter(), _children_seconds()
        child = subprocess.Popen(list(map(str, command)), **{"stdout": subprocess.DEVNULL, "stderr": errors, **options})
        threading.Thread(target=watch, args=(psutil.Process(child.pid),), daemon=True).start()
        status, run.seconds = child.wait(), time.perf_counter() - started
        run.cores = (_children_seconds() - used) / run.seconds
        done.set()
        if status:
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read().decode()[-2000:]}")
    return run


def tokenized(corpus: Path, file: Path) -> Path:
    with file.open("wb") as stream:
        timed(COHSPARK, "tokenize", corpus, stdout=stream)
    return file


def kenlm_build(text: Path, scratch: Path) -> tuple[float, float]:
    """The seconds of `lmplz` and of `build_binary`, which leave `model.bin` in the scratch folder."""
    arpa = scratch / "model.arpa"
    first = timed("lmplz", "-o", 3, "-S", "40%", "-T", scratch, "--text", text, "--arpa", arpa)
    second = timed("build_binary", arpa, scratch / "model.bin")
    arpa.unlink()
    return first.seconds, second.seconds

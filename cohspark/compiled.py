"""The decorators that turn a function over arrays into a Numba kernel."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])
_KERNEL: dict[str, Any] = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
_INLINED: dict[str, Any] = {
    "error_model": "numpy",
    "forceinline": True,
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def kernel(function: F) -> F:
    """Compile on first call, keep the machine code on disk, and release the interpreter lock while it runs."""
    dispatcher = numba.njit(**_KERNEL)(function)
    # Numba has nowhere to cache code that was imported from an archive or has no writable folder.
    if not any(suffix in function.__code__.co_filename for suffix in (".zip/", ".whl/", ".egg/")):
        with suppress(RuntimeError):
            dispatcher.enable_caching()
    return cast(F, dispatcher)


def inlined(function: F) -> F:
    """A step that only kernels call, in their inner loops. It cannot allocate, so its arrays need no counting."""
    return cast(F, numba.njit(**_INLINED)(function))


def summing(function: F) -> F:
    """An inlined step whose floating-point sum may be reordered, so that it runs in vector instructions."""
    return cast(F, numba.njit(fastmath={"reassoc", "contract"}, **_INLINED)(function))


def on_first_compile(callback: Callable[[], object]) -> None:
    """Call back once, if this process ever has to compile a kernel rather than load it."""
    from numba.core import event

    class Listener(event.Listener):
        called = False

        def on_start(self, _: object) -> None:
            if not self.called:
                self.called = True
                callback()

        def on_end(self, _: object) -> None:
            """The start is enough."""

    event.register("numba:compile", Listener())

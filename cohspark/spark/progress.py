"""How a job tells its caller what it is doing. The library itself never prints."""

from contextlib import AbstractContextManager, nullcontext


class Progress:
    """Says nothing. The command line overrides both methods."""

    def stage(self, title: str) -> AbstractContextManager[object]:
        return nullcontext()

    def note(self, message: str) -> None:
        """Something that the user should know, such as a fallback that was taken."""

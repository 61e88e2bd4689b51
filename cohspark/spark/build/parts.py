"""The parts that a build can be limited to with `--only`."""

from collections.abc import Iterable

from cohspark.errors import SettingsError

NEEDS: dict[str, tuple[str, ...]] = {
    "vocabulary": (),
    "pairs": (),
    "trigrams": (),
    "triggers": (),
    "vectors": ("pairs",),
    "relations": (),
    "boundaries": ("vectors",),
    "sentences": ("trigrams", "vectors"),
    "order": ("vectors",),
}
"""Each part, after all that it needs. The vocabulary is always built."""


def resolve_parts(only: Iterable[str] | None) -> list[str]:
    """The named parts and those that they need, in building order."""
    names = NEEDS if only is None else only.split(",") if isinstance(only, str) else only
    wanted = {name.strip() for name in names}
    if unknown := sorted(wanted - set(NEEDS)):
        raise SettingsError(f"unknown part {unknown[0]!r} in --only; choose from {', '.join(NEEDS)}")
    for part in reversed(NEEDS):
        wanted |= set(NEEDS[part]) if part in wanted else set()
    return [part for part in NEEDS if part in wanted and part != "vocabulary"]

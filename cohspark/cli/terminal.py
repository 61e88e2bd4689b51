"""What goes to the terminal: results on standard output, and all else on standard error."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from cohspark.results import as_record, cell

if TYPE_CHECKING:
    from cohspark.text.documents import Document

_CONTROLS = dict.fromkeys([*range(32), *range(127, 160), 0x2028, 0x2029], " ")
_LINE_BREAKS = {0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"}
_ROWS_MEASURED = 200
_encoder = json.JSONEncoder(ensure_ascii=False, default=str)


def plain(value: object) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return str(value).translate(_CONTROLS)


def say(message: str) -> None:
    print(f"cohspark: {plain(message)}", file=sys.stderr, flush=True)


def show(line: str = "") -> None:
    sys.stdout.write(f"{line}\n")


def show_json(record: Mapping[str, Any]) -> None:
    line = _encoder.encode(record)
    show(line if line.isascii() or len(line.splitlines()) == 1 else line.translate(_LINE_BREAKS))


def show_table(records: Iterable[Mapping[str, Any]], columns: Sequence[str] | None = None) -> None:
    """Aligned by its first rows, so that it streams. Text is set left and numbers right."""
    records = iter(records)
    head = list(islice(records, _ROWS_MEASURED))
    if not head:
        return
    names = list(columns or head[0])
    widths = [max(len(name), *(len(cell(record.get(name))) for record in head)) for name in names]
    left = [name == "id" or any(isinstance(record.get(name), str) for record in head) for name in names]
    for record in chain([dict(zip(names, names, strict=True))], head, records):
        cells = [plain(record[name]) if name == "id" else plain(cell(record.get(name))) for name in names]
        line = "  ".join(
            text.ljust(width) if is_text else text.rjust(width)
            for text, width, is_text in zip(cells, widths, left, strict=True)
        )
        show(f"{line.rstrip()}  {plain(record.get('error') or '')}".rstrip())


def show_records(results: Iterable[Any], form: str) -> None:
    """Dataclasses, as JSON Lines or as a table."""
    if form == "jsonl":
        for result in results:
            show_json(as_record(result))
    else:
        show_table(map(as_record, results))


def excerpt(text: str, width: int = 100) -> str:
    words = plain(" ".join(text[: 4 * width].split()))
    return words if len(words) <= width and len(text) <= 4 * width else f"{words[: width - 1].rstrip()}…"


def counted(documents: Iterable["Document"]) -> Iterator["Document"]:
    """Pass the documents on, and say how many have been read when that takes a while."""
    live = sys.stderr.isatty() and not sys.stdout.isatty()
    started, size, shown = time.monotonic(), 0, False
    due = started + (1 if live else 15)
    for number, document in enumerate(documents, 1):
        size += len(document.text)
        if (now := time.monotonic()) > due:
            message = f"cohspark: {number:,} records"
            if size:
                message += f", {size / 1e6:,.0f} MB, {size / 1e6 / (now - started):.1f} MB/s"
            print(f"\r{message}" if live else message, end="" if live else "\n", file=sys.stderr, flush=True)
            due, shown = now + (0.5 if live else 15), live
        yield document
    if shown:
        print(file=sys.stderr)


@cache
def announce_compiling() -> None:
    from cohspark.compiled import on_first_compile

    on_first_compile(lambda: say("compiling for this machine; later runs start at once"))

"""CSV and TSV as spreadsheets save them: the header is the first row that names the text column."""

import csv
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from cohspark.errors import InputError
from cohspark.settings import InputSettings
from cohspark.text.documents import Fault
from cohspark.text.streams import checked_text

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
_HEADER_WITHIN = 30


def read_delimited(text: IO[str], name: str, kind: str, settings: InputSettings) -> Iterator[tuple[int, Any]]:
    """Each row's first line and its cells by column."""
    csv.field_size_limit(2**31 - 1)
    stream = map(checked_text, text)
    head = list(islice(stream, _HEADER_WITHIN))
    if not "".join(head).strip():
        return
    skipped, delimiter, columns = _find_header(head, name, settings)
    quoting = csv.QUOTE_NONE if kind == "tsv-unquoted" else csv.QUOTE_MINIMAL
    rows = csv.reader(chain(head[skipped:], stream), delimiter=delimiter, quoting=quoting, strict=True)  # type: ignore[arg-type]
    line = skipped + 1
    try:
        for cells in rows:
            if any(map(str.strip, cells)):
                yield line, _record(cells, columns, settings)
            line = skipped + rows.line_num + 1
    except csv.Error as error:
        remedy = "use --input-format tsv-unquoted if quotes are plain text" if delimiter == "\t" else "mend the row"
        raise InputError(f"{name}, line {line}, has a quotation mark out of place ({error}); {remedy}") from error


def _record(cells: list[str], columns: list[str], settings: InputSettings) -> dict[str, str | None] | Fault:
    if any(map(str.strip, cells[len(columns) :])) or len(cells) <= columns.index(settings.text_field):
        return Fault(f"the row has {len(cells)} cells and the header {len(columns)}; quote text that holds a delimiter")
    record: dict[str, str | None] = dict(zip(columns, cells, strict=False))
    if settings.id_field in record:
        record[settings.id_field] = cells[columns.index(settings.id_field)].strip() or None
    return record


def _cells(line: str, delimiter: str) -> list[str]:
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _find_header(head: list[str], name: str, settings: InputSettings) -> tuple[int, str, list[str]]:
    """The number of lines up to and with the header, the delimiter, and the columns' names."""
    wanted = {field.casefold(): field for field in (settings.id_field, settings.text_field)}
    for number, line in enumerate(head, 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            given = _cells(line, delimiter)
            columns = [
                cell if wanted.get(cell.casefold()) in given else wanted.get(cell.casefold(), cell) for cell in given
            ]
            if columns.count(settings.text_field) > 1:
                raise InputError(f"{name} has two columns {settings.text_field!r} ({', '.join(given)}); rename one")
            if settings.text_field in columns:
                return number, delimiter if delimiter in line else _NO_DELIMITER, columns
    rows = (_cells(line, delimiter) for line in head for delimiter in _DELIMITERS)
    likeliest = max(rows, key=lambda cells: sum(0 < len(cell) < 30 and " " not in cell for cell in cells))
    found = ", ".join(cell[:40] for cell in likeliest)
    raise InputError(
        f"{name} has no column {settings.text_field!r} (found: {found}); name the right one with --text-field"
    )

"""What a Python caller may pass as text: one string or record, or a batch of them in any usual container."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from cohspark.errors import InputError
from cohspark.settings import InputSettings
from cohspark.text.documents import Document

Text: TypeAlias = str | Mapping[str, Any] | Document
"""A string, or a record with `text` or `sentences` and perhaps an `id`."""
Texts: TypeAlias = Iterable[Text | None]
"""A list or other iterable, an Arrow array or table, or a pandas Series or DataFrame."""


def is_single(texts: object) -> bool:
    return isinstance(texts, str | Mapping | Document)


def as_documents(texts: Any, settings: InputSettings | None = None) -> Iterator[Document]:
    """The documents of one text or of a batch. One that has no id gets its position, from 0."""
    if isinstance(texts, bytes | os.PathLike) or not (
        is_single(texts) or hasattr(texts, "to_pylist") or isinstance(texts, Iterable)
    ):
        raise InputError(f"expected text, not {type(texts).__name__}; pass a string, a batch, or cohspark.read(path)")
    if is_single(texts):
        texts = [texts]
    elif hasattr(texts, "to_pylist"):
        texts = texts.to_pylist()
    elif hasattr(texts, "columns"):
        texts = texts.to_dict("records")
    settings = settings or _DEFAULTS
    for position, text in enumerate(texts):
        document = Document.from_record(text, settings)
        if document.id is None and not document.source and document is not text:
            document.id = position
        yield document


_DEFAULTS = InputSettings()

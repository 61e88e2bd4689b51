"""The trigram model in the ARPA text format, for KenLM, Kaldi and CTC decoders."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from cohspark.stats.ngrams.model import TABLES
from cohspark.stats.vocabulary import SYMBOLS
from cohspark.store.versions import Version
from cohspark.text.lexicon import Lexicon

_LOOKS_LIKE_A_SYMBOL = re.compile(r"\\*</?s>")
_ROWS_AT_ONCE = 1 << 18


def arpa_chunks(version: Version) -> Iterator[memoryview | bytes]:
    """The file's bytes. A pretokenized word that is spelt `<s>` or `</s>` gets a backslash before it."""
    sizes = "".join(f"ngram {order}={version.rows(table)}\n" for order, table in enumerate(TABLES, 1))
    words = version.table("vocabulary", ["word"])["word"].to_pylist()[: -len(SYMBOLS)]
    escaped = [f"\\{word}" if _LOOKS_LIKE_A_SYMBOL.fullmatch(word) else word for word in words]
    names = pa.array([*escaped, *SYMBOLS], pa.string())
    yield f"\\data\\\n{sizes}".encode()
    for order, table in enumerate(TABLES, 1):
        yield f"\n\\{order}-grams:\n".encode()
        keys = [f"w{position}" for position in range(1, order + 1)]
        for part in version.parts(table, [*keys, "log10_prob", *(["log10_backoff"] if order < 3 else [])]):
            for batch in part.to_batches(_ROWS_AT_ONCE):
                ngrams = pc.binary_join_element_wise(*(names.take(batch[key]) for key in keys), " ")
                numbers = [batch[name].cast(pa.string()) for name in batch.column_names[order:]]
                lines = pc.binary_join_element_wise(numbers[0], ngrams, *numbers[1:], "\t")
                yield Lexicon.from_arrow(pc.binary_join_element_wise(lines, "", "\n")).data.data
    yield b"\n\\end\\\n"

"""Train the built-in `lexical` boundary model, with no labels, and write it into the package.

Usage: python scripts/train_lexical.py CORPUS
"""

import json
import sys
from pathlib import Path

from cohspark.segment import boundary_model
from cohspark.segment.training import fit_unlabelled
from cohspark.text.documents import batched
from cohspark.text.reader import read
from cohspark.text.tokens import tokenize

ONE_DOCUMENT_IN = 16


def main(corpus: str) -> None:
    chosen = [
        document
        for batch in batched(read(corpus))
        for document, hashed in zip(batch, tokenize(batch).document_hashes, strict=True)
        if hashed % ONE_DOCUMENT_IN == 0
    ]
    (model,) = fit_unlabelled([tokenize(batch) for batch in batched(chosen)], None, ["lexical"])
    target = Path(boundary_model.__file__).with_name("lexical.json")
    target.write_text(json.dumps(model.to_json(), separators=(",", ":")))
    print(f"{len(chosen):,} documents; {target.stat().st_size:,} bytes in {target}")


if __name__ == "__main__":
    main(*sys.argv[1:])

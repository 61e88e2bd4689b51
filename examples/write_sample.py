"""Write a small corpus that needs no download: the language reference and the docstrings that come with Python.

Usage: python examples/write_sample.py OUT.jsonl
"""

import ast
import json
import re
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from pydoc_data.topics import topics

_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)


def prose(text: str) -> str:
    """The paragraphs that are sentences, not code or tables."""
    paragraphs = [" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text)]
    return "\n\n".join(
        each for each in paragraphs if each.endswith(".") and each[0].isupper() and not re.search(r"[=|>]|--", each)
    )


def texts() -> Iterator[tuple[str, str]]:
    yield from sorted(topics.items())
    library = Path(sysconfig.get_path("stdlib"))
    for file in sorted([*library.glob("*.py"), *library.glob("*/*.py")]):
        if file.parent.name not in ("test", "site-packages", "encodings", "pydoc_data"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, _DOCUMENTED):
                    yield f"{file.stem}.{getattr(node, 'name', '')}", ast.get_docstring(node) or ""


def main(out: str) -> None:
    documents = {prose(text): name for name, text in texts()}
    lines = [json.dumps({"id": name, "text": text}) for text, name in documents.items() if len(text) > 80]
    Path(out).parent.mkdir(parents=True, exist_ok=True)
    Path(out).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])

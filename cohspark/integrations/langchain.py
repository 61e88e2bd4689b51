"""Topic segments as a LangChain text splitter."""

from typing import Any

from langchain_text_splitters import TextSplitter

from cohspark.api import Scorer


class TopicSplitter(TextSplitter):
    """`options` are those of `Scorer.segment`, such as `max_words`. The chunks, joined, are the text."""

    def __init__(self, stats: str | None = None, *, add_start_index: bool = False, **options: Any) -> None:
        super().__init__(chunk_overlap=0, add_start_index=add_start_index)
        self._scorer, self._options = Scorer(stats), options

    def split_text(self, text: str) -> list[str]:
        return self._scorer.segment(text, **self._options).chunks

"""Other people's segmenters, called as their users would."""

from collections.abc import Callable, Sequence
from typing import Any

from cohspark.text.word_lists import function_words


def nltk_tiles(text: str) -> list[str]:
    from nltk.tokenize import TextTilingTokenizer

    return TextTilingTokenizer(stopwords=sorted(function_words())).tokenize(text)


def nltk_masses(sentences: Sequence[str]) -> list[int]:
    """With each sentence as a paragraph, since NLTK cuts only between paragraphs."""
    tiles = nltk_tiles("\n\n".join(" ".join(sentence.split()) or "." for sentence in sentences))
    return [len(tile.strip().split("\n\n")) for tile in tiles]


def semantic_chunker() -> Callable[[str], list[str]]:
    """LangChain's, on all-MiniLM-L6-v2 through ONNX Runtime."""
    import numpy as np
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from langchain_experimental.text_splitter import SemanticChunker
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json"))
    session = onnxruntime.InferenceSession(
        hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), providers=["CPUExecutionProvider"]
    )

    class MiniLM:
        def embed_documents(self, texts: list[str]) -> list[Any]:
            vectors = []
            for start in range(0, len(texts), 32):
                encoded = [tokenizer.encode(text) for text in texts[start : start + 32]]
                rows = [[token for token in each.ids if token][:256] for each in encoded]
                ids = np.array([row + [0] * (max(map(len, rows)) - len(row)) for row in rows])
                mask = (ids > 0).astype(np.int64)
                states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
                vectors += (states * mask[:, :, None]).sum(axis=1).tolist()
            return vectors

    embeddings: Any = MiniLM()
    return SemanticChunker(embeddings).split_text

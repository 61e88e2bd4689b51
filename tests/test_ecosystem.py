import pickle

import pandas as pd
import pyarrow as pa
import pytest

import cohspark
from cohspark.errors import InputError
from tests.corpora import topical_document

TEXTS = [topical_document(seed, 1)[0] for seed in range(6)]


def test_batches_come_in_any_usual_container(scorer):
    expected = scorer.score(TEXTS)
    for batch in (
        pa.array(TEXTS),
        pa.chunked_array([TEXTS]),
        pd.Series(TEXTS),
        pd.DataFrame({"text": TEXTS}),
        pa.table({"text": TEXTS}),
        iter(TEXTS),
    ):
        assert scorer.score(batch) == expected
    assert cohspark.to_table(expected).to_pandas()["score"].tolist() == [each.score for each in expected]
    assert cohspark.to_table(scorer.segment(TEXTS))["masses"].to_pylist() == [
        each.masses for each in scorer.segment(TEXTS)
    ]
    with pytest.raises(InputError, match="not bytes"):
        scorer.score(b"text")


def test_a_scikit_learn_pipeline(stats, statistics):
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from cohspark.integrations.sklearn import CoherenceFeatures

    texts = TEXTS + ["\n".join(statistics.sample(8, seed=seed)) for seed in range(6)]
    labels = [1] * 6 + [0] * 6
    pipeline = make_pipeline(CoherenceFeatures(stats), StandardScaler(), LogisticRegression())
    assert cross_val_score(pipeline, texts, labels, cv=2).mean() == 1
    restored = pickle.loads(pickle.dumps(pipeline.fit(texts, labels)))
    assert restored[0].transform(["", TEXTS[0]]).shape == (2, len(restored[0].get_feature_names_out()))


def test_a_langchain_splitter(article):
    pytest.importorskip("langchain_text_splitters")
    from cohspark.integrations.langchain import TopicSplitter

    chunks = TopicSplitter(add_start_index=True).create_documents([article], [{"source": "town"}])
    assert len(chunks) == 4 and all(
        article.startswith(chunk.page_content, chunk.metadata["start_index"]) for chunk in chunks
    )

from collections import Counter

from cohspark.text.documents import Document
from cohspark.text.sampling import sample_documents

DOCUMENTS = [Document("x" * 59, number) for number in range(100)]


def test_a_small_input_is_kept_whole():
    assert sample_documents(DOCUMENTS, 1000) == sample_documents(DOCUMENTS, 0) == (DOCUMENTS, 0)
    assert sample_documents(DOCUMENTS[:1], 1) == (DOCUMENTS[:1], 0)


def test_a_large_input_gives_an_even_sample_in_order():
    samples = [sample_documents(iter(DOCUMENTS), 200, seed) for seed in range(100)]
    chosen = [[document.id for document in sample.documents] for sample in samples]
    assert all(len(ids) == 20 and ids == sorted(ids) for ids in chosen) and samples[0].left_out == 80
    assert all(420 < count < 580 for count in Counter(number // 25 for ids in chosen for number in ids).values())

import math
import shutil
import subprocess
from collections import Counter
from itertools import islice

import numpy as np
import pytest

from cohspark import Scorer, read
from cohspark.stats.ngrams.arpa import arpa_chunks
from cohspark.stats.triggers.long_range import LongRangeModel
from cohspark.text.inputs import as_documents
from tests import oracles
from tests.corpora import random_corpus, topical_document, write_corpus
from tests.engines import build

UNSEEN = [*oracles.sentences_of(random_corpus(99, 6)), ["never", "w1", "seen", "before"]]


def built_from(tmp_path, corpus, name="stats", **changes):
    return build(write_corpus(tmp_path / f"{name}.jsonl", corpus), tmp_path / name, tasks__words=300, **changes)


def as_record(document):
    return {"sentences": [" ".join(sentence) for sentence in document]}


@pytest.mark.parametrize("min_counts", [(1, 1, 1), (1, 1, 2), (1, 2, 3)])
@pytest.mark.parametrize(
    "corpus",
    [random_corpus(0, 80, 150), random_corpus(1, 2)[:1], random_corpus(2, 5) * 10],
    ids=["usual", "tiny", "repeated"],
)
def test_probabilities_equal_the_definition(tmp_path, corpus, min_counts):
    built = built_from(tmp_path, corpus, trigrams__min_bigram_count=min_counts[1], trigrams__min_count=min_counts[2])
    oracle, sentences = oracles.KneserNey(corpus, min_counts), UNSEEN + corpus[0]
    assert built.sentence_log10(map(" ".join, sentences)) == pytest.approx(
        [oracle.log10(each) for each in sentences], abs=1e-4
    )
    assert any("fallback" in note for note in built.version.manifest["notes"]) == ((0.5, 1, 1.5) in oracle.discounts)


def test_a_fixed_vocabulary(tmp_path):
    corpus, listed = random_corpus(3), ["w0", "w1", "w5", "unused"]
    (tmp_path / "words.txt").write_text("\n".join([*listed, "<s>", "<unk>"]))
    built = built_from(tmp_path, corpus, vocabulary__file=str(tmp_path / "words.txt"))
    known = lambda sentence: [word if word in listed else "<unk>" for word in sentence]  # noqa: E731
    oracle = oracles.KneserNey([list(map(known, document)) for document in corpus], words=[*listed, "<unk>", "</s>"])
    sentences = [*UNSEEN, ["unused"]]
    assert built.sentence_log10(map(" ".join, sentences)) == pytest.approx(
        [oracle.log10(known(each)) for each in sentences], abs=1e-4
    )


def test_a_counted_document_is_scored_as_if_it_had_not_been(tmp_path):
    corpus = random_corpus(4, 200, 300)
    corpus[0].append(["mine", "alone", "w3", "mine"])
    built = built_from(tmp_path, [*corpus, corpus[0][::-1]], vocabulary__stop_words=0, pairs__min_word_count=3)
    without = built_from(tmp_path, corpus[1:], "without", vocabulary__stop_words=0, pairs__min_word_count=3)
    oracle = oracles.KneserNey(
        corpus[1:], discounts=[order["discounts"] for order in built.version.manifest["trigrams"]["orders"]]
    )
    events = sum(len(sentence) + 1 for sentence in corpus[0])
    expected = 10 ** (-sum(map(oracle.log10, corpus[0])) / events)
    ours, theirs = (Scorer(each).score([as_record(corpus[5]), as_record(corpus[0])])[1] for each in (built, without))
    assert ours.perplexity == pytest.approx(expected, rel=2e-3)
    assert built.perplexity(as_record(corpus[0]), leave_out=False) < expected / 2
    assert (ours.mean_q, ours.unknown_share) == (pytest.approx(theirs.mean_q), theirs.unknown_share)


@pytest.mark.parametrize("min_count", [1, 2])
def test_samples_follow_the_model(tmp_path, min_count):
    corpus = [[sentence[:3] for sentence in document] for document in random_corpus(6, 12, 4)]
    built = built_from(tmp_path, corpus, trigrams__min_count=min_count)
    oracle = oracles.KneserNey(corpus, (1, 1, min_count))
    drawn = Counter(tuple(words) for batch in islice(built.sampler.draws(0), 25) for words in built.spell(batch))
    expected = {words: drawn.total() * 10 ** oracle.log10(words) for words, _ in drawn.most_common(60)}
    assert () in expected
    assert max(abs(drawn[words] - mean) / math.sqrt(mean) for words, mean in expected.items()) < 4
    assert list(built.sample(5, seed=1)) == list(built.sample(9, seed=1))[:5] != list(built.sample(5, seed=2))


def test_the_long_range_model_is_exactly_normalised(tmp_path):
    corpus = random_corpus(8, 60, 50)
    built = built_from(tmp_path, corpus, vocabulary__stop_words=1, triggers__window=7, triggers__min_documents=1)
    table, name, oracle = built.trigger_table, built.vocabulary.word, oracles.KneserNey(corpus)
    weights = np.random.default_rng(0).normal(0.3, 0.5, len(table.weight))
    pairs = list(zip(map(name, table.trigger), map(name, table.target), weights, strict=True))
    ratios, expected, documents = [], np.zeros((len(pairs), 2)), random_corpus(9, 2, 60)
    for document in documents:
        history = []
        for sentence in document:
            for at, word in enumerate([*sentence, "</s>"]):
                context, active = tuple(["<s>", *sentence[:at]][-2:]), set(history[-7:])
                boosts = Counter()
                for trigger, target, weight in pairs:
                    boosts[target] += weight * (trigger in active)
                mass = {each: oracle.probability(context, each) * math.exp(boosts[each]) for each in oracle.words}
                ratios.append(boosts[word] - math.log(sum(mass.values())))
                expected += [
                    [s in active and t == word, (s in active) * mass[t] / sum(mass.values())] for s, t, _ in pairs
                ]
                history += [word] * (word != "</s>")
    model = LongRangeModel.load(built.version, built.trigrams, table.trigger, table.target)
    reading = built.read(built.tokenize(list(as_documents(map(as_record, documents)))))
    assert model.log_ratios(reading.corpus, reading.path, weights) == pytest.approx(ratios, abs=1e-4)
    assert model.expectations(reading.corpus, reading.path, weights)[:, :2] == pytest.approx(expected, abs=1e-4)


def test_fitted_triggers_lower_perplexity_on_unseen_text(scorer):
    scores = scorer.score([topical_document(seed, 1)[0] for seed in range(20)], scores=["perplexity", "triggers"])
    assert np.mean([score.trigger_perplexity / score.perplexity for score in scores]) < 0.9


def test_kenlm_loads_our_file_and_agrees(tmp_path):
    kenlm = pytest.importorskip("kenlm")
    corpus = [*random_corpus(0, 80, 150), [["<s>", "DON'T", "<unk>", "</s>"]]]
    built = built_from(tmp_path, corpus, input__pretokenized=True, trigrams__min_count=2)
    (tmp_path / "a.arpa").write_bytes(b"".join(arpa_chunks(built.version)))
    model, sentences = kenlm.Model(str(tmp_path / "a.arpa")), [*map(" ".join, UNSEEN), "DON'T <unk>"]
    assert built.sentence_log10(sentences) == pytest.approx([model.score(each) for each in sentences], abs=1e-4)
    assert built.sentence_log10(["<s> w1"])[0] == pytest.approx(model.score("\\<s> w1"), abs=1e-4)


@pytest.mark.skipif(not shutil.which("lmplz"), reason="KenLM's programs are not on the PATH")
@pytest.mark.parametrize("prune", [0, 1])
def test_the_model_equals_lmplz(tmp_path, shared, prune):
    kenlm = pytest.importorskip("kenlm")
    lines = (
        Scorer()
        .batch(list(islice(read(shared / "corpus/wikipedia-0.parquet"), 1500)))
        .tokens.as_lines()
        .splitlines(True)
    )
    (tmp_path / "train.txt").write_bytes(b"".join(lines[:-500]))
    command = [
        "lmplz",
        "-o",
        "3",
        "-S",
        "200M",
        "--prune",
        "0",
        "0",
        str(prune),
        "--text",
        "train.txt",
        "--arpa",
        "k.arpa",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    built = build(
        tmp_path / "train.txt",
        tmp_path / "stats",
        ["trigrams"],
        input__pretokenized=True,
        trigrams__min_count=prune + 1,
    )
    model, test = kenlm.Model(str(tmp_path / "k.arpa")), [line.decode() for line in lines[-500:]]
    assert built.sentence_log10(test) == pytest.approx([model.score(line) for line in test], rel=1e-4)

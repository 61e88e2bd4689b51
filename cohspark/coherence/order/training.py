"""Fitting the default ranker: without labels on held-out passages, or on a user's documents or preferences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cohspark.arrays import Array, bounds_of, rolled
from cohspark.coherence.order.joins import Arranged, Table
from cohspark.coherence.order.profile import Profile
from cohspark.coherence.order.ranker import OrderModel, as_given, join_arrangements, shuffles, text_features
from cohspark.coherence.order.svm import fit_ranking
from cohspark.errors import InputError
from cohspark.models.linear import Occurrences, SparseLinear
from cohspark.models.trees import Trees
from cohspark.parallel import ordered_map
from cohspark.stats.batch import Batch
from cohspark.stats.rows import concatenate
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import Document, batched
from cohspark.text.tokens import Tokens

FEWEST_PASSAGES, FEWEST_OWN_TEXTS = 40, 10
_FOLDS = 3
_PAIRS_WANTED = 40_000


def passages(tokens: Tokens, random: np.random.Generator) -> Iterator[Document]:
    """Each document in runs of 4 to 24 sentences, which begin with a paragraph where one is near.

    The fields say of each sentence whether it opens or closes a paragraph, and how deep in its document it stands.
    """
    for index, document in enumerate(tokens.documents):
        sentences = [document.text[start:end] for start, end in tokens.sentence_spans(index)]
        opens = tokens.opens_paragraph[tokens.document_bounds[index] : tokens.document_bounds[index + 1]]
        start = 0
        depth = np.log1p(np.arange(len(opens))) / np.log1p(len(opens)) + np.arange(len(opens)) / max(1, len(opens))
        while start + 3 <= len(sentences):
            end = start + int(random.integers(4, 20))
            near = np.flatnonzero(opens[end : end + 6])
            end += int(near[0]) if len(near) and random.random() < 0.7 else 0
            around = {"opens": opens[start:end], "closes": rolled(opens, -1)[start:end], "depth": depth[start:end]}
            yield Document("\n".join(sentences[start:end]), units=sentences[start:end], fields=around)
            start = end


def _profiles(statistics: Statistics, documents: Sequence[Document], parser: str) -> list[Profile]:
    def prepared(batch: list[Document]) -> Profile:
        profile = Profile(Batch.of(batch, statistics), parser)
        _ = profile.wording
        return profile

    return list(ordered_map(prepared, batched(documents, 500_000)))


def _fit_cues(
    profiles: Sequence[Profile], prefix: str, teaching: Array, folds: Array
) -> tuple[dict[str, SparseLinear], list[Table]]:
    """Models of where a wording stands, and each profile's scores from models that did not see its documents."""
    offsets = bounds_of([len(profile.batch.lengths) for profile in profiles])
    found = Occurrences.join([profile.wording for profile in profiles], offsets)
    counts = np.concatenate([np.diff(profile.batch.tokens.document_bounds) for profile in profiles])
    sizes = np.repeat(counts, counts)
    places = np.arange(offsets[-1]) - np.repeat(bounds_of(counts)[:-1], counts)
    targets = {"opens": 1.0 * (places == 0), "closes": 1.0 * (places == sizes - 1), "position": (places + 0.5) / sizes}
    if not prefix:
        around = [document.fields or {} for profile in profiles for document in profile.batch.tokens.documents]
        known = {name: np.concatenate([fields[name] for fields in around]) for name in around[0]}
        targets |= {name: targets.get(name, 0) + 1.0 * values for name, values in known.items()}
    used, fold_of = np.repeat(teaching, counts), np.repeat(folds, counts)
    options = {"min_count": 2, "penalty": 10} if prefix else {"min_count": 8, "penalty": 120}

    def fit(name: str) -> tuple[SparseLinear, Array]:
        scores = np.zeros(offsets[-1])
        for fold in np.unique(folds):
            model = SparseLinear.fit(found, targets[name], used & (fold_of != fold), **options)
            scores[fold_of == fold] = model.predict(found, len(scores))[fold_of == fold]
        return SparseLinear.fit(found, targets[name], used, **options), scores

    fitted = {prefix + name: result for name, result in zip(targets, ordered_map(fit, targets), strict=True)}
    tables = [
        {name: scores[offsets[n] : offsets[n + 1]] for name, (_, scores) in fitted.items()}
        for n in range(len(profiles))
    ]
    return {name: model for name, (model, _) in fitted.items()}, tables


def _with_shuffles(profile: Profile, count: int, salt: int) -> tuple[Arranged, Array]:
    """The documents and then their shuffles, and each shuffle's document."""
    given = as_given(profile)
    shuffled, documents = shuffles(profile, count * (np.diff(given.bounds) > 1), salt)
    return Arranged(profile, join_arrangements(given, shuffled)), documents


def _fit_joins(profiles: Sequence[Profile], cues: Sequence[Table]) -> Trees:
    def examples(item: tuple[Profile, Table]) -> tuple[Table, Array]:
        arranged, _ = _with_shuffles(item[0], 1, 100)
        table = arranged.join_features(item[1])
        is_given = arranged.texts < len(item[0].batch.tokens.documents)
        kept = (arranged.places > 0) & (is_given | (arranged.arrangement.sentences != arranged.earlier(1) + 1))
        # What stood further back is left to the ranking function, so that a join is judged by its own sentences.
        return {
            name: column[kept].astype(np.float32) for name, column in table.items() if not name.endswith(("_2", "_3"))
        }, is_given[kept]

    tables, labels = zip(*ordered_map(examples, list(zip(profiles, cues, strict=True))), strict=True)
    joined = np.concatenate(labels)
    return Trees.boosted(concatenate(tables), joined, rounds=int(np.clip(len(joined) / 500, 30, 120)), depth=5)


def _fit_ranking(
    model: OrderModel, profiles: Sequence[Profile], cues: Sequence[Table], preferences: bool
) -> OrderModel:
    """With `preferences`, the documents alternate: better, worse. Otherwise each is better than its shuffles."""
    texts = sum(len(profile.batch.tokens.documents) for profile in profiles)
    count = 4 if preferences else int(np.clip(_PAIRS_WANTED // texts, 4, 40))

    def rows(item: tuple[Profile, Table]) -> tuple[Table, Array, Array]:
        arranged, documents = _with_shuffles(item[0], count, 200)
        table = text_features(arranged, item[1], model.join_log_odds(arranged, item[1]))
        return table, documents, np.diff(arranged.arrangement.bounds)

    tables, sources, sizes = zip(*ordered_map(rows, list(zip(profiles, cues, strict=True))), strict=True)
    offsets = bounds_of([len(part) for part in sizes])
    table = concatenate(tables)
    lengths = np.concatenate(sizes)
    source = np.concatenate(
        [
            offset + np.append(np.arange(len(size) - len(of)), of)
            for offset, size, of in zip(offsets, sizes, sources, strict=False)
        ]
    )
    is_given = source == np.arange(len(source))
    given, shuffled = np.flatnonzero(is_given), np.flatnonzero(~is_given)
    better, worse = (given[0::2], given[1::2]) if preferences else (source[shuffled], shuffled)
    if not len(better):
        raise InputError("no document has two sentences to reorder; give longer documents")
    # If close neighbours could count against a text, a model of short passages might prefer a long text's shuffles.
    signs = {name: 1 for name in table if name.startswith(("terms_", "vectors_", "centred_", "graph"))}
    signs["term_distance"] = -1
    leads = {name: column[better] - column[worse] for name, column in table.items()}
    model = replace(model, weights=fit_ranking(leads, cost=min(1.0, 30 / len(better)), signs=signs))
    values = model.values(table)
    chance = (np.bincount(source[shuffled], values[shuffled], len(source)) / count)[source]
    columns = model.evidence(table, chance, np.maximum(lengths, 2))
    summary = {
        "texts": texts,
        "pairs": len(better),
        "training_accuracy": round(float(np.mean(values[better] > values[worse])), 4),
    }
    return replace(model, calibration=_calibrate(columns[better], columns[worse], preferences), summary=summary)


def _calibrate(better: Array, worse: Array, preferences: bool) -> tuple[float, ...]:
    """Logistic regression with slopes that are not negative. Preferences may be between different texts, which only
    the whole value can order; otherwise the lead and the local part are used, as they do not depend on length."""
    from scipy.optimize import minimize

    signed = np.concatenate([better, -worse])

    def loss(weights: Array) -> float:
        return float(np.mean(np.logaddexp(0, -signed @ weights)) + 0.002 * weights[:3] @ weights[:3])

    slopes = [(0, 0), (0.01, None), (0, 0)] if preferences else [(0.01, None), (0, 0), (0, None)]
    fitted = minimize(loss, [low for low, _ in slopes] + [0.0], bounds=[*slopes, (None, None)]).x
    return tuple(np.round(fitted, 4).tolist())


def fit_unlabelled(statistics: Statistics, texts: Sequence[Tokens]) -> OrderModel | None:
    random = np.random.default_rng(0)
    documents = [passage for tokens in texts for passage in passages(tokens, random)]
    if len(documents) < FEWEST_PASSAGES:
        return None
    profiles = _profiles(statistics, documents, "builtin")
    folds = np.arange(len(documents)) * 2 // len(documents)  # Passages of one document stay together.
    models, cues = _fit_cues(profiles, "", np.ones(len(documents), np.bool_), folds)
    return _fit_ranking(OrderModel(models, _fit_joins(profiles, cues), {}, ()), profiles, cues, False)


def fit_own(
    statistics: Statistics, documents: Sequence[Document], *, preferences: bool = False, parser: str = "builtin"
) -> OrderModel:
    """Keeps what the corpus taught about joins, and adds where this kind of text puts its words."""
    step = 2 if preferences else 1
    if len(documents) < step * FEWEST_OWN_TEXTS:
        raise InputError(f"there are {len(documents) // step} examples; training needs {FEWEST_OWN_TEXTS}")
    base = statistics.model("order", OrderModel.from_json) or OrderModel({}, None, {}, ())
    profiles = _profiles(statistics, documents, parser)
    numbers = np.arange(len(documents))
    models, own = _fit_cues(
        profiles, "own_", numbers % step == 0, numbers // step % (10 if len(documents) < 1000 else _FOLDS)
    )
    cues = [base.cue_scores(profile) | scores for profile, scores in zip(profiles, own, strict=True)]
    return _fit_ranking(replace(base, cues=base.cues | models), profiles, cues, preferences)

"""The paper's two learners and gradient boosting, each giving Trees. scikit-learn's CART stands in for C5.0."""

from typing import Any

import numpy as np

from cohspark.arrays import Array
from cohspark.coherence.sentences.features import Table
from cohspark.errors import SettingsError
from cohspark.models.adaboost import boosted_stumps
from cohspark.models.trees import Nodes, Trees, matrix

LEARNERS = ("boosting", "adaboost", "tree")
_TREE_DEPTH, _EXAMPLES_PER_RULE, _ADABOOST_ROUNDS = 7, 20, 300


def fit_trees(learner: str, table: Table, labels: Array) -> tuple[Trees, list[str]]:
    """The trees, whose sum is positive for a coherent sentence, and the rules if the learner is one tree."""
    from sklearn.tree import DecisionTreeClassifier

    if learner not in LEARNERS:
        raise SettingsError(f"unknown learner {learner!r}; choose from {', '.join(LEARNERS)}")
    if learner == "boosting":
        return Trees.boosted(table, labels, rounds=int(np.clip(len(labels) / 100, 40, 200))), []
    if learner == "adaboost":
        return boosted_stumps(table, labels, _ADABOOST_ROUNDS), []
    names, rows = list(table), matrix(table, list(table))
    tree = (
        DecisionTreeClassifier(
            criterion="entropy",
            max_depth=_TREE_DEPTH,
            min_samples_leaf=_EXAMPLES_PER_RULE,
            min_impurity_decrease=3e-4,
            random_state=0,
        )
        .fit(rows, labels)
        .tree_
    )
    coherent = (tree.value[:, 0, 1] * tree.n_node_samples + 1) / (tree.n_node_samples + 2)
    log_odds, is_leaf = np.log(coherent / (1 - coherent)), tree.children_left < 0
    nodes = Nodes(tree.children_left, tree.children_right, tree.feature, tree.threshold, log_odds, is_leaf)
    return Trees.from_nodes(names, [nodes], _TREE_DEPTH), _rules(tree, names)


def _rules(tree: Any, names: list[str]) -> list[str]:
    """One line for each leaf, those that cover most examples first. A feature's tightest bounds stand for its tests."""
    rules: list[tuple[int, str]] = []
    pending: list[tuple[int, dict[str, float]]] = [(0, {})]
    while pending:
        node, tests = pending.pop()
        if tree.children_left[node] >= 0:
            name, limit = names[tree.feature[node]], tree.threshold[node]
            pending += [
                (tree.children_left[node], tests | {f"{name} <=": limit}),
                (tree.children_right[node], tests | {f"{name} >": limit}),
            ]
            continue
        share, size = tree.value[node, 0, 1], int(tree.n_node_samples[node])
        condition = " and ".join(f"{test} {limit:.3g}" for test, limit in tests.items()) or "always"
        verdict = "coherent" if share > 0.5 else "incoherent"
        rules.append((-size, f"{condition} => {verdict} ({max(share, 1 - share):.0%} of {size:,})"))
    return [rule for _, rule in sorted(rules)]

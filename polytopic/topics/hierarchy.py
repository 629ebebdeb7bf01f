"""Sub-topics from the top down, super-topics from the bottom up, and the relations between topics."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from polytopic.arrays import column_products, integers, positions_in, renumbered
from polytopic.graph.search import seeded, weighted_graph
from polytopic.topics.describe import Found, describe
from polytopic.topics.result import Topics, joined
from polytopic.topics.sample import Sample
from polytopic.topics.vectors import loadings_of, own_terms, sums_by_group

# The most topics that a reader takes in at a glance.
OVERVIEW = 12
# Given a topic's texts and which terms are its own, a method returns its parts, or None if it has none.
Split = Callable[[Sample, np.ndarray], Found | None]


def add_subtopics(topics: Topics, sample: Sample, split: Split, depth: int) -> Topics:
    """Split the main topics, and their parts in turn, down to level `depth`."""
    parts, waiting = [topics], deque([(topics, sample, 1)])
    while waiting:
        siblings, texts, level = waiting.popleft()
        if level == depth:
            continue
        loadings = siblings.loadings_for(siblings.ids)
        topic = siblings.nearest(texts, siblings.ids)
        is_own = own_terms(loadings)
        for position, parent_id in enumerate(siblings.ids.tolist()):
            own_texts = texts.only(np.flatnonzero(topic == position))
            if (found := split(own_texts, is_own[:, position])) and found.loadings.shape[1] > 1:
                parts.append(describe(own_texts, found, parts[-1].ids[-1] + 1, parent_id, level + 1))
                waiting.append((parts[-1], own_texts, level + 1))
    return joined(parts)


def alike_topics(sums: np.ndarray, seed: int) -> np.ndarray:
    """Return a group for each topic, given terms x topics sums of their texts' vectors.

    Of more topics than make an overview, none is left alone, and the groups do make one.
    """
    similarity = column_products(sums / sums.sum())
    similarity /= similarity.sum()
    left, right = np.triu_indices(len(similarity), 1)
    network = weighted_graph(len(similarity), left, right, similarity[left, right])
    # This is modularity, with each topic's similarity to itself counted in its strength.
    strength = similarity.sum(axis=1)
    with seeded(seed):
        found = network.community_leiden("CPM", "weight", 1, n_iterations=10, node_weights=strength.tolist())
    group = renumbered(np.array(found.membership))
    return group if len(group) <= OVERVIEW else _overview(similarity, group if group.any() else np.arange(len(group)))


def _overview(similarity: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Merge the smallest group into the one most like it, while it is a lone topic or there are too many."""
    while ((members := np.bincount(group)).min() == 1 or len(members) > OVERVIEW) and len(members) > 2:
        smallest, strength = members.argmin(), np.bincount(group, similarity.sum(axis=1))
        lift = np.bincount(group, similarity[group == smallest].sum(axis=0)) / strength
        lift[smallest] = -1
        # Among groups that are equally like it, a small one takes it.
        group = renumbered(np.where(group == smallest, np.lexsort((members, -lift))[0], group))
    if members.min() == 1:
        lone = np.flatnonzero(group == members.argmin())[0]
        group[np.where(np.arange(len(group)) == lone, -1, similarity[lone]).argmax()] = group[lone]
    return group


def add_supertopics(topics: Topics, sample: Sample, seed: int) -> Topics:
    """Group the main topics whose texts are more alike than chance. Among few, one that stands alone gets no parent."""
    main = topics.main_ids
    topic = topics.nearest(sample)
    group = alike_topics(sums_by_group(sample.vectors, topic, len(main)), seed)
    members = np.bincount(group)
    if len(members) in (1, len(main)):
        return topics

    # Lone topics take part in the description, so that the groups' terms tell them from all the rest.
    order = np.argsort(members == 1, kind="stable")
    first_id, n_groups = int(topics.ids[-1]) + 1, int((members > 1).sum())
    loadings = loadings_of(sums_by_group(sample.vectors, np.append(group, -1)[topic], len(members)))
    above = describe(sample, Found(loadings[:, order]), first_id, level=0)
    kept = {
        name: (table := getattr(above, name)).filter(table[0].to_numpy() < first_id + n_groups)
        for name in Topics.TABLES[:-1]
    }
    parent = integers(topics.topics["parent_id"]).copy()
    parent[np.searchsorted(topics.ids, main)] = np.where(members[group] > 1, first_id + np.argsort(order)[group], -1)
    tree = topics.topics.set_column(1, "parent_id", pa.array(parent, mask=parent < 0))
    return joined([replace(topics, topics=tree), replace(above, **kept)])


def without_stray_examples(topics: Topics, sample: Sample) -> Topics:
    """Drop the typical texts that the whole tree does not lead to their topic, as under `min_similarity`."""
    typical = topics.typical_texts
    paths = topics.paths(sample.only(np.searchsorted(sample.hashes, typical["text_hash"].to_numpy())))
    above = np.append(integers(topics.topics["parent_id"]), -1)[positions_in(paths[0], topics.ids)]
    is_own = (np.vstack([above, paths]) == typical["topic_id"].to_numpy()).any(axis=0)
    return replace(topics, typical_texts=typical.filter(is_own))


def whole_tree(main: Topics, sample: Sample, split: Split, depth: int, seed: int) -> Topics:
    return without_stray_examples(add_supertopics(add_subtopics(main, sample, split, depth), sample, seed), sample)


def relations(topics: Topics) -> pa.Table:
    """Return topic_id, other_topic_id and weight, both ways round, for each pair of main topics or siblings.

    The weight is the cosine of their loadings, from 0 to 1: how far they use the same terms.
    """
    parents = np.unique(integers(topics.topics["parent_id"])[topics.topics["level"].to_numpy() > 1])
    pairs = []
    for ids in (topics.main_ids, *map(topics.children, parents)):
        left, right = np.nonzero(~np.eye(len(ids), dtype=bool))
        products = column_products(topics.loadings_for(ids))
        weight = np.minimum(products[left, right] / np.sqrt(products[left, left] * products[right, right]), 1)
        pairs.append(pa.table({"topic_id": ids[left], "other_topic_id": ids[right], "weight": weight}))
    return pa.concat_tables(pairs)

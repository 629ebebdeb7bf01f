"""Carrying a user's edits from the topics that they name to the topics of another model, by the texts in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from polytopic.settings.nightly import Edit
from polytopic.topics.lineage import LEAST_REMAINING, levels_of, members_of
from polytopic.topics.result import Topics
from polytopic.topics.sample import Sample

# The Dice overlap of texts at which a topic takes another's name, or its place in a merge.
LEAST_OVERLAP = 0.5
# A topic is hidden if this share of its earlier texts was.
HIDDEN_SHARE = 2 / 3
# Fewer texts in common may be chance.
_FEWEST_SHARED = 3


@dataclass(frozen=True)
class Anchor:
    """The texts that an edited topic has had in one language."""

    level: int
    hashes: np.ndarray
    n_texts: int
    """How many it had when it was last a topic, with those that have left since."""


class Heirs:
    """Finds a model's topics that stand for anchored ones. `known` has each language's texts of the last revision."""

    def __init__(
        self, model: Mapping[str, Topics], samples: Mapping[str, Sample], known: Mapping[str, np.ndarray]
    ) -> None:
        self._ids, self._levels = levels_of(model)
        self._hashes, self._members = {}, {}
        for lang, sample in samples.items():
            is_known = np.isin(sample.hashes, known[lang])
            self._hashes[lang] = sample.hashes[is_known]
            self._members[lang] = members_of(model[lang], sample, self._ids)[is_known]

    def _counts(self, anchors: Mapping[str, Anchor]) -> tuple[np.ndarray, np.ndarray, int]:
        """Return each topic's anchored texts, all its texts, and the anchored ones in all."""
        shared, sizes, n_anchored = np.zeros(len(self._ids)), np.zeros(len(self._ids)), 0
        for lang, anchor in anchors.items():
            # The remnant of a topic whose texts have left is about something else.
            if lang in self._members and len(anchor.hashes) >= LEAST_REMAINING * anchor.n_texts:
                is_anchored = np.isin(self._hashes[lang], anchor.hashes)
                shared += is_anchored.astype(float) @ self._members[lang]
                sizes += self._members[lang].sum(axis=0)
                n_anchored += int(is_anchored.sum())
        return shared, sizes, n_anchored

    def has_outgrown(self, topic_id: int, anchors: Mapping[str, Anchor]) -> bool:
        """Tell whether a topic has taken in too many earlier texts besides the anchored ones to be hidden for them."""
        shared, sizes, _ = self._counts(anchors)
        position = np.searchsorted(self._ids, topic_id)
        return bool(shared[position] < HIDDEN_SHARE * sizes[position])

    def nearest(self, anchors: Mapping[str, Anchor]) -> int | None:
        """Return the topic of the same level that has much the same texts."""
        shared, sizes, n_anchored = self._counts(anchors)
        is_peer = np.isin(self._levels, [anchor.level for anchor in anchors.values()])
        overlap = 2 * shared * (is_peer & (shared >= _FEWEST_SHARED)) / np.maximum(sizes + n_anchored, 1)
        return int(self._ids[overlap.argmax()]) if overlap.max() >= LEAST_OVERLAP else None

    def parts(self, anchors: Mapping[str, Anchor]) -> tuple[list[int], bool]:
        """Return the topics that are mostly of the anchored texts, and whether they have half of those or more."""
        shared, sizes, n_anchored = self._counts(anchors)
        level = min((anchor.level for anchor in anchors.values()), default=0)
        is_part = (shared >= _FEWEST_SHARED) & (shared >= HIDDEN_SHARE * sizes) & (self._levels >= level)
        is_part &= (self._levels == 0) == (level == 0)
        is_covered = bool(2 * shared[is_part & (self._levels == level)].sum() >= max(n_anchored, 1))
        return self._ids[is_part].tolist(), is_covered


@dataclass
class Inheritance:
    """A model's edits, gathered scope by scope. A later scope overrules no name or merge, so its own comes first."""

    edits: dict[int, Edit] = field(default_factory=dict)
    heirs: dict[tuple[str, int], list[int]] = field(default_factory=dict)
    """By an edited topic's scope and id, the topics that stand for it here."""
    followed: set[tuple[str, int]] = field(default_factory=set)
    """The edits that have their full effect."""

    def _add(self, topic_id: int, **values: object) -> None:
        self.edits[topic_id] = self.edits.get(topic_id, Edit()).model_copy(update=values)

    def _merge(self, topic_id: int, target: int) -> bool:
        own = self.edits.get(topic_id, Edit()).merge_into
        if (target := self._merged_into(target)) == topic_id or own is not None:
            return True
        if any(edit.merge_into == topic_id for edit in self.edits.values()):
            return False
        self._add(topic_id, merge_into=target)
        return True

    def _merged_into(self, topic_id: int) -> int:
        target = self.edits.get(topic_id, Edit()).merge_into
        return topic_id if target is None else target

    def inherit(
        self,
        scope: str,
        edits: Mapping[int, Edit],
        anchors: Mapping[int, Mapping[str, Anchor]],
        finder: Heirs,
        own_ids: frozenset[int],
    ) -> None:
        """Take over a scope's edits. Those of its topics that are in `own_ids` stand for themselves."""

        def heir_of(topic_id: int) -> int | None:
            heir = topic_id if topic_id in own_ids else finder.nearest(anchors.get(topic_id, {}))
            self.heirs.setdefault((scope, topic_id), [] if heir is None else [heir])
            return heir

        # An edit of a topic that is still there goes before one that it would inherit.
        for topic_id, edit in sorted(edits.items(), key=lambda item: item[0] not in own_ids):
            if edit.hide:
                parts, is_followed = finder.parts(anchors.get(topic_id, {}))
                if topic_id in own_ids and not finder.has_outgrown(topic_id, anchors.get(topic_id, {})):
                    parts, is_followed = sorted({topic_id, *parts}), True
                for part in parts:
                    self._add(part, hide=True)
                self.heirs[scope, topic_id] = parts
            else:
                is_followed = heir_of(topic_id) is not None
            if (heir := heir_of(topic_id)) is not None:
                if edit.name and not self.edits.get(heir, Edit()).name:
                    self._add(heir, name=edit.name)
                if edit.merge_into is not None and not edit.hide:
                    target = heir_of(edit.merge_into)
                    is_followed = target is not None and self._merge(heir, target)
            if is_followed:
                self.followed.add((scope, topic_id))

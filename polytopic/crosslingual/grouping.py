"""One group for each document, whatever its languages.

Grouping all texts at once would part them by language, since the words of one theme differ between languages more
than those of two themes within one. So the translated documents are grouped first, each with all its texts as one
row. Then each language's own topics join the groups that they match, or else become groups of their own.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from polytopic.arrays import column_products, renumbered
from polytopic.crosslingual.alignment import by_words, matches, profiles
from polytopic.crosslingual.documents import Pair, Parallel
from polytopic.crosslingual.words import WordPairs
from polytopic.topics.refine import refine
from polytopic.topics.vectors import TINY, loadings_of, nearest, sums_by_group

ROUNDS = 4
# A language's topic is in the groups already if its texts are at least this often there, beside the language's rest.
_COVERED = 0.25
# A language's texts are mined with their translations if this share of them has one.
_MOSTLY = 0.5
_FEWEST_PLACED = 3
_STRONG_MATCH = 0.35


class Grouping:
    """`own` has terms x topics loadings for each language. `pinned` is each document's fixed group, or -1."""

    def __init__(
        self, parallel: Parallel, own: Mapping[str, np.ndarray], pairs: Mapping[Pair, WordPairs], pinned: np.ndarray
    ) -> None:
        self._own, self._pairs, self._pinned = own, pairs, pinned
        self._vectors = parallel.vectors()
        self._has = {lang: position >= 0 for lang, position in parallel.positions.items()}
        self._largest_first = sorted(self._has, key=lambda lang: -self._has[lang].sum())
        self.group = pinned.copy()

    def sums(self) -> dict[str, np.ndarray]:
        """Return terms x groups sums for each language."""
        return {lang: sums_by_group(rows, self.group, self.group.max() + 1) for lang, rows in self._vectors.items()}

    def mine_translations(self, resolution: float, fewest: int, exactly: bool, starters: int | None = None) -> None:
        """Group the translated documents, starting from the topics of all languages or of the largest `starters`."""
        n_texts = np.sum(list(self._has.values()), axis=0)
        translated = n_texts > 1
        if translated[self._has[self._largest_first[0]]].mean() < _MOSTLY:
            return
        rows = sparse.hstack([vectors[translated] for vectors in self._vectors.values()], format="csr")
        starting = [lang for lang in self._largest_first if self._own[lang].size][:starters]
        own = [self._own[lang][:, : None if lang in starting else 0] for lang in self._vectors]
        start = nearest(rows, sparse.block_diag(own, format="csr"))
        # A document's texts together tell more than one does, and so can carry finer topics.
        resolution *= n_texts[translated].mean() ** 0.25
        pinned = self._pinned[translated]
        found = refine(rows, start, renumbered(pinned), resolution, fewest, exactly)
        seeded = np.setdiff1d(pinned, [-1])
        numbers = np.concatenate([seeded, self._pinned.max() + 1 + np.arange(found.max() + 1 - len(seeded)), [-1]])
        self.group[translated] = numbers[found]

    def add_languages(self) -> None:
        for lang in self._largest_first:
            if self._own[lang].shape[1]:
                self._add(lang)
            self._place(lang, self._has[lang] & (self.group < 0))

    def _add(self, lang: str) -> None:
        """Give a group to the texts of those topics of a language that translations have not brought in."""
        topic, n_own = nearest(self._vectors[lang], self._own[lang]), self._own[lang].shape[1]
        sizes, placed = (
            np.bincount(topic[(self._pinned < 0) & among] + 1, minlength=n_own + 1)[1:]
            for among in (True, self.group >= 0)
        )
        is_covered = placed >= np.maximum(_COVERED * sizes * placed.sum() / max(sizes.sum(), 1), _FEWEST_PLACED)
        match = self._likeness(lang, profiles(sums_by_group(self._vectors[lang], topic, n_own)))
        new = self.group.max() + 1 + np.arange(n_own)
        group = np.where(match.any(axis=1), match.argmax(axis=1), new) if match.size else new
        for seed in range(self._pinned.max() + 1):
            if len(homes := topic[(self._pinned == seed) & (topic >= 0)]):
                home = np.bincount(homes).argmax()
                group[home], match[home] = seed, 0
        waiting = (self.group < 0) & np.append(~is_covered, False)[topic]
        # A broad topic's texts divide among its strong matches, by the words that the other languages have for them.
        match[match < _STRONG_MATCH] = 0
        divided = waiting & np.append(np.count_nonzero(match, axis=1) > 1, False)[topic]
        similarity = self._vectors[lang][divided] @ loadings_of(self._borrowed(self.sums())[lang])
        self.group[waiting] = group[topic[waiting]]
        if divided.any():
            choices = match[topic[divided]]
            self.group[divided] = (similarity * (choices > 0) + TINY * choices).argmax(axis=1)
        self.group = renumbered(self.group)

    def _place(self, lang: str, documents: np.ndarray) -> None:
        if documents.any() and self.group.max() >= 0:
            sums = sums_by_group(self._vectors[lang], self.group, self.group.max() + 1)
            self.group[documents] = nearest(self._vectors[lang][documents], loadings_of(sums))

    def _likeness(self, lang: str, profile: np.ndarray) -> np.ndarray:
        """Return how well topics of a language match each group, by the words of the group's other languages."""
        best = np.zeros((profile.shape[1], self.group.max() + 1))
        for other, sums in self.sums().items():
            if other != lang and sums.any():
                best = np.maximum(best, by_words(profile, profiles(sums), self._pairs[lang, other]))
        return matches(best)

    def merge_down_to(self, n_groups: int) -> None:
        """Merge the smallest free group into the one most like it, for as long as there are too many."""
        while (n := self.group.max() + 1) > max(n_groups, n_pinned := self._pinned.max() + 1):
            smallest = n_pinned + np.bincount(self.group + 1)[1 + n_pinned :].argmin()
            borrowed = self._borrowed(self.sums()).values()
            likeness = sum(column_products(loadings_of(sums))[smallest] for sums in borrowed)
            self.group[self.group == smallest] = np.where(np.arange(n) == smallest, -1, likeness).argmax()
            self.group = renumbered(self.group)

    def _borrowed(self, sums: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Return each language's sums, with those of the other languages added through the word pairs."""
        borrowed = {lang: own.copy() for lang, own in sums.items()}
        for (lang, other), pairs in self._pairs.items():
            if lang in sums and other in sums:
                borrowed[lang][pairs.term] += sums[other][pairs.other_term] * pairs.score[:, None]
        return borrowed

    def loadings(self) -> dict[str, np.ndarray]:
        """Return terms x groups for each language, all 0 for a group without a text in it: none is forced on it."""
        sums = self.sums()
        return {lang: loadings_of(borrowed * sums[lang].any(axis=0)) for lang, borrowed in self._borrowed(sums).items()}

    def settle(self) -> None:
        """Move each document, with all its texts, to the nearest group."""
        for _ in range(ROUNDS * (self.group.max() >= 0)):
            similarity = np.sum([self._vectors[lang] @ loadings for lang, loadings in self.loadings().items()], axis=0)
            nearest_group = np.where(similarity.max(axis=1) > TINY, similarity.argmax(axis=1), -1)
            self.group = renumbered(np.where(self._pinned >= 0, self._pinned, nearest_group))

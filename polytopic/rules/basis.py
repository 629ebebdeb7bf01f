"""The canonical (Duquenne-Guigues) basis of a context, within bounds.

Whether a set is a premise of the basis depends on its subsets alone, which are smaller and have at least its
support. So a floor on support and a ceiling on size each leave an exact part of the whole basis.

Every premise grows from a generator, a set in which each attribute rules out some object. Generators are listed
by size, and one that is not closed takes in what the smaller rules conclude from it. If that does not close it,
it is a premise.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from polytopic.rules.context import Context, as_bits, members

MOST_SETS = 100_000
# Work is counted, not timed, so that every machine stops at the same place. A unit is about a nanosecond.
MOST_WORK = 8_000_000_000
_WORK_PER_GENERATOR, _WORK_PER_CELL, _WORK_PER_WORD, _WORK_PER_LOOKUP = 80_000, 20, 2, 200

Attributes = tuple[int, ...]


class Rule(NamedTuple):
    """The `support` objects that have all the premise have all the closure, which is a set of bits."""

    premise: Attributes
    closure: int
    support: int


@dataclass(frozen=True)
class Basis:
    """All the rules of the canonical basis with `min_support` and a premise up to `max_premise`, commonest first."""

    rules: list[Rule]
    min_support: int
    max_premise: int
    """0 is no limit."""


def _work_per_cell(n_attributes: int) -> int:
    return _WORK_PER_CELL + _WORK_PER_WORD * (n_attributes // 64 + 1)


def affordable_objects(lengths: np.ndarray, n_attributes: int) -> int:
    """Return how many of the first objects, of these lengths, leave work for all the premises of two attributes."""
    work = np.cumsum(lengths.astype(float) ** 2) * _work_per_cell(n_attributes)
    return int(np.searchsorted(work, MOST_WORK * 0.8))


class _Search:
    def __init__(self, context: Context, min_support: int, max_premise: int) -> None:
        self.context, self.floor, self.max_premise = context, min_support, max_premise
        self.work = float(MOST_WORK)
        lengths = context.lengths.astype(float)
        self._work_per_object = _work_per_cell(len(context.supports)) * (lengths**2).sum() / max(lengths.sum(), 1)
        # Rare attributes come first in a generator, so that those with many objects have few extensions.
        self._place = np.argsort(np.argsort(context.supports, kind="stable"))
        self._usable = np.ones(len(context.supports), dtype=bool)
        everywhere = Rule((), as_bits(np.bitwise_and.reduce(context.rows)), len(context))
        self.generators = [everywhere]
        self.waiting: dict[int, list[Rule]] = defaultdict(list, {0: [everywhere]} if everywhere.closure else {})
        self.rules: list[Rule] = []
        # The rules so far as a trie: each start of a premise, with its closure if it is a whole one, or else 0.
        self._starts: dict[Attributes, int] = {}

    def _lists(self) -> list[list[Rule]]:
        return [self.generators, self.rules, *self.waiting.values()]

    def _raise_floor(self, floor: int) -> None:
        self.floor = floor
        for sets in self._lists():
            sets[:] = [one for one in sets if one.support >= floor]

    def _fits(self, size: int) -> bool:
        return not self.max_premise or size <= self.max_premise

    def settle(self, size: int) -> bool:
        """Make rules of the waiting sets of this size, or let them grow. Return False if the work runs out."""
        found = []
        for premise, rule in {tuple(sorted(one.premise)): one for one in self.waiting.pop(size, [])}.items():
            subsets: list[Attributes] = [()]
            for attribute in premise:
                self.work -= _WORK_PER_LOOKUP * len(subsets)
                subsets += [longer for subset in subsets if (longer := (*subset, attribute)) in self._starts]
            if self.work < 0:
                return False
            grown = sum(1 << attribute for attribute in premise)
            for subset in subsets:
                grown |= self._starts.get(subset, 0)
            if grown.bit_count() == size:
                found.append(Rule(premise, rule.closure, rule.support))
            elif grown != rule.closure and self._fits(grown.bit_count()):
                self.waiting[grown.bit_count()].append(rule._replace(premise=tuple(members(grown))))
        self.rules += found
        for premise, closure, _ in found if self._fits(size + 1) else ():
            for length in range(size):
                self._starts.setdefault(premise[:length], 0)
            self._starts[premise] = closure
        return True

    def _affordable(self) -> list[Rule]:
        """Take the generators, after raising the floor until extending them leaves work for later."""
        self.generators.sort(key=lambda generator: -generator.support)
        supports = np.array([generator.support for generator in self.generators])
        work = np.cumsum(_WORK_PER_GENERATOR + supports * self._work_per_object)
        is_pairs = bool(self.generators) and len(self.generators[0].premise) < 2
        if (n := np.searchsorted(work, self.work * (0.95 if is_pairs else 0.5))) < len(work):
            self._raise_floor(max(self.floor, int(supports[n])))
        self.work -= work[n - 1] if n else 0
        generators, self.generators = self.generators, []
        return generators

    def extend(self, size: int) -> None:
        """List the generators of this size."""
        for attributes, _, support in self._affordable():
            if support <= self.floor:
                break
            later = self._usable & (self._place > (self._place[attributes[-1]] if attributes else -1))
            added, supports, closures = self.context.extensions(attributes, later, self.floor)
            sizes = np.bitwise_count(closures).sum(axis=1)
            # A longer premise would hold the whole closure and one attribute more.
            can_grow = sizes < (self.max_premise or np.inf)
            if size == 1:
                self._usable[added] = sizes <= (self.max_premise or np.inf)
            for row in np.flatnonzero(can_grow | (sizes > size)).tolist():
                found = Rule((*attributes, int(added[row])), as_bits(closures[row]), int(supports[row]))
                if can_grow[row]:
                    self.generators.append(found)
                if sizes[row] > size:
                    self.waiting[size].append(found)
            if sum(map(len, self._lists())) > MOST_SETS:
                held = np.sort([one.support for sets in self._lists() for one in sets])
                self._raise_floor(int(held[-MOST_SETS * 9 // 10]) + 1)


def canonical_basis(context: Context, min_support: int, max_premise: int = 0) -> Basis:
    """Find the basis, raising `min_support` (1 or more) where time or memory demand it. `max_premise` 0 is no limit."""
    search, size = _Search(context, min_support, max_premise), 0
    while search.generators or any(search.waiting.values()):
        if not search.settle(size):
            max_premise = size - 1
            break
        size += 1
        search.extend(size)
    rules = [rule for rule in search.rules if rule.support >= search.floor]
    return Basis(sorted(rules, key=lambda rule: (-rule.support, rule.premise)), search.floor, max_premise)

"""Which rules are clustered: a basis has far too many, and most are about a few similar texts."""

from collections.abc import Sequence

import numpy as np

from polytopic.rules.basis import Rule
from polytopic.rules.context import Context, members

_TURNS = 5
# Exceptions that a partial rule is assumed to have beyond its own, so that 50 of 100 is surer than 2 of 2.
_DOUBT = 20


def spread(context: Context, rules: Sequence[Rule], most: int) -> list[Rule]:
    """Keep one rule of each closure. If that leaves too many, the objects take turns to name their most surprising.

    A rule is the more surprising the more objects bear it out, and the rarer its conclusion is.
    """
    rarity = np.log(len(context) / np.maximum(context.supports, 1)).tolist()

    def surprise(rule: Rule) -> float:
        return rule.support * max(rarity[one] for one in members(rule.closure) if one not in rule.premise)

    left = sorted({rule.closure: rule for rule in reversed(rules)}.values(), key=surprise, reverse=True)
    if len(left) <= most:
        return left
    chosen: list[Rule] = []
    for _ in range(_TURNS):
        named, unnamed, silent = [], [], context.extent_bits(())
        for rule in left:
            if naming := context.extent_bits(rule.premise) & silent:
                named.append(((naming & -naming).bit_length(), rule))
                silent ^= naming
            else:
                unnamed.append(rule)
        chosen, left = chosen + [rule for _, rule in sorted(named)], unnamed
        if len(chosen) >= most:
            break
    return chosen[:most]


def uncovered(context: Context, rules: Sequence[Rule]) -> np.ndarray:
    """Return the objects that have no rule's premise."""
    covered = 0
    for rule in rules:
        covered |= context.extent_bits(rule.premise)
    return context.objects(context.extent_bits(()) ^ covered)


def partial_rules(context: Context, objects: np.ndarray, among: np.ndarray, most: int) -> list[Rule]:
    """Return rules with exceptions: for each marked attribute that is common in the objects, its surest sign."""
    counts = context.has[objects].sum(axis=0) * among
    conclusions = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]
    rules, free = [], among.copy()
    shared = (context.has[:, conclusions].T @ context.has).toarray()
    for conclusion, together in zip(conclusions.tolist(), shared, strict=True):
        is_sign = free & (together > 1) & (together > context.supports * together[conclusion] / len(context))
        is_sign[conclusion] = False
        if is_sign.any():
            premise = int((is_sign * together / (context.supports + _DOUBT)).argmax())
            free[premise] = False
            rules.append(Rule((premise,), 1 << premise | 1 << conclusion, int(together[premise])))
    return rules

"""Names and phrases: neighbouring words that count as one term.

Pairs are scored by NPMI as in gensim's `Phrases`. Where two pairs overlap gensim joins the left one; here
the stronger one wins, so that "Chancellor Gordon Brown" keeps the name whole.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from polytopic.arrays import positions_in
from polytopic.association import npmi
from polytopic.frequent import add_up_frequent
from polytopic.shards import Shards
from polytopic.text.rules import Rules
from polytopic.text.words import ADJECTIVE, NAME, NOUN, NOUN_SHARE, OTHER, texts_per_item

NOT_LINKED = -1
_UNIT_BITS, LINK_BITS = 23, 16
CONNECTOR_BITS = LINK_BITS // 2
FEWEST_USES = 5
# In running prose a tenth to a quarter of the words join their neighbour. Far more means lists or templates,
# where neighbours recur without being phrases, and joining them would swallow the vocabulary.
MOST_JOINED = 0.4
# A word before a full name, or before "and", is part of a phrase only if it stands there this often. Otherwise it
# is a title, or one of a list.
INSEPARABLE = 0.9


@dataclass(frozen=True)
class Units:
    """The words of a shard that may become terms, and the phrases made of them so far, in text order."""

    unit: np.ndarray
    link: np.ndarray
    """What joins it to the unit before: 0 for nothing, else the connector words' code, or NOT_LINKED."""
    kind: np.ndarray
    """As `word_kinds` gives it. A phrase is a name if all its words are, and otherwise a noun."""
    text: np.ndarray
    first_token: np.ndarray
    last_token: np.ndarray
    n_tokens: int


@dataclass(frozen=True)
class Phrases:
    """One pass's pairs, sorted by `pair`. The nth becomes the unit `first_unit + n`."""

    pair: np.ndarray
    strength: np.ndarray
    first_unit: int


def pack(left: np.ndarray, link: np.ndarray, right: np.ndarray) -> np.ndarray:
    return (left.astype(np.int64) << _UNIT_BITS | right) << LINK_BITS | link


def unpack(pair: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    units, link = np.divmod(pair, 1 << LINK_BITS)
    left, right = np.divmod(units, 1 << _UNIT_BITS)
    return left, link, right


def _pairs(units: Units) -> tuple[np.ndarray, np.ndarray]:
    """Return where each pair of linked units ends, and the pair."""
    right = np.flatnonzero(units.link != NOT_LINKED)
    return right, pack(units.unit.take(right - 1), units.link.take(right), units.unit.take(right))


def _count_pairs(units: Units, adjectives_follow: bool) -> pa.Table:
    right, pair = _pairs(units)
    pairs, group = np.unique(pair, return_inverse=True)
    first, second, adjacent = units.kind.take(right - 1), units.kind.take(right), units.link.take(right) == 0
    nominal = (first >= ADJECTIVE) & (first <= NAME) & (second >= ADJECTIVE) & (second <= NAME)
    full_name = (units.kind == NAME) & (units.last_token > units.first_token)
    name_first, name_second = full_name.take(right - 1), full_name.take(right)
    counted = {
        "as_name": (first == NAME) & (second == NAME) & adjacent,
        "as_noun": nominal & ((second != ADJECTIVE) | adjectives_follow & adjacent),
        "before_name": name_second & (adjacent | (first != NAME)),
        "after_name": name_first & ((second != NAME) | name_second),
        "after_verb": first == OTHER,
    }
    counts = {name: np.bincount(group.compress(rows), minlength=len(pairs)) for name, rows in counted.items()}
    texts = texts_per_item(units.text.take(right), group, len(pairs))
    return pa.table({"pair": pairs, "uses": np.bincount(group, minlength=len(pairs)), "texts": texts, **counts})


def find_phrases(
    shards: Shards[Units],
    is_term: np.ndarray,
    may_join: np.ndarray,
    rules: Rules,
    threshold: float,
    min_texts: int,
    negation: int = -1,
) -> Phrases:
    """Find the recurring noun phrases of two units that are a name or score above the threshold.

    The unit `negation` joins any term that it often stands beside, since "not arrived" is no case of "arrived".
    """
    uses, n_tokens = np.zeros(len(is_term), dtype=np.int64), 0

    def count(units: Units) -> tuple[np.ndarray, int, pa.Table]:
        return np.bincount(units.unit), units.n_tokens, _count_pairs(units, rules.adjectives_follow)

    def tally(counted: tuple[np.ndarray, int, pa.Table]) -> pa.Table:
        nonlocal n_tokens
        uses[: len(counted[0])] += counted[0]
        n_tokens += counted[1]
        return counted[2]

    counts = add_up_frequent(shards.map(lambda units: count(units)[2]), map(tally, shards.map(count)))
    counts = counts.filter(counts["uses"].to_numpy() >= FEWEST_USES)
    pair, together, texts, as_name, as_noun, before_name, after_name, after_verb = map(np.asarray, counts.columns)
    left, link, right = unpack(pair)
    score = npmi(together, uses[left], uses[right], n_tokens)
    is_name = 2 * as_name > together
    # Half of a name is no term, so names are joined even below the cut-off.
    recurs = texts >= np.where(is_name, min(min_texts, FEWEST_USES), min_texts)
    chosen = recurs & ((score > threshold) | is_name) & (is_term[left] | is_term[right]) & (left != right)
    if together[chosen].sum() > MOST_JOINED * uses.sum():
        chosen[:] = False
    chosen &= may_join[left] & may_join[right] & (as_noun >= NOUN_SHARE * together) & (2 * after_name <= together)
    conjunctions = 1 + np.flatnonzero(np.isin(rules.connectors, rules.conjunctions.split()))
    is_listed = np.isin(np.divmod(link, 1 << CONNECTOR_BITS), conjunctions).any(axis=0)
    chosen &= ~is_listed & (2 * before_name <= together) | (together >= INSEPARABLE * uses[right])
    precedes = (left == negation) & is_term[right]
    follows = rules.negation_follows & (right == negation) & is_term[left] & (2 * after_verb > together)
    is_negated = (precedes | follows) & (link == 0) & (texts >= min_texts)
    chosen = np.where((left == negation) | (right == negation), is_negated & may_join[left] & may_join[right], chosen)
    return Phrases(pair[chosen], (score + is_name + precedes)[chosen], len(is_term))


def join_phrases(units: Units, phrases: Phrases) -> Units:
    """Replace each pair that is a phrase, and stronger than those it overlaps, by one unit."""
    right, pair = _pairs(units)
    found = positions_in(pair, phrases.pair)
    right, found = right.compress(found >= 0), found.compress(found >= 0)
    strength, overlaps = phrases.strength[found], np.diff(right) == 1
    wins = np.ones(len(right), dtype=bool)
    wins[1:] &= ~overlaps | (strength[1:] > strength[:-1])
    wins[:-1] &= ~overlaps | (strength[:-1] >= strength[1:])
    right, found = right[wins], found[wins]

    stays = np.delete(np.arange(len(units.unit)), right)
    unit, link, kind, text, first_token, last_token = (
        column.take(stays)
        for column in (units.unit, units.link, units.kind, units.text, units.first_token, units.last_token)
    )
    joined = right - 1 - np.arange(len(right))
    unit[joined], last_token[joined] = phrases.first_unit + found, units.last_token[right]
    kind[joined] = np.where((kind[joined] == NAME) & (units.kind[right] == NAME), NAME, NOUN)
    absorbed = int((units.first_token[right] - units.last_token[right - 1]).sum())
    return Units(unit, link, kind, text, first_token, last_token, units.n_tokens - absorbed)

"""The spelling in which a term is shown: the commonest that the texts have."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import codes_and_values, ranges, run_starts
from polytopic.text.normalise import clean
from polytopic.text.phrases import Units
from polytopic.text.words import NAME, NOUN

# A capital that opens a sentence says little about how a word is written, a verb says little about the noun
# that it spells, and an oblique case looks wrong in a list. So they have less of a vote.
_FULL_VOTE, _SMALL_VOTE = 4, 1


def count_spellings(tokens: pa.Table, units: Units, term_of_unit: np.ndarray, oblique: str | None) -> pa.Table:
    """Return the votes for each spelling of each term."""
    form, forms = codes_and_values(tokens["form"])
    spelling = form[units.first_token].astype(np.int64)
    capital = pc.match_substring_regex(forms, r"^\p{Lu}").to_numpy(zero_copy_only=False)[spelling]
    opens = run_starts(tokens["text_hash"].to_numpy(), tokens["sentence"].to_numpy())[units.first_token]

    phrase = np.flatnonzero(units.last_token > units.first_token)
    lengths = (units.last_token - units.first_token + 1)[phrase]
    parts = forms.take(form[ranges(units.first_token[phrase], lengths)])
    written = pc.binary_join(pa.ListArray.from_arrays(np.append(0, np.cumsum(lengths)), parts), " ")
    written_as, phrases = codes_and_values(written)
    spelling[phrase] = len(forms) + written_as

    votes = np.where(capital & opens | (units.kind != NOUN) & (units.kind != NAME), _SMALL_VOTE, _FULL_VOTE)
    if oblique:
        is_oblique = np.asarray(pc.match_substring_regex(pa.concat_arrays([forms, phrases]), oblique))
        votes[is_oblique[spelling]] = _SMALL_VOTE
    uses = pa.table({"term": term_of_unit[units.unit], "spelling": spelling, "votes": votes})
    summed = uses.group_by(["term", "spelling"], use_threads=False).aggregate([("votes", "sum")])
    spellings = pa.concat_arrays([forms, phrases]).take(summed["spelling"])
    return pa.table({"term": summed["term"], "spelling": spellings, "votes": summed["votes_sum"]})


def commonest_spellings(votes: pa.Table, terms: np.ndarray) -> list[str]:
    """Return the winning spelling of each of the sorted terms."""
    ranked = votes.sort_by([("term", "ascending"), ("votes", "descending"), ("spelling", "descending")])
    winners = ranked["spelling"].take(np.searchsorted(ranked["term"].to_numpy(), terms))
    return as_shown(winners.to_pylist())


def as_shown(spellings: list[str]) -> list[str]:
    # An elided connector is written against the next word: "chef d'État".
    return [spelling.replace("' ", "'") for spelling in clean(spellings)]

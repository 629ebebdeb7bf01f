"""A fitted model as the next fit finds it: before the user's edits, with its lineage and the texts it knew."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from polytopic.errors import InputError
from polytopic.progress import progress
from polytopic.store.chain import Chain
from polytopic.store.forgetting import has_lost_texts, text_hashes, write_frozen_fit
from polytopic.store.outputs import Output, Summary
from polytopic.text.concealment import is_concealed
from polytopic.topics.lineage import Previous, with_lasting_ids
from polytopic.topics.result import Topics
from polytopic.topics.sample import Sample
from polytopic.topics.wording import without_terms

_BESIDE = ("fit_texts", "fit_lineage")


def ids_of(fit_summary: Summary) -> dict[str, list[int]]:
    """Return the ids of a fit's topics, by language."""
    return fit_summary.get("ids", {}).get("of", {})


def fitted_topics(fit: Output, lang: str) -> Topics:
    own = {name.removeprefix("fit_"): table for name, table in fit.tables(lang).items() if name not in _BESIDE}
    return without_terms(Topics.from_tables(own), lambda _, term: is_concealed(term))


def fitted_model(fit: Output) -> dict[str, Topics]:
    return {lang: fitted_topics(fit, lang) for lang in ids_of(fit.summary)}


def known_texts(fit: Output, lang: str) -> np.ndarray:
    return fit.table("fit_texts", lang=lang)["text_hash"].to_numpy()


def may_hold_lost_words(chain: Chain, lang: str) -> bool:
    """Tell whether a text has left a frozen language. A fit of format 1 still lists those that left before."""
    if has_lost_texts(chain):
        return True
    fits = (whole for method in chain.methods if (fit := method.frozen_fit(lang)) and (whole := fit.whole_copy))
    return not all(np.isin(known_texts(fit, lang), text_hashes(chain, lang)).all() for fit in fits)


def frozen_is_damaged(output: Output) -> InputError:
    return InputError(
        f"The frozen model of {output.place} is damaged. Restore {output.data} from a backup, "
        "or retrain with --no-frozen (frozen = false)."
    )


def reuse_fit(chain: Chain, fit: Output) -> Summary | None:
    """Write a fit that needs no training, because it is frozen or has a spare copy. Return None for any other."""
    if fit.spare.is_complete:
        return fit.copy_all(fit.spare)
    if not (frozen := chain.frozen_fit(fit.lang)):
        return None
    if not (whole := frozen.whole_copy):
        raise frozen_is_damaged(fit)
    return write_frozen_fit(chain, fit, whole)


def _as_previous(fit: Output | None) -> dict[str, Previous]:
    if not fit:
        return {}
    return {lang: Previous(topics, known_texts(fit, lang)) for lang, topics in fitted_model(fit).items()}


def previous_model(fit: Output) -> dict[str, Previous]:
    """Return the model that this fit follows, by language."""
    return _as_previous(fit.basis)


def _replaced_joint_model(chain: Chain, fit: Output) -> dict[str, Previous] | None:
    """Return the joint topics whose place this fit takes, as its language is the only one left."""
    if not fit.plan.get("left_alone"):
        return None
    joint = chain.last("fit", None)
    return _as_previous(joint and joint.whole_copy)


def write_fit(
    chain: Chain,
    fit: Output,
    model: Mapping[str, Topics],
    samples: Mapping[str, Sample],
    previous: Mapping[str, Previous],
) -> Summary:
    """Give the model its lasting ids, and store it."""
    if fit.plan["next_id"] and not previous:
        progress.warning("%s has no earlier topics to follow, so all get new ids.", fit.place)
    model, lineage = with_lasting_ids(model, samples, previous, fit.plan["next_id"], _replaced_joint_model(chain, fit))
    for lang, topics in model.items():
        for name, table in topics.tables().items():
            fit.write(f"fit_{name}", table, lang)
        fit.write("fit_texts", pa.table({"text_hash": text_hashes(chain, lang)}), lang)
    fit.write("fit_lineage", lineage)
    ids = {lang: topics.ids.tolist() for lang, topics in model.items()}
    events = lineage["event"].to_pylist()
    next_id = max(fit.plan["next_id"], *(max(of_lang) + 1 for of_lang in ids.values()))
    return {event: events.count(event) for event in dict.fromkeys(events)} | {"ids": {"of": ids, "next": next_id}}

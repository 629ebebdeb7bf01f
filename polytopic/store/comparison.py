"""A comparison of methods on a corpus's stored terms. It joins the current revision, and leaves when that is stale."""

import uuid
from collections.abc import Sequence

from polytopic.errors import InputError
from polytopic.graph.cooccurrence import build_graph
from polytopic.methods.trials import Bench, agreement_of, scores_of
from polytopic.progress import progress
from polytopic.settings.fit import FitSettings
from polytopic.store.chain import Chain, code_digest
from polytopic.store.files import is_intact
from polytopic.store.outputs import Output, Summary, fingerprint
from polytopic.store.raw import raw_texts
from polytopic.store.stages import modelled, term_uses, training_uses
from polytopic.topics.sample import draw_sample


def _basis(chain: Chain, lang: str, methods: Sequence[str]) -> str:
    """Taking up the method or the number that did best leaves a comparison true."""
    terms = chain.of_language(lang)["terms"].fingerprint, chain.languages[lang]["rows"]
    settings = [chain.listed.for_method(name).of_fit() | {"topics": None} for name in methods]
    return fingerprint(terms, settings, *map(code_digest, ("topics", "methods", "graph", "metrics")))


def current_comparisons(chain: Chain) -> list[dict]:
    """Return the record of each language's published comparison, if it is whole and of these documents and settings."""
    return [
        record
        for record in (chain.published or {}).get("comparisons", ())
        if record["lang"] in chain.languages
        and record["plan"]["of"] == _basis(chain, record["lang"], record["plan"]["methods"])
        and all(is_intact(chain.project.data, file) for file in record["files"])
    ]


def _check_terms_are_current(chain: Chain) -> None:
    if (documents := chain.last("documents", None)) and chain.staged:
        stored = {output.fingerprint for output in chain.last_outputs}
        if chain.staged.fingerprint == documents.fingerprint and documents.is_complete:
            terms = [chain.of_language(lang)["terms"] for lang in chain.languages]
            if all(output.fingerprint in stored and output.is_complete for output in terms):
                return
    raise InputError(
        f"The stored terms of {chain.corpus} are missing or out of date. "
        f"First run: polytopic run --out {chain.project.folder}"
    )


def _own_number(chain: Chain, lang: str) -> int | None:
    """Return the number of topics that the corpus asks for, or else that its first method found."""
    topics = chain.last("topics", lang)
    return chain.listed.topics or (topics.summary.get("topics") if topics else None)


def store_comparison(chain: Chain, lang: str, methods: Sequence[str], numbers: Sequence[int | None]) -> Output:
    """Try each method with each number of topics, where None leaves it to the method."""
    _check_terms_are_current(chain)
    plan = {"of": _basis(chain, lang, methods), "methods": list(methods)}
    # Its times differ from run to run, and a stored output never changes.
    output = Output(chain.project.data, "comparison", chain.corpus, lang, fingerprint(uuid.uuid4().hex), plan=plan)

    def bench() -> Bench:
        terms, training = chain.of_language(lang)["terms"].table("terms"), training_uses(chain, lang)
        # Only that method's chain knows of its stored vectors.
        reading = chain.under("embedding") if "embedding" in chain.listed.methods else chain
        return Bench(
            draw_sample(training, terms, lang, raw_texts(reading, lang)),
            training,
            term_uses(chain, lang),
            modelled(chain, lang, "text_hash", "label"),
            lambda: build_graph(training, terms, chain.listed.community),
        )

    def settings(method: str, number: int | None) -> FitSettings:
        values = chain.listed.for_method(method).model_dump(include=set(FitSettings.model_fields))
        return FitSettings.checked(values | {"topics": number})

    def make() -> Summary:
        wanted = [settings(method, n) for method in methods for n in numbers or [_own_number(chain, lang)]]
        of_language, trials = bench(), []
        for one in wanted:
            progress.info("%s %-2s  trying %s, topics: %s", chain.corpus, lang, one.method, one.topics or "auto")
            trials.append(of_language.trial(one))
        output.write("comparison", scores_of(trials))
        output.write("comparison_agreement", agreement_of(trials))
        return {}

    output.build(make)
    return output

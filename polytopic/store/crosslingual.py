"""The stages that span a corpus's languages. With one language they store nothing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import permutations

import pyarrow as pa

from polytopic.crosslingual.alignment import align_by_id, align_topics
from polytopic.crosslingual.consistency import Results, language_consistency
from polytopic.crosslingual.documents import Language, Pair, Parallel, draw_parallel, translated_pairs
from polytopic.crosslingual.joint import Joint
from polytopic.crosslingual.outliers import language_warnings
from polytopic.crosslingual.translations import term_translations
from polytopic.crosslingual.words import WordPairs, as_table, pair_words
from polytopic.errors import NoTopicsError
from polytopic.shards import Shards
from polytopic.store import stages
from polytopic.store.assignments import with_main_topic
from polytopic.store.chain import JOINT_STAGES, Chain
from polytopic.store.editing import is_regrouped, write_shown_topics
from polytopic.store.fits import fitted_topics, previous_model, reuse_fit, write_fit
from polytopic.store.outputs import JOINT, Output, Summary
from polytopic.store.raw import raw_texts


def _with_topics(chain: Chain) -> list[str]:
    """A corpus in which the first method has no topics stops here, and so is never published."""
    own = (chain.of_language(lang)["topic_metrics"] for lang in chain.languages)
    failed = {output.lang: reason for output, reason in stages.without_topics(own)}
    if not chain.is_first:
        return [lang for lang in _with_topics(chain.methods[0]) if lang not in failed]
    if len(failed) == len(chain.languages):
        reasons = " ".join(f"({lang}) {reason}" for lang, reason in failed.items())
        count = chain.documents.summary["documents"]
        raise NoTopicsError(
            f"Found no topics in the {count:,} document{'s' * (count != 1)} of {chain.corpus}. {reasons}"
        )
    return [lang for lang in chain.languages if lang not in failed]


def _build(chain: Chain, stage: str, make: Callable[[Output, list[str]], Summary]) -> Output:
    output = chain.across_languages[stage]
    if len(langs := _with_topics(chain)) > 1:
        return stages.build_logged(output, lambda: make(output, langs))
    output.build(dict)
    return output


def _languages(chain: Chain, langs: list[str]) -> dict[str, Language]:
    def documents(lang: str) -> pa.Table:
        rows = stages.modelled(chain, lang, "doc_id", "text_hash", "length")
        return stages.in_window(chain, lang, Shards.of([rows]))[0]

    return {
        lang: Language(
            lang,
            outputs["terms"].table("terms"),
            stages.training_uses(chain, lang),
            stages.stored_topics(outputs),
            documents(lang),
            raw_texts(chain, lang),
        )
        for lang in langs
        for outputs in [chain.of_language(lang)]
    }


def _translated(chain: Chain, langs: list[str]) -> list[Pair]:
    pairs = chain.methods[0].across_languages["topic_alignment"].summary["translated"]
    return [(lang, other) for lang, other in pairs if lang in langs and other in langs]


def _word_pairs(chain: Chain, langs: list[str]) -> dict[Pair, WordPairs]:
    words = chain.methods[0].across_languages["topic_alignment"].table("word_pairs")
    return {pair: WordPairs.stored(words, *pair) for pair in permutations(langs, 2)}


def _joint_outputs(chain: Chain, lang: str) -> dict[str, Output]:
    """Return a language's outputs, with its part of the joint model's in place of its own model's."""
    joint = chain.across_languages
    parts = {own: replace(joint[name], lang=lang, model=JOINT) for name, own in JOINT_STAGES.items()}
    return chain.of_language(lang) | parts | {"fit": joint["fit"]}


def _write_alignment(
    chain: Chain, output: Output, languages: dict[str, Language], parallel: Parallel, pairs: dict[Pair, WordPairs]
) -> int:
    """Return the number of matches. Those of the topics as fitted are stored too, for the figures of agreement."""
    alignment = align_topics(parallel, {lang: language.topics for lang, language in languages.items()}, pairs)
    output.write("topic_alignment", alignment, model=chain.method)
    if any(is_regrouped(chain.of_language(lang)["topics"]) for lang in languages):
        fitted = {lang: fitted_topics(chain.of_language(lang)["fit"], lang) for lang in languages}
        output.write("fitted_topic_alignment", align_topics(parallel, fitted, pairs), model=chain.method)
    return len(alignment.drop_null()) // 2


def store_alignment(chain: Chain) -> Output:
    """Find the translated documents and words, and match the languages' own topics."""

    def make(output: Output, langs: list[str]) -> Summary:
        languages = _languages(chain, langs)
        parallel = draw_parallel(languages, translated := translated_pairs(languages))
        pairs = pair_words(parallel, chain.crosslingual, chain.settings.text)
        output.write("word_pairs", as_table(pairs))
        output.write("term_translations", words := term_translations(parallel.samples, pairs))
        return {
            "term translations": len(words) // 2,
            "matches": _write_alignment(chain, output, languages, parallel, pairs),
            "translated": list(map(list, translated)),
        }

    def for_other_method(other: Chain, output: Output, langs: list[str]) -> Summary:
        languages = _languages(other, langs)
        parallel = draw_parallel(languages, _translated(chain, langs))
        return {"matches": _write_alignment(other, output, languages, parallel, _word_pairs(chain, langs))}

    output = _build(chain, "topic_alignment", make)
    for other in chain.methods[1:]:
        _build(other, "topic_alignment", partial(for_other_method, other))
    return output


def store_joint_topics(chain: Chain) -> Output:
    """Fit the joint model, then assign and score each language's documents as its own model does."""

    def fit(output: Output, langs: list[str]) -> Summary:
        if reused := reuse_fit(chain, output):
            return reused
        languages = _languages(chain, langs)
        own = {lang: fitted_topics(chain.of_language(lang)["fit"], lang) for lang in langs}
        parallel = draw_parallel(languages, _translated(chain, langs))
        joint = Joint(parallel, own, _word_pairs(chain, langs), chain.settings).with_hierarchy(own)
        return write_fit(chain, output, joint, parallel.samples, previous_model(output))

    def show(output: Output, langs: list[str]) -> Summary:
        joint, summary = write_shown_topics(chain, chain.across_languages["fit"], output)
        output.write("topic_alignment", align_by_id(joint), model=JOINT)
        return summary

    def for_each_language(stage: str) -> Callable[[Output, list[str]], Summary]:
        def make(output: Output, langs: list[str]) -> Summary:
            counts = [
                stages.MAKERS[stage](
                    chain, lang, _joint_outputs(chain, lang) | {stage: replace(output, lang=lang, model=JOINT)}
                )
                for lang in langs
            ]
            return {name: sum(count[name] for count in counts) for name in counts[0]}

        return make

    _build(chain, "fit", fit)
    output = _build(chain, "joint_topics", show)
    for name, own in list(JOINT_STAGES.items())[1:]:
        _build(chain, name, for_each_language(own))
    return output


def store_consistency(chain: Chain) -> Output:
    """Compare the languages under their own topics and under the joint ones, both as fitted."""

    def results(lang: str, outputs: stages.Outputs) -> Results:
        documents = stages.modelled(chain, lang, "doc_id", "label", "length", "text_hash").sort_by("doc_id")
        documents = with_main_topic(documents, outputs["document_topics"])
        metrics = outputs["topic_metrics"].table(outputs["topic_metrics"].as_fitted("topic_metrics"))
        return Results(fitted_topics(outputs["fit"], lang), documents, metrics)

    def compare(output: Output, model: str, by_language: dict[str, Results], alignment: pa.Table) -> pa.Table:
        figures = language_consistency(by_language, alignment, _translated(chain, list(by_language)))
        output.write("language_consistency", figures, model=model)
        return figures

    def compare_own(of: Chain, output: Output, langs: list[str]) -> pa.Table:
        by_language = {lang: results(lang, of.of_language(lang)) for lang in langs}
        aligned = of.across_languages["topic_alignment"]
        return compare(output, of.method, by_language, aligned.table(aligned.as_fitted("topic_alignment")))

    def for_other_method(other: Chain, output: Output, langs: list[str]) -> Summary:
        return {"figures": len(compare_own(other, output, langs))}

    def make(output: Output, langs: list[str]) -> Summary:
        own, joint = (
            compare_own(chain, output, langs),
            {lang: results(lang, _joint_outputs(chain, lang)) for lang in langs},
        )
        compare(output, JOINT, joint, align_by_id({lang: joint[lang].topics for lang in langs}))
        output.write("language_warnings", warnings := language_warnings(own, joint))
        return {
            "languages compared": len(langs),
            "warnings": [f"{w['lang']}: {w['detail']}" for w in warnings.to_pylist()],
        }

    for other in chain.methods[1:]:
        _build(other, "language_consistency", partial(for_other_method, other))
    return _build(chain, "language_consistency", make)

"""The stages that span a corpus's languages."""

from polytopic.crosslingual.consistency import language_consistency
from polytopic.errors import NoTopicsError
from polytopic.store.chain import Chain
from polytopic.store.outputs import Output, Summary
from polytopic.store.stages import build_logged, languages_without_topics, with_main_topic


def store_consistency(chain: Chain) -> Output:
    """Compare the languages. A corpus in which none has topics stops here, and so is never published."""
    output = chain.consistency

    def make() -> Summary:
        failed = languages_without_topics(chain)
        if len(failed) == len(chain.languages):
            reasons = " ".join(f"({lang}) {reason}" for lang, reason in failed.items())
            count = chain.documents.summary["documents"]
            raise NoTopicsError(
                f"Found no topics in the {count:,} document{'s' * (count != 1)} of {chain.corpus}. {reasons}"
            )
        languages = {lang: chain.of_language(lang) for lang in chain.languages if lang not in failed}
        documents = {lang: with_main_topic(chain, lang, outputs) for lang, outputs in languages.items()}
        metrics = {lang: outputs["topic_metrics"].table("topic_metrics") for lang, outputs in languages.items()}
        figures = language_consistency(documents, metrics)
        output.write("language_consistency", figures, model=chain.settings.method)
        return {"figures": len(figures)}

    return build_logged(output, make)

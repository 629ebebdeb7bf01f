"""The stages that run once for each corpus and language."""

import dagster as dg

from polytopic.settings.fit import METHODS
from polytopic.store.chain import asset_name
from polytopic.store.stages import store_language_stage

from .documents import documents
from .partitions import CORPORA_AND_LANGUAGES
from .project import ProjectResource
from .results import materialised


def _stage(
    name: str, group: str, deps: list[dg.AssetsDefinition], description: str, method: str | None = None
) -> dg.AssetsDefinition:
    """Without a method, the asset serves all that the corpus lists, and describes the first's output."""

    @dg.asset(
        name=asset_name(name, method),
        deps=deps,
        description=description,
        group_name=group,
        partitions_def=CORPORA_AND_LANGUAGES,
        kinds={"parquet"},
    )
    def stage(context: dg.AssetExecutionContext, project: dg.ResourceParam[ProjectResource]) -> dg.MaterializeResult:
        key = context.multi_partition_key.keys_by_dimension
        with project.working_on(key["corpus"], key["lang"]) as chain:
            chains = [chain.under(method)] if method else [chain] if group == "text" else chain.methods
            outputs = [store_language_stage(one, key["lang"], name) for one in chains]
            return materialised(next(filter(None, outputs), None))

    return stage


tokens = _stage("tokens", "text", [documents], "Each distinct text's tokens, with sentence, tag and normalised word.")
terms = _stage("terms", "text", [tokens], "The vocabulary of words, names and phrases, and where each is used.")
graph = _stage("graph", "topics", [terms], "Pairs of terms that share sentences, weighted by NPMI.", "community")
embeddings = _stage("embeddings", "topics", [documents, terms], "Each text as a sentence encoder's vector.")
_own_inputs = {"community": [graph, embeddings], "embedding": [embeddings]}
topics = [
    _stage("topics", "topics", [terms, *_own_inputs.get(name, [])], f"The topics that {name} finds.", name)
    for name in METHODS
]
document_topics = _stage("document_topics", "topics", [documents, terms, *topics], "Each document's topic shares.")
topic_metrics = _stage(
    "topic_metrics",
    "topics",
    [terms, document_topics],
    "Coherence, diversity and agreement with labels.",
)

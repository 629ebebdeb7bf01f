"""The stages that run once for each corpus and language."""

import dagster as dg

from polytopic.store.stages import store_language_stage

from .documents import documents
from .partitions import CORPORA_AND_LANGUAGES
from .project import ProjectResource
from .results import materialised


def _stage(name: str, group: str, deps: list[dg.AssetsDefinition], description: str) -> dg.AssetsDefinition:
    @dg.asset(
        name=name,
        deps=deps,
        description=description,
        group_name=group,
        partitions_def=CORPORA_AND_LANGUAGES,
        kinds={"parquet"},
    )
    def stage(context: dg.AssetExecutionContext, project: dg.ResourceParam[ProjectResource]) -> dg.MaterializeResult:
        key = context.multi_partition_key.keys_by_dimension
        with project.working_on(key["corpus"], key["lang"]) as chain:
            return materialised(store_language_stage(chain, key["lang"], name))

    return stage


tokens = _stage("tokens", "text", [documents], "Each distinct text's tokens, with sentence, tag and normalised word.")
terms = _stage("terms", "text", [tokens], "The vocabulary of nouns, names and phrases, and where each is used.")
graph = _stage("graph", "topics", [terms], "Pairs of terms that share sentences, weighted by NPMI.")
topics = _stage("topics", "topics", [terms, graph], "The graph's communities as topics, with their ranked terms.")
document_topics = _stage("document_topics", "topics", [documents, terms, topics], "Each document's topic shares.")
topic_metrics = _stage(
    "topic_metrics",
    "topics",
    [terms, topics, document_topics],
    "Coherence, diversity and agreement with labels.",
)

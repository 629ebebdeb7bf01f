"""Partitions by corpus and by language. A corpus's key is its escaped name."""

import dagster as dg

from polytopic.languages import supported_languages

CORPORA = dg.DynamicPartitionsDefinition(name="corpus")
CORPORA_AND_LANGUAGES = dg.MultiPartitionsDefinition(
    {"corpus": CORPORA, "lang": dg.StaticPartitionsDefinition(list(supported_languages()))}
)


def language_key(corpus_key: str, lang: str) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"corpus": corpus_key, "lang": lang})

"""Topics of documents in English, French, German, Italian, Spanish and Hindi."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from polytopic.errors import InputError
    from polytopic.model import TopicModel, load
    from polytopic.settings import CommunitySettings, TextSettings
    from polytopic.settings.base import IterationSettings
    from polytopic.settings.embedding import EmbeddingSettings
    from polytopic.settings.gibbs import GibbsSettings
    from polytopic.settings.implications import ImplicationsSettings
    from polytopic.settings.ita import ItaSettings
    from polytopic.settings.lda import LdaSettings
    from polytopic.settings.lsi import LsiSettings
    from polytopic.settings.nmf import NmfSettings
    from polytopic.text.analysis import analyse, terms
    from polytopic.topics.navigation import Topic

__all__ = [
    "CommunitySettings",
    "EmbeddingSettings",
    "GibbsSettings",
    "ImplicationsSettings",
    "InputError",
    "ItaSettings",
    "IterationSettings",
    "LdaSettings",
    "LsiSettings",
    "NmfSettings",
    "TextSettings",
    "Topic",
    "TopicModel",
    "analyse",
    "load",
    "terms",
]

# Imported on first use, so that `polytopic --help` loads neither NumPy nor Arrow. The rest are settings.
_HOMES = {
    "InputError": "errors",
    "IterationSettings": "settings.base",
    "Topic": "topics.navigation",
    "TopicModel": "model",
    "analyse": "text.analysis",
    "load": "model",
    "terms": "text.analysis",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'polytopic' has no attribute {name!r}")
    return getattr(import_module(f"polytopic.{_HOMES.get(name, 'settings.fit')}"), name)


def __dir__() -> list[str]:
    return __all__

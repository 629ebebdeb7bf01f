"""Topics of documents in English, French, German, Italian, Spanish and Hindi."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from polytopic.errors import InputError
    from polytopic.model import TopicModel, load
    from polytopic.settings import CommunitySettings, TextSettings
    from polytopic.text.analysis import analyse, terms
    from polytopic.topics.navigation import Topic

__all__ = ["CommunitySettings", "InputError", "TextSettings", "Topic", "TopicModel", "analyse", "load", "terms"]

# Imported on first use, so that `polytopic --help` loads neither NumPy nor Arrow.
_HOMES = {
    "CommunitySettings": "settings",
    "InputError": "errors",
    "TextSettings": "settings",
    "Topic": "topics.navigation",
    "TopicModel": "model",
    "analyse": "text.analysis",
    "load": "model",
    "terms": "text.analysis",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'polytopic' has no attribute {name!r}")
    return getattr(import_module(f"polytopic.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""gensim is installed with polytopic only on the Pythons that it has wheels for."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from polytopic.errors import InputError


def gensim_models() -> ModuleType:
    if not find_spec("gensim"):
        raise InputError(
            "lda and word2vec need gensim, which comes with polytopic only up to Python 3.13. "
            "Try pip install 'gensim>=4.4', or use the method gibbs, which fits the same model as lda."
        )
    return import_module("gensim.models")

"""The vectors that a `TopicModel`'s user supplies for texts: an encoder object, or the vectors themselves."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.arrays import integers
from polytopic.errors import InputError
from polytopic.text.encoder import Encodes, identify_encoder, is_same_encoder, quantise
from polytopic.topics.sample import RawTexts

_GIVEN = "given vectors of "


def with_vectors(raw: RawTexts, hashes: np.ndarray, vectors: Any) -> RawTexts:
    """`vectors` has a row for each of the hashes. A repeated text has the vector of its first row."""
    matrix = quantise(vectors, len(hashes))

    def lookup(wanted: np.ndarray) -> np.ndarray:
        if ((rows := integers(pc.index_in(wanted, pa.array(hashes)))) < 0).any():
            raise _needs_vectors()
        return matrix[rows]

    return replace(raw, stored_vectors=lookup, vectors_identity=f"{_GIVEN}{matrix.shape[1]} dimensions")


def with_encoder(raw: RawTexts, encoder: Encodes) -> RawTexts:
    return replace(raw, encoder=encoder, vectors_identity=identify_encoder(encoder))


def _needs_vectors() -> InputError:
    return InputError("The model was fitted on your own vectors. Pass these texts' too: predict(texts, vectors=...).")


def check_same_source(raw: RawTexts, fitted_with: str | None) -> None:
    """Refuse texts that do not come with vectors of the kind that the model was `fitted_with`."""
    given = raw.vectors_identity
    if given == fitted_with or (given and fitted_with and is_same_encoder(given, fitted_with)):
        return
    if given and fitted_with:
        source = fitted_with if fitted_with.startswith(_GIVEN) else "another encoder's vectors"
        raise InputError(f"The model was fitted on {source}. Use the same kind, or fit it again.")
    if given:
        raise InputError("The model was not fitted on vectors or an encoder object of yours. Leave them out.")
    if fitted_with and fitted_with.startswith(_GIVEN):
        raise _needs_vectors()
    raise InputError("The model was fitted with an encoder object, which is not saved. Use load(path, encoder=...).")

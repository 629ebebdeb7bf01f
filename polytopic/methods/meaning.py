"""Where a model of short texts gets their meaning: from the word vectors, or from a sentence encoder."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from polytopic.arrays import positions_in
from polytopic.errors import InputError
from polytopic.settings import TextSettings
from polytopic.text.encoder import identify_encoder, remembered
from polytopic.text.points import Bags, membership
from polytopic.topics.sample import Batch
from polytopic.topics.scorer import Stored

# A word that the table lacks is jargon if this many texts have it.
FEWEST_FOR_JARGON = 5
# A word's weight goes with this power of how much it tells about a text's group.
TELLING_POWER = 0.3
# In nats: what any word is taken to tell, also one that the corpus lacks.
_LEAST_TOLD = 0.1
# In texts: how far a word's groups are drawn towards those of all texts, so that a rare word tells little.
_PRIOR = 3


def telling_weights(held: sparse.csr_array, group: np.ndarray) -> np.ndarray:
    """Weigh each stem by its information gain: the divergence of its texts' groups from those of all texts.

    In requests, "alarm" then counts for more than "tomorrow", which comes with any of them. `held` is texts x stems.
    The last weight is for any other stem.
    """
    counts = (membership(group) @ held).toarray() + 1e-9
    prior = counts.sum(axis=1, keepdims=True) / max(counts.sum(), 1e-9)
    given_stem = (counts + _PRIOR * prior) / (counts.sum(axis=0) + _PRIOR)
    told = np.append((given_stem * np.log(given_stem / prior)).sum(axis=0), 0)
    return ((told + _LEAST_TOLD) ** TELLING_POWER).astype(np.float32)


@dataclass(frozen=True)
class Meaning(Stored):
    @abstractmethod
    def of(self, batch: Batch, bags: Bags) -> np.ndarray:
        """Return texts x dimensions."""

    def gist(self, batch: Batch, bags: Bags) -> np.ndarray:
        """Return the same with as little of the phrasing as can be."""
        return self.of(batch, bags)

    @property
    def unweighted(self) -> "Meaning":
        """The same without what it has learnt of the corpus, which would hide how foreign a text is to it."""
        return self


@dataclass(frozen=True)
class WordMeaning(Meaning):
    """A text is the weighted sum of its words' vectors."""

    stems: np.ndarray
    """Those that the corpus has more than once, ascending."""
    weights: np.ndarray
    """One for each stem, and then one for any other."""
    is_common: np.ndarray

    @classmethod
    def plain(cls, bags: Bags, stems: np.ndarray) -> Self:
        n_texts = np.append(bags.over(stems).sum(axis=0), 0)
        return cls(stems, np.ones(len(n_texts), np.float32), n_texts >= FEWEST_FOR_JARGON)

    @property
    def unweighted(self) -> Meaning:
        return replace(self, weights=np.ones_like(self.weights))

    def of(self, batch: Batch, bags: Bags) -> np.ndarray:
        position = positions_in(bags.stems, self.stems)
        return bags.meaning(self.weights[position], self.is_common[position])

    def gist(self, batch: Batch, bags: Bags) -> np.ndarray:
        return bags.gist(self.is_common[positions_in(bags.stems, self.stems)])


@dataclass(frozen=True)
class EncoderMeaning(Meaning):
    """A text is what a sentence encoder gives for it. Without a `name`, the user supplies that with the texts."""

    name: str | None
    identity: str
    prompt: str | None
    lang: str
    keeps_mail: bool

    def of(self, batch: Batch, bags: Bags) -> np.ndarray:
        assert batch.raw, "The batch was made without its texts."
        if batch.raw.stored_vectors:
            return batch.raw.stored_vectors(batch.hashes).astype(np.float32)
        encoder = self.name or batch.raw.encoder
        assert encoder is not None, "The batch was made without its vectors."
        if self.name and identify_encoder(self.name) != self.identity:
            raise InputError(
                f"The encoder in {self.name} has changed or gone since the topics were fitted. "
                "Put it back, or fit them again."
            )
        settings = TextSettings(keep_boilerplate=self.keeps_mail)
        return remembered(encoder, self.lang, batch.hashes, batch.raw.read, self.prompt, settings).astype(np.float32)

"""Texts as a sentence encoder's vectors. A vector depends on its own text alone, to the last digit."""

from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import RLock
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.errors import InputError
from polytopic.text.engines.models import digest_of
from polytopic.text.markup import repair_chunks, strip_markup
from polytopic.text.rules import rules_for

# Vectors are integers of this length, whose products float32 holds exactly, in whatever order it adds them up.
LENGTH = 2048
_BATCH_TOKENS = 512
_TEXTS_AT_ONCE = 4096
# Far more than a token has, so that cutting a text here loses nothing that the encoder would read.
_LETTERS_PER_TOKEN = 16
_LINKS_AND_MENTIONS = r"(?i)(?:https?://|\bwww\.)\S*|[\w.+-]*@[\w.-]+"
# PyTorch has one number of threads for the whole process.
_running = RLock()
# About 1 kB each with the default encoder.
MOST_REMEMBERED = 500_000
_memory: OrderedDict[tuple[str, str, int], bytes] = OrderedDict()


def missing_extra(asked_by: str = "The method embedding", extra: str = "embedding") -> InputError:
    return InputError(f"{asked_by} needs an extra. Install it: pip install 'polytopic[{extra}]'")


def check_extra() -> None:
    """Refuse before the long work of encoding what UMAP could not go on with."""
    if not find_spec("umap"):
        raise missing_extra()


def identify_encoder(name: str) -> str:
    """Return a digest of an encoder's folder, or else its name."""
    if not Path(name).is_dir():
        return name
    files = (path for path in Path(name).rglob("*") if path.suffix in (".json", ".safetensors", ".bin"))
    return digest_of(sorted(files))


def load_encoder(name: str, if_missing: InputError) -> Any:
    """Return the sentence-transformers model of that name or folder."""
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise if_missing from None
    try:
        return SentenceTransformer(name)
    except (OSError, ValueError) as error:
        raise InputError(f"The encoder {name!r} cannot be loaded. Check its name or folder. ({error})") from None


@lru_cache(maxsize=1)
def _for_texts(name: str, _identity: str) -> Any:
    encoder = load_encoder(name, missing_extra())
    import torch

    # Three times as fast where the processor has it, and far slower where it has not.
    has_bfloat16 = encoder.device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return encoder.bfloat16() if has_bfloat16 else encoder


def openings(texts: list[str], lang: str, letters: int) -> list[str]:
    """Return the start of each text without markup and links, which would use up the few tokens that are read."""
    rules = rules_for(lang)
    plain = pc.utf8_slice_codeunits(strip_markup(pa.array(texts, pa.large_string()), rules), 0, 4 * letters)
    plain = pc.replace_substring_regex(plain, _LINKS_AND_MENTIONS, " ")
    return [" ".join(repair_chunks("\n".join(text.split()), rules).split())[:letters] for text in plain.to_pylist()]


def _encode(encoder: Any, texts: list[str], pool: ThreadPoolExecutor) -> np.ndarray:
    """Rounding depends on a batch's shape, so a text's length in tokens decides the shape, and nothing is padded."""
    lengths = encoder.preprocess(texts)["attention_mask"].sum(axis=1).numpy()
    batches = []
    for length in np.unique(lengths):
        rows, size = np.flatnonzero(lengths == length), max(_BATCH_TOKENS // length, 1)
        batches += [np.resize(rows[start : start + size], size) for start in range(0, len(rows), size)]

    def encode_batch(rows: np.ndarray) -> np.ndarray:
        return encoder.encode([texts[row] for row in rows], batch_size=len(rows), show_progress_bar=False)

    found = np.concatenate(list(pool.map(encode_batch, batches)))
    found = found[np.unique(np.concatenate(batches), return_index=True)[1]].astype(float)
    return np.rint(found * LENGTH / np.linalg.norm(found, axis=1, keepdims=True)).astype(np.int16)


def encode(name: str, texts: list[str], lang: str) -> np.ndarray:
    """Return texts x dimensions, each row of length LENGTH."""
    with _running:
        encoder = _for_texts(name, identify_encoder(name))
        import torch

        texts = openings(texts, lang, _LETTERS_PER_TOKEN * encoder.max_seq_length)
        parts = (texts[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE))
        # A thread for each batch: splitting one batch among threads could change its rounding.
        threads = torch.get_num_threads()
        try:
            with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
                return np.concatenate([_encode(encoder, part, pool) for part in parts])
        finally:
            torch.set_num_threads(threads)


def remembered(name: str, lang: str, hashes: np.ndarray, read: Callable[[np.ndarray], list[str]]) -> np.ndarray:
    """Return the vectors of texts, reading and encoding only those that this process has not met lately."""
    identity = identify_encoder(name)
    keys = [(identity, lang, text_hash) for text_hash in hashes.tolist()]
    with _running:
        if new := sorted({key[2] for key in keys if key not in _memory}):
            vectors = encode(name, read(np.array(new, np.uint64)), lang)
            _memory.update(((identity, lang, one), row.tobytes()) for one, row in zip(new, vectors, strict=True))
        found = b"".join(_memory[key] for key in keys)
        for key in keys:
            _memory.move_to_end(key)
        while len(_memory) > MOST_REMEMBERED:
            _memory.popitem(last=False)
    return np.frombuffer(found, np.int16).reshape(len(keys), -1)

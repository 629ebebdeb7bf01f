"""Texts as a sentence encoder's vectors.

With a sentence-transformers model, a vector depends on its own text alone, to the last digit.
"""

import math
import re
import sys
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import RLock
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.errors import InputError
from polytopic.settings import TextSettings
from polytopic.text.engines.models import digest_of
from polytopic.text.mail import blank_mail
from polytopic.text.markup import repair_chunks, strip_markup
from polytopic.text.rules import rules_for

# Vectors are integers of this length, whose products float32 holds exactly, in whatever order it adds them up.
LENGTH = 2048
_BATCH_TOKENS = 512
_TEXTS_AT_ONCE = 4096
# Far more than a token has, so that cutting a text here loses nothing that the encoder would read.
_LETTERS_PER_TOKEN = 16
# For an encoder that states no limit: static models read any length, but topics show well before this.
_MOST_TOKENS = 2048
_LINKS_AND_MENTIONS = r"(?i)(?:https?://|\bwww\.)\S*|[\w.+-]*@[\w.-]+"
# PyTorch has one number of threads for the whole process.
_running = RLock()
# About 1 kB each with the default encoder.
MOST_REMEMBERED = 500_000
_memory: OrderedDict[tuple[object, int], bytes] = OrderedDict()

_PROBES = ["My card has not arrived.", "Le colis est abîmé, remboursez-moi.", "Die Regierung senkt 2 Steuern. नमस्ते"]
_PROBED = "probed:"
_PROBE_DIRECTIONS = 4
# Half precision moves a probe by about 0.01, and another model by about 1.
_PROBE_TOLERANCE = 0.05
# The names that models give to their prompts for comparing texts of one kind, best first.
_PROMPT_NAMES = ("clustering", "sts", "classification")
# These were trained with a prefix that their configuration does not state (Wang et al. 2022).
_E5 = re.compile(r"(?i)(?<![a-z0-9])e5[-_](small|base|large)(?![-_]instruct)")

# The prompt and settings under which an encoder reads all of a text and nothing else, as BERTopic's does.
AS_WRITTEN = "", TextSettings(version=1)


class Encodes(Protocol):
    def encode(self, texts: list[str], /) -> Any:
        """Return a vector per text: as a list, a NumPy array or a tensor."""


Encoder = str | Path | Encodes
"""The name or folder of a sentence-transformers model, or an object that encodes."""


def missing_extra(asked_by: str = "The method embedding", extra: str = "embedding") -> InputError:
    return InputError(f"{asked_by} needs an extra. Install it: pip install 'polytopic[{extra}]'")


def check_extra() -> None:
    """Refuse before the long work of encoding what UMAP could not go on with."""
    if not find_spec("umap"):
        raise missing_extra()


def _as_matrix(vectors: Any, n_texts: int, source: str) -> np.ndarray:
    def off_device(values: Any) -> Any:
        # NumPy reads neither bfloat16, nor a tensor that has gradients or is on a GPU.
        return values.detach().cpu().double().numpy() if hasattr(values, "detach") else values

    expected = f"{source} must be one row of numbers for each of the {n_texts:,} texts"
    try:
        matrix = np.asarray(list(map(off_device, vectors)) if isinstance(vectors, list) else off_device(vectors), float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{expected}, in a dense array whose rows have the same length. ({error})") from None
    if matrix.ndim != 2 or len(matrix) != n_texts or not matrix.shape[1]:
        raise InputError(f"{expected}, but their shape is {matrix.shape}. Give an array of texts x dimensions.")
    if len(faulty := np.flatnonzero(~np.isfinite(matrix).all(axis=1))):
        raise InputError(f"{source} hold NaN or infinity, first in row {faulty[0]}. Give zeros for a text without one.")
    return matrix


def quantise(vectors: Any, n_texts: int, source: str = "The vectors") -> np.ndarray:
    """Return texts x dimensions as int16, each row scaled to length LENGTH. A row of zeros stays zero.

    `source` names the vectors in the error that a wrong shape, NaN or infinity raises.
    """
    matrix = _as_matrix(vectors, n_texts, source)
    norms = np.linalg.norm(matrix, axis=1, keepdims=True)
    return np.rint(matrix * LENGTH / np.where(norms > 0, norms, 1)).astype(np.int16)


def _call(encoder: Encodes, texts: list[str]) -> np.ndarray:
    if not callable(getattr(encoder, "encode", None)):
        raise InputError(
            f"A {type(encoder).__name__} is no encoder. Give a name, a folder or an object with a method encode(texts)."
        )
    return quantise(encoder.encode(texts), len(texts), "The encoder's vectors")


def identify_encoder(encoder: Encoder) -> str:
    """Return an encoder's name, a digest of its folder, or a sketch of an object's vectors for a few fixed texts.

    Compare two of these with `is_same_encoder`, since rounding differs between machines.
    """
    if isinstance(encoder, str | Path):
        if not Path(encoder).is_dir():
            return str(encoder)
        files = (path for path in Path(encoder).rglob("*") if path.suffix in (".json", ".safetensors", ".bin"))
        return digest_of(sorted(files))
    with _running:
        probes = _call(encoder, list(_PROBES)) / LENGTH
    # Directions that look random, but depend on no generator's version.
    directions = np.sin(np.outer(np.arange(1, probes.shape[1] + 1) ** 2, np.arange(1, _PROBE_DIRECTIONS + 1)))
    return _PROBED + " ".join([str(probes.shape[1]), *(f"{value:.3f}" for value in (probes @ directions).ravel())])


def is_same_encoder(identity: str, other: str) -> bool:
    """Tell whether two results of `identify_encoder` differ by rounding at most."""
    if not (identity.startswith(_PROBED) and other.startswith(_PROBED)):
        return identity == other
    first, second = (np.array(one.removeprefix(_PROBED).split(), float) for one in (identity, other))
    return bool(np.abs(first - second).max() <= _PROBE_TOLERANCE)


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


def _is_static(model: Any) -> bool:
    """Tell whether a sentence-transformers model only averages the vectors of tokens."""
    return model.max_seq_length == math.inf


def _is_transformer(encoder: Any) -> bool:
    # Whoever has such a model has imported the library. A subclass may have an `encode` of its own.
    library = sys.modules.get("sentence_transformers")
    return library is not None and type(encoder) is library.SentenceTransformer and not _is_static(encoder)


def _own_prompt(model: Any, name: str) -> str:
    """Return the prefix that a model expects of texts that are compared with each other."""
    prompts = getattr(model, "prompts", None)
    prompts = {key.casefold(): prompt for key, prompt in prompts.items()} if isinstance(prompts, dict) else {}
    for key in (getattr(model, "default_prompt_name", None) or "", *_PROMPT_NAMES):
        if prompts.get(key.casefold()):
            return prompts[key.casefold()]
    if _is_transformer(model):
        names = [name, getattr(model.tokenizer, "name_or_path", ""), model.model_card_data.base_model]
        if any(_E5.search(Path(one).name) for one in names if one):
            return "query: "
    return prompts.get("document") or prompts.get("passage") or ""


@lru_cache(maxsize=1)
def _for_texts(name: str, _identity: str) -> Any:
    encoder = load_encoder(name, missing_extra("An encoder given by its name or folder", "encoder"))
    if _is_static(encoder):
        return encoder
    import torch

    # Three times as fast where the processor has it, and far slower where it has not.
    can_tell = encoder.device.type == "cpu" and hasattr(torch.cpu, "get_capabilities")
    has_bfloat16 = can_tell and torch.cpu.get_capabilities().get("avx512_bf16")
    return encoder.bfloat16() if has_bfloat16 else encoder


def openings(texts: list[str], lang: str, letters: int, settings: TextSettings | None = None) -> list[str]:
    """Return the start of each text without markup, mail and links, which would use up the few tokens that are read."""
    settings = settings or TextSettings()
    rules = rules_for(lang, settings.version)
    plain = strip_markup(pa.array(texts, pa.large_string()), rules)
    if settings.drops_mail:
        plain = pc.ascii_ltrim_whitespace(blank_mail(plain, lang))
    plain = pc.utf8_slice_codeunits(plain, 0, 4 * letters)
    plain = pc.replace_substring_regex(plain, _LINKS_AND_MENTIONS, " ")
    return [" ".join(repair_chunks("\n".join(text.split()), rules).split())[:letters] for text in plain.to_pylist()]


def _encode_in_batches(model: Any, texts: list[str], prompt: str, each: Callable[..., Iterator[Any]]) -> np.ndarray:
    """Rounding depends on a batch's shape, so a text's length in tokens decides the shape, and nothing is padded."""
    # Earlier releases of sentence-transformers have only `tokenize`.
    tokenise = getattr(model, "preprocess", None) or model.tokenize
    lengths = tokenise([prompt + text for text in texts])["attention_mask"].sum(axis=1).numpy()
    batches = []
    for length in np.unique(lengths):
        rows, size = np.flatnonzero(lengths == length), max(_BATCH_TOKENS // max(length, 1), 1)
        batches += [np.resize(rows[start : start + size], size) for start in range(0, len(rows), size)]

    def encode_batch(rows: np.ndarray) -> np.ndarray:
        return model.encode([texts[row] for row in rows], prompt=prompt, batch_size=len(rows), show_progress_bar=False)

    found = np.concatenate(list(each(encode_batch, batches)))
    return quantise(
        found[np.unique(np.concatenate(batches), return_index=True)[1]], len(texts), "The encoder's vectors"
    )


def _encode_with_transformer(model: Any, parts: list[list[str]], prompt: str) -> list[np.ndarray]:
    if model.device.type != "cpu":
        # Concurrent calls crash on Apple's GPUs, and gain nothing on others.
        return [_encode_in_batches(model, part, prompt, map) for part in parts]
    import torch

    # A thread for each batch: splitting one batch among threads could change its rounding.
    threads = torch.get_num_threads()
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return [_encode_in_batches(model, part, prompt, pool.map) for part in parts]
    finally:
        torch.set_num_threads(threads)


def _encode_with_object(model: Any, parts: list[list[str]], prompt: str) -> list[np.ndarray]:
    if getattr(model, "default_prompt_name", None):
        # Like a sentence-transformers model, it would put its default before a prompt that is part of the text.
        found = [quantise(model.encode(part, prompt=prompt), len(part), "The encoder's vectors") for part in parts]
    else:
        found = [_call(model, [prompt + text for text in part]) for part in parts]
    if len({part.shape[1] for part in found}) > 1:
        raise InputError("The encoder's vectors differ in length from call to call. Give an encoder that is fitted.")
    return found


def encode(
    encoder: Encoder, texts: list[str], lang: str, prompt: str | None = None, settings: TextSettings | None = None
) -> np.ndarray:
    """Return texts x dimensions, as `quantise` gives them.

    `prompt` is put before each text. By default it is the one that the model expects, and "" is none.
    `settings` say whether the parts of mail are left out.
    """
    if not texts:
        return encode(encoder, _PROBES[:1], lang, prompt)[:0]
    with _running:
        name = str(encoder) if isinstance(encoder, str | Path) else ""
        model: Any = _for_texts(name, identify_encoder(name)) if isinstance(encoder, str | Path) else encoder
        prompt = _own_prompt(model, name) if prompt is None else prompt
        is_transformer = _is_transformer(model)
        most_tokens = (is_transformer and model.max_seq_length) or _MOST_TOKENS
        texts = openings(texts, lang, _LETTERS_PER_TOKEN * most_tokens, settings)
        parts = [texts[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE)]
        encode_parts = _encode_with_transformer if is_transformer else _encode_with_object
        return np.concatenate(encode_parts(model, parts, prompt))


def _memory_key(encoder: Encoder) -> object:
    """Two objects that agree on the probes may differ on other texts, so each has a memory of its own."""
    if isinstance(encoder, str | Path):
        return identify_encoder(encoder)
    try:
        hash(reference := weakref.ref(encoder))
    except TypeError:
        return object()
    return reference, identify_encoder(encoder)


def remembered(
    encoder: Encoder,
    lang: str,
    hashes: np.ndarray,
    read: Callable[[np.ndarray], list[str]],
    prompt: str | None = None,
    settings: TextSettings | None = None,
) -> np.ndarray:
    """Return the vectors of texts, reading and encoding only those that this process has not met lately."""
    if not len(hashes):
        return encode(encoder, [], lang, prompt)
    settings = settings or TextSettings()
    source = (_memory_key(encoder), lang, prompt, settings.version, settings.drops_mail)
    keys = [(source, text_hash) for text_hash in hashes.tolist()]
    with _running:
        if new := sorted({key[1] for key in keys if key not in _memory}):
            vectors = encode(encoder, read(np.array(new, np.uint64)), lang, prompt, settings)
            _memory.update(((source, one), row.tobytes()) for one, row in zip(new, vectors, strict=True))
        found = b"".join(_memory[key] for key in keys)
        for key in keys:
            _memory.move_to_end(key)
        while len(_memory) > MOST_REMEMBERED:
            _memory.popitem(last=False)
    return np.frombuffer(found, np.int16).reshape(len(keys), -1)

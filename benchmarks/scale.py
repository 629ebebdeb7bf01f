"""Run `polytopic run` on generated corpora of growing size, and print time and peak memory by stage. Needs Linux."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from common import Material, parser, print_table
from polytopic.arrays import codes_and_values, ranges

SOURCES = ("20ng", "europarl_en", "reuters", "bbc")
SHORT_WORDS = 18
# Of the words past the commonest, which carry the grammar, these shares are swapped and newly coined.
COMMONEST, SWAPPED, COINED = 150, 0.4, 0.08
# Coined words follow Zipf's law from this rank on, with the exponent that gives Heaps' law one of about 0.6.
FIRST_RANK, TAIL = 30_000, 0.6
_NEARBY = 20_000
_SYLLABLES = pa.array([consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"])
_STAGE = re.compile(r"\S+ (?:\w\w|  )  (\w+) .*\([\d.]+ s\)")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: int


def _coined(n: int, random: np.random.Generator) -> pa.Array:
    rank = np.minimum(FIRST_RANK * (1 + random.pareto(TAIL, n)), 1e12).astype(np.int64)
    digits = (rank // len(_SYLLABLES) ** place for place in range(7))
    syllables = [_SYLLABLES.take(pa.array(digit % len(_SYLLABLES), mask=digit == 0)) for digit in digits]
    return pc.binary_join_element_wise(*syllables, "n", "", null_handling="skip")


def _batches(material: Material, n_words: int, short: bool) -> Iterator[tuple[pa.Array, pa.Array]]:
    """Yield the words of texts, and their labels: real texts, drawn at random and reworded each time.

    A swapped word comes from a text with the same label, so themes stay while new pairs and sentences keep coming.
    """
    tables = (pq.read_table(material.corpus(name), columns=["text", "label"]) for name in SOURCES)
    real = pa.concat_tables(table.sort_by("label") for table in tables).combine_chunks()
    split = pc.utf8_split_whitespace(real["text"].chunk(0))
    code, words = codes_and_values(split.flatten())
    uses, offsets = np.bincount(code), split.offsets.to_numpy()
    is_free = (uses < np.sort(uses)[-COMMONEST]) & np.asarray(pc.utf8_is_alpha(words))
    free, random = np.flatnonzero(is_free[code]), np.random.default_rng(0)
    while n_words > 0:
        if short:
            starts, lengths = random.integers(len(code) - SHORT_WORDS, size=50_000), np.full(50_000, SHORT_WORDS)
        else:
            drawn = random.integers(len(real), size=3000)
            starts, lengths = offsets[drawn], np.diff(offsets)[drawn]
        n_texts = np.searchsorted(np.cumsum(lengths), n_words) + 1
        starts, lengths = starts[:n_texts], lengths[:n_texts]
        place = ranges(starts, lengths)
        chosen = code[place]
        luck = np.where(is_free[chosen], random.random(len(place)), 1)
        swapped, coined = np.flatnonzero(luck < SWAPPED + COINED), np.flatnonzero(luck < COINED)
        nearby = np.searchsorted(free, place[swapped]) + random.integers(-_NEARBY, _NEARBY, len(swapped))
        chosen[swapped] = code[free.take(nearby, mode="wrap")]
        chosen[coined] = len(words) + np.arange(len(coined))
        written = pa.concat_arrays([words, _coined(len(coined), random)]).take(chosen)
        labels = real["label"].take(np.searchsorted(offsets, starts, side="right") - 1)
        yield pa.ListArray.from_arrays(np.append(0, np.cumsum(lengths)), written), labels
        n_words -= len(place)


def generate(material: Material, path: Path, n_words: int, short: bool = False) -> dict[str, int]:
    """Write an English corpus with ids, labels and dates. Return its counts of documents, texts and words."""
    schema = pa.schema(dict.fromkeys(("id", "text", "label", "date"), pa.string()))
    n_documents, hashes, distinct = 0, [], pa.array([], pa.string())
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for words, labels in _batches(material, n_words, short):
            numbers, texts = n_documents + np.arange(len(words)), pc.binary_join(words, " ")
            dates = pa.array(np.datetime64("2024-01-01") + numbers % 730)
            writer.write_table(pa.table([10**17 + numbers, texts, labels, dates], schema.names).cast(schema))
            n_documents += len(words)
            hashes.append(np.fromiter(map(hash, texts.to_pylist()), np.int64))
            plain = pc.utf8_lower(words.flatten().unique())
            distinct = pa.concat_arrays([distinct, plain.filter(pc.utf8_is_alpha(plain))]).unique()
    n_texts = len(np.unique(np.concatenate(hashes)))
    return {"Documents": n_documents, "Distinct texts": n_texts, "Distinct words": len(distinct)}


def measure(*arguments: str | Path) -> dict[str, Cost]:
    """Run a command of polytopic. Return the cost of each stage that it reports, of the rest, and of the whole."""
    command = [sys.executable, "-m", "polytopic.pipelines", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    own, costs, said = Path(f"/proc/{process.pid}"), {}, ""
    start = before = time.perf_counter()
    cpu_before = 0.0
    for line in process.stderr or ():
        said += line
        if stage := _STAGE.fullmatch(line.strip()):
            ticks = (own / "stat").read_text().rpartition(")")[2].split()[11:13]
            now, cpu = time.perf_counter(), sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
            peak = int((own / "status").read_text().partition("VmHWM:")[2].split()[0])
            costs[stage[1]] = Cost(now - before, cpu - cpu_before, peak // 1024)
            before, cpu_before = now, cpu
            # Linux then counts the peak anew.
            (own / "clear_refs").write_text("5")
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(said)
    now, cpu = time.perf_counter(), usage.ru_utime + usage.ru_stime
    costs["warehouse and report"] = Cost(now - before, cpu - cpu_before, usage.ru_maxrss // 1024)
    return costs | {"whole": Cost(now - start, cpu, max(cost.peak_mib for cost in costs.values()))}


def _generated(material: Material, path: Path, n_words: int, short: bool) -> dict[str, int]:
    """In a process of its own, since a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(generate, material, path, n_words, short).result()


def print_scale(
    material: Material, millions: Sequence[int] = (10, 100), kinds: Sequence[str] = ("long", "short"), cluster: str = ""
) -> None:
    """Print, for each kind of document, the corpora and their costs by stage, and then `assign` on a million texts."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for kind in kinds:
            corpora: list[dict[str, Any]] = []
            stages: dict[str, dict[str, Any]] = {}
            wholes = []
            for size in millions:
                project = folder / f"{kind}-{size}"
                counts = _generated(material, folder / "corpus.parquet", size * 10**6, kind == "short")
                costs = measure(
                    "run", folder / "corpus.parquet", "--out", project, "--lang", "en", "--cluster", cluster
                )
                wholes.append(costs["whole"])
                corpora.append(
                    {f"Million words, {kind} documents": size}
                    | {name: f"{count:,}" for name, count in counts.items()}
                    | {"Times as long": f"{wholes[-1].seconds / wholes[0].seconds:.1f}"}
                    | {"Times the CPU": f"{wholes[-1].cpu_seconds / wholes[0].cpu_seconds:.1f}"}
                )
                for stage, cost in costs.items():
                    stages.setdefault(stage, {"Stage": stage}).update(_cells(cost, f"{size}M: "))
            print_table(corpora)
            print_table(list(stages.values()))
        _generated(material, folder / "new.parquet", SHORT_WORDS * 10**6, short=True)
        costs = measure("assign", folder / "new.parquet", "--out", project, "--to", folder / "assigned.parquet")
        print_table([{"assign": f"a million short texts, topics of {project.name}M"} | _cells(costs["whole"], "")])


def _cells(cost: Cost, prefix: str) -> dict[str, str]:
    return {
        f"{prefix}seconds": f"{cost.seconds:.1f}",
        f"{prefix}CPU": f"{cost.cpu_seconds:.1f}",
        f"{prefix}MiB": f"{cost.peak_mib:,}",
    }


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--millions", nargs="+", type=int, default=[10, 100], help="the corpora's sizes, in words")
    options.add_argument("--kinds", nargs="+", choices=["long", "short"], default=["long", "short"])
    options.add_argument("--cluster", default="", help="a Dask scheduler on this machine; its workers are not measured")
    arguments = options.parse_args()
    print_scale(arguments.material, arguments.millions, arguments.kinds, arguments.cluster)


if __name__ == "__main__":
    main()

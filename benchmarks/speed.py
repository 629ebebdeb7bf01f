"""Time polytopic beside the peers, from raw text to topics. Every run has a new process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from common import LABELLED, last_json_line, parser, print_table

# As for the peers, imports and reading the file are left out. Loading our tagger is not.
TIMED = """
import json, sys, time, pyarrow.parquet as pq
from polytopic import TopicModel, analyse
texts = pq.read_table(sys.argv[1], filters=[("lang", "=", sys.argv[2])])["text"].to_pylist()
start = time.perf_counter()
analyse(texts, sys.argv[2]) if sys.argv[3] == "analyse" else TopicModel(sys.argv[2]).fit(texts)
print(json.dumps({"seconds": time.perf_counter() - start}))
"""


def whole_run(corpus: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "polytopic.pipelines", "run", str(corpus), "--out", folder]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise subprocess.CalledProcessError(status, command)
        # Linux counts peak memory in KiB.
        return {"seconds": time.perf_counter() - start, "peak": usage.ru_maxrss // 1024}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--corpora", nargs="+", default=["bbc", "20ng"], help="NAME or NAME:LANG")
    options.add_argument(
        "--peers", nargs="*", default=["nmf", "gensim-lda", "tomotopy"], help="paper needs SPACY_MODEL"
    )
    options.add_argument("--no-run", action="store_true", help="leave out the command line")
    options.add_argument("--runs", type=int, default=3)
    arguments = options.parse_args()
    for corpus, _, lang in (entry.partition(":") for entry in arguments.corpora):
        lang, path = lang or LABELLED.get(corpus, "en"), arguments.material.corpus(corpus)
        contenders: dict[str, Callable[[], dict[str, Any]]] = {
            "TopicModel.fit": partial(last_json_line, [sys.executable, "-c", TIMED, path, lang, "fit"]),
            "analyse": partial(last_json_line, [sys.executable, "-c", TIMED, path, lang, "analyse"]),
            **({} if arguments.no_run else {"polytopic run": partial(whole_run, path)}),
            **{peer: partial(arguments.material.peer, peer, corpus, lang) for peer in arguments.peers},
        }
        # In turns, so that a machine whose speed drifts treats all alike.
        turns = [{name: run() for name, run in contenders.items()} for _ in range(arguments.runs)]
        seconds = {name: median(turn[name]["seconds"] for turn in turns) for name in contenders}
        print_table(
            [
                {
                    corpus: name,
                    "Seconds": f"{taken:.2f}",
                    "Times our fit": f"{taken / seconds['TopicModel.fit']:.1f}",
                    "Peak MiB": max(turn[name].get("peak", "") for turn in turns),
                }
                for name, taken in seconds.items()
            ]
        )


if __name__ == "__main__":
    main()

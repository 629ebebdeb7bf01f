"""Print every figure of speed and memory. Needs Linux, and a machine that does nothing else."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from common import parser
from speed_commands import print_commands
from speed_python import CORPORA, print_features, print_fits, print_peers

PARTS = ("commands", "fits", "peers", "features", "methods", "scale")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options.add_argument("--corpora", nargs="+", default=CORPORA, metavar="NAME:LANG", help="for the fits")
    options.add_argument("--peers", nargs="+", default=["gensim-lda", "tomotopy"], help="paper needs SPACY_MODEL")
    options.add_argument("--runs", type=int, default=3)
    arguments = options.parse_args()
    material = arguments.material

    def script(name: str) -> None:
        subprocess.run([sys.executable, Path(__file__).with_name(name), material.folder], check=True)

    # The commands come first, since a child's peak memory starts from this process's.
    parts: dict[str, Callable[[], None]] = {
        "commands": partial(print_commands, material, arguments.runs),
        "fits": partial(print_fits, material, arguments.corpora, arguments.runs),
        "peers": partial(print_peers, material, arguments.peers),
        "features": partial(print_features, material),
        "methods": partial(script, "methods.py"),
        "scale": partial(script, "scale.py"),
    }
    for name, run in parts.items():
        if name in arguments.only:
            print(f"## {name.capitalize()}\n", flush=True)
            run()


if __name__ == "__main__":
    main()

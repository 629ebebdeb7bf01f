"""The `polytopic` command. It imports nothing heavy until the arguments are parsed."""

import argparse
import gc
import logging
import sys
from collections.abc import Sequence

from polytopic.errors import InputError
from polytopic.progress import progress

from .demo import DEMO_FOLDER
from .terminal import PrintableFormatter, say


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="polytopic",
        description="Find the topics of documents in English, French, German, Italian, Spanish and Hindi.",
        epilog="Exit status: 0 done, 2 the input or settings are at fault, 1 anything else.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, default_folder: str | None = None) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, argument_default=argparse.SUPPRESS)
        where = "the project folder" + (f" (default: {default_folder})" if default_folder else "")
        added.add_argument("--out", metavar="DIR", default=default_folder, required=not default_folder, help=where)
        return added

    command("demo", "Run everything on a model-written sample in six languages.", DEMO_FOLDER)

    run = command("run", "Add or update a corpus and find its topics. Without INPUT, run what the project lists.")
    run.add_argument("inputs", nargs="*", default=[], metavar="INPUT", help="a file, folder or glob, here or at s3://")
    run.add_argument(
        "--corpus", metavar="NAME", help="the corpus's name (default: the file's stem or the folder's name)"
    )
    paths = run.add_mutually_exclusive_group()
    for action, effect in (("add", "as well as"), ("replace", "instead of")):
        paths.add_argument(
            f"--{action}",
            dest="new_paths",
            action="store_const",
            const=action,
            help=f"read INPUT {effect} the corpus's sources",
        )
    run.add_argument("--force", action="store_true", help="accept a large loss of documents and failed checks, once")
    run.add_argument("--take-over", action="store_true", help="go on with the results of another folder in the storage")
    saved = run.add_argument_group("settings, which are saved in DIR/polytopic.toml")
    saved.add_argument("--storage", metavar="URL", help="keep the results at s3://BUCKET/PREFIX; '' brings them back")
    saved.add_argument("--cluster", metavar="URL", help="work on the Dask cluster at tcp://HOST:PORT; '' works here")
    saved.add_argument("--lang", help="the language to model: en, fr, de, it, es or hi (default: detected)")
    saved.add_argument(
        "--method",
        action="append",
        metavar="NAME",
        help="the topic method (default: community); repeat it or use commas for several, the main one first",
    )
    saved.add_argument(
        "--engine",
        action="append",
        metavar="[LANG=]ENGINE[:MODEL]",
        help="what finds the words: builtin (the default), spacy, stanza or udpipe; repeat it for each language",
    )
    saved.add_argument("--topics", type=int, metavar="N", help="how many topics (default: the documents decide)")
    saved.add_argument("--depth", type=int, metavar="N", help="levels of topics; 1 has no sub-topics (default: 2)")
    saved.add_argument("--unit", metavar="NAME", help="find topics among each document (the default), or sentence")
    saved.add_argument("--encoder", metavar="NAME", help="a sentence encoder's name or folder, for short texts")
    saved.add_argument("--preset", metavar="NAME", help="other defaults: paper is Community Topic as published")
    saved.add_argument("--seed", type=int, metavar="N", help="the random seed (default: 0)")
    for role in ("text", "id", "lang", "date", "label"):
        saved.add_argument(f"--{role}-column", metavar="NAME", help=f"the column to use as {role!r}")
    saved.add_argument("--table", "--sheet", metavar="NAME", help="the table of a DuckDB file, or a workbook's sheet")
    saved.add_argument("--date-order", metavar="ORDER", help="day-first or month-first, for dates like 04/09/2025")
    saved.add_argument("--carry", action="append", metavar="NAME", help="a column to keep in the warehouse; repeatable")
    saved.add_argument("--window-days", type=int, metavar="N", help="train on the last N days, and assign the rest")
    for name, effect in (
        ("keep-earlier", "keep documents that have left the sources"),
        ("frozen", "assign documents to the stored topics, and do not retrain"),
        ("warm-start", "start from the previous topics (the default)"),
    ):
        saved.add_argument(f"--{name}", action=argparse.BooleanOptionalAction, help=effect)

    assign = command("assign", "Give the documents of a file the stored topics. The project stays as it is.")
    assign.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, folder or glob, here or at s3://")
    assign.add_argument("--to", required=True, metavar="FILE.parquet", help="where to write the rows")
    assign.add_argument("--corpus", metavar="NAME", help="needed if the project has several")
    assign.add_argument("--model", metavar="NAME", help="(default: the corpus's main model)")
    for role in ("text", "id", "lang"):
        assign.add_argument(f"--{role}-column", metavar="NAME", help="(default: as for the corpus)")
    assign.add_argument("--table", "--sheet", metavar="NAME", help="(default: as for the corpus)")

    explore = command("explore", "Move through a project's topics in the terminal.")
    explore.add_argument("words", nargs="*", default=[], metavar="COMMAND", help="one command to run, such as: show 3")
    explore.add_argument("--corpus", metavar="NAME", help="needed if the project has several")
    explore.add_argument("--lang", help="(default: all for joint topics, else the language with most documents)")
    explore.add_argument("--model", metavar="NAME", help="joint, or a method's name (default: the main model)")

    compare = command("compare", "Try methods and numbers of topics on a corpus's stored terms. Its topics stay.")
    compare.add_argument("--corpus", metavar="NAME", help="needed if the project has several")
    compare.add_argument("--lang", help="(default: each of the corpus's languages)")
    for option, metavar, meaning in (
        (
            ("--methods", "--method"),
            "NAME",
            "such as lda,nmf (default: all, but embedding only if the corpus lists it)",
        ),
        (("--topics",), "N", "such as 5,10,auto, where auto leaves it to the method (default: as many as it has now)"),
    ):
        compare.add_argument(*option, action="extend", nargs="+", default=[], metavar=metavar, help=meaning)

    ui = command("ui", "Open the Dagster UI and daemon on a project, on 127.0.0.1.")
    ui.add_argument("--port", type=int, default=3000, help="(default: 3000)")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(_parser().parse_args(argv))
    # Imports make a million objects that stay, and the collector would pass over them again and again.
    gc.set_threshold(100_000)
    from . import commands

    handler = logging.StreamHandler()
    handler.setFormatter(PrintableFormatter())
    progress.handlers, progress.propagate = [handler], False
    progress.setLevel(logging.INFO)
    try:
        getattr(commands, arguments.pop("command"))(**arguments)
    except InputError as error:
        say(f"polytopic: {error.in_full}", file=sys.stderr)
        return 2
    except OSError as error:
        say(f"polytopic: {error}", file=sys.stderr)
        return 1
    return 0

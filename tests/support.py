"""Small corpora with known topics, and ways to write inputs and read results."""

import csv
import io
import json
import random
import re
from itertools import combinations, product

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from polytopic.corpus.documents import read_documents
from polytopic.corpus.sources import source_files
from polytopic.corpus.spool import Spool
from polytopic.pipelines.demo import demo_rows
from polytopic.settings import ReadSettings

LANGUAGES = ("de", "en", "es", "fr", "hi", "it")
THEMES = {
    "bak": "flour yeast dough oven crust butter sugar pastry",
    "sai": "mast anchor harbour rudder keel hull tide compass",
    "ast": "comet orbit planet telescope galaxy nebula eclipse meteor",
}


def planted(themes=THEMES, lang="en"):
    """For each theme, a document for every way to leave out two of its words."""
    return [
        {
            "id": f"{theme}{number:02}",
            "lang": lang,
            "text": " ".join(w for w in words if w not in left_out) + ".",
        }
        for theme, line in themes.items()
        for words in [line.split()]
        for number, left_out in enumerate(combinations(words, 2), 1)
    ]


MUSIC = planted({"mus": "violin cello flute trumpet oboe harp piano drum banjo"})
GERMAN = planted(
    {
        "gar": "Rose Tulpe Beet Hecke Rasen Spaten Erde Samen",
        "aut": "Motor Reifen Bremse Lenkrad Tank Kupplung Hupe Spiegel",
    },
    "de",
)


def demo(lang):
    return [row for row in demo_rows() if row["lang"] == lang]


def texts_of(rows):
    return [row["text"] for row in rows]


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
    else:
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_back(source, *columns, **options):
    """The chosen columns of each row that the reading step finds. `notes` alone gives its notes."""
    spool = Spool(io.BytesIO())
    settings = ReadSettings.checked({"sources": [str(source)], **options})
    table, notes = read_documents(source_files([source], source / "project"), settings, spool)
    found = table.to_pydict() | {"text": list(spool.read(range(len(table)))), "notes": notes}
    return list(zip(*(found[name] for name in columns), strict=True)) if len(columns) > 1 else found[columns[0]]


def add_settings(out, text):
    with (out / "polytopic.toml").open("a") as file:
        file.write(f"\n{text}\n")


def query(project, sql, *parameters):
    with duckdb.connect(project / "warehouse.duckdb", read_only=True) as database:
        return database.execute(sql, parameters).fetchall()


def topic_of(project):
    return dict(query(project, "SELECT doc_id, topic_id FROM current_topics"))


def stored_texts(project):
    """Each document's text by its id, read from the Parquet of the one revision that is stored."""
    sql = """SELECT doc_id, text FROM read_parquet(?, hive_partitioning = false) JOIN read_parquet(?) USING (text_hash)
        WHERE status != 'duplicate'"""
    globs = [f"{project}/data/{table}/**/*.parquet" for table in ("documents", "texts")]
    with duckdb.connect() as database:
        return dict(database.execute(sql, globs).fetchall())


def results(project):
    tables = ("documents", "topics", "topic_terms", "document_topics", "topic_metrics")
    columns = "COLUMNS(lambda name: name NOT LIKE 'source%')"
    return {table: query(project, f"SELECT {columns} FROM {table} ORDER BY ALL") for table in tables}


def stored_files(project):
    """The contents of all that a project stores, less Dagster's history."""
    paths = (path for path in project.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths if not path.relative_to(project).parts[0].startswith(".")}


def report_data(path):
    return re.search(r'\{"corpus":.*', path.read_text(encoding="utf-8"))[0]


def places_that_hold(project, *words):
    """The files of a project that hold any of the words, in any case and however they are packed, less its sources."""

    def content(path):
        if path.suffix == ".parquet":
            columns = (column.combine_chunks() for column in pq.ParquetFile(path).read().columns)
            return str([getattr(column, "dictionary", column).to_pylist() for column in columns])
        if path.suffix == ".duckdb":
            return str([query(path.parent, f"FROM {name}") for (name,) in query(path.parent, "SHOW TABLES")])
        return report_data(path) if path.suffix == ".html" else path.read_bytes().decode("latin-1")

    wanted = re.compile("|".join(map(re.escape, words)), re.IGNORECASE)
    paths = (path for path in project.rglob("*") if path.is_file() and path.suffix not in (".csv", ".jsonl"))
    return [str(path.relative_to(project)) for path in paths if wanted.search(content(path))]


def invented_words(count):
    """Nouns of no language, which no rule merges or drops."""
    words = ["".join(letters) + "ak" for letters in product("bdfgklmprt", "aiou", "lmnrv", "aiou", "bdgt")]
    return random.Random(0).sample(words, count)


def invented_themes(n_themes, texts_each):
    """Texts of six words of one theme and two that all themes share. Returns them and their themes."""
    words, chance = invented_words(12 * n_themes + 20), random.Random(0)
    themes = [theme for theme in range(n_themes) for _ in range(texts_each)]
    texts = [chance.sample(words[12 * t : 12 * t + 12], 6) + chance.sample(words[-20:], 2) for t in themes]
    return [" ".join(chance.sample(text, 8)) for text in texts], themes

import json
import re
from html import unescape

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from Stemmer import Stemmer

import polytopic
from polytopic.errors import InputError
from polytopic.pipelines.cli import main
from polytopic.report import details
from polytopic.report.layout import topic_places
from polytopic.report.masking import masked
from polytopic.report.words import SHOWN_TERMS, relevant_terms
from support import THEMES, demo, invented_themes, planted, query, stored_files, texts_of, write_rows


def tables_in(html):
    """The rows that a page holds, as its script unpacks them."""
    packed = json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', html, re.S)[1])["tables"]
    tables = {}
    for name, table in packed.items():
        tables[name], before = [], []
        for row in table["rows"]:
            before = before[: len(table["columns"]) - len(row)] + row
            tables[name].append(dict(zip(table["columns"], before, strict=True)))
    return tables


def report_of(project, corpus):
    return tables_in((project / "report" / f"{corpus}.html").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def news(tmp_path_factory):
    """The English demo, with positions for ids, as `TopicModel` has them."""
    folder = tmp_path_factory.mktemp("news")
    rows = [row | {"id": str(number)} for number, row in enumerate(demo("en"))]
    assert main(["run", str(write_rows(folder / "news.jsonl", rows)), "--out", str(folder)]) == 0
    return folder, rows


@pytest.mark.parametrize(
    "contact",
    [
        "ana.o'neil+x@mail.example.co.uk", "जया@डाक.भारत", "root@localhost",
        "ana [at] example.org", "+44 20 7946 0958", "(202) 555-0143",
        "06.39.98.12.34", "01 99 00 12 34", "030/23125-123", "+49 (0)30 23125123", "555-0143", "612 345 678",
        "+91-98765-43210", "९८७६५ ४३२१०", "202\u2011555\u20110143", "1 202 555 0143", "1.202.555.0143",
        "ana @ example.org", "ana(AT)example(dot)org", "ana\u200b@example.org", "ana&#x40;example.org",
        "r&d=ana.o\u2019neil@example.org", "(020) - 7946 0958", "020&nbsp;7946&nbsp;0958", "020\u22127946\u22120958",
        "020\u200b7946\u00ad0958", "020·7946·0958", "202\t555\n0143",
    ],
)  # fmt: skip
def test_contacts_are_masked(contact):
    assert masked(f"Ask {contact}, today.") in ("Ask [e-mail], today.", "Ask [number], today.")


@pytest.mark.parametrize(
    "text",
    [
        "on 2025-03-04 10:30", "am 04.03.2025", "in 1990-1995", "1 250 000 euros", "£1,250,000", "won 3-1", "@ana",
        "10 shares @ 4.50", "meet @ noon. Then",
    ],
)  # fmt: skip
def test_other_numbers_stay(text):
    assert masked(text) == text


def test_ids_that_are_contacts_are_masked_and_other_numbers_stay(tmp_path, command):
    forms = {"bak": "user{}@example.org", "sai": "+4420794609{}", "ast": "90000000{}"}
    rows = [row | {"id": forms[row["id"][:3]].format(row["id"][3:])} for row in planted()]
    assert command("run", write_rows(tmp_path / "p.jsonl", rows), "--out", tmp_path)[0] == 0
    shown = report_of(tmp_path, "p")
    numbers = {row["id"] for row in rows if row["id"].isdigit()}
    for name in ("typical", "documents"):
        ids = {row["doc_id"] for row in shown[name]}
        assert ids & numbers and ids - numbers == {"[e-mail]", "[number]"}
    assert len(shown["documents"]) == len(rows)


def test_no_cut_leaves_part_of_a_contact():
    contacts = f" zz{'z' * 50}@{'example.' * 9}org or 020 7946 0958" * 12
    texts = [f"{text} {'so ' * number}{contacts}" for number, text in enumerate(texts_of(planted()[::2]) * 2)]
    quoted = [row["text"] for row in tables_in(polytopic.TopicModel("en").fit(texts).report(texts).html)["typical"]]
    assert "[e-mail]" in str(quoted) and not re.search(r"zz|\d", str(quoted))


@given(st.integers(0, 1000))
def test_the_stored_terms_hold_the_best_at_every_stop_of_the_slider(seed):
    counts = np.random.default_rng(seed).geometric(0.1, size=(3, 200)) - 1
    for row, stored in zip(counts, relevant_terms(sparse.csr_array(counts), counts.sum(axis=0)), strict=True):
        held = np.flatnonzero(row)
        within, overall = row[held] / row.sum(), counts.sum(axis=0)[held] / counts.sum()
        for weight in (0, 0.35, 0.6, 1):
            relevance = weight * np.log(within) + (1 - weight) * np.log(within / overall)
            kept = relevance[np.isin(held, stored)]
            assert np.sort(kept)[-SHOWN_TERMS:] == pytest.approx(np.sort(relevance)[-SHOWN_TERMS:])


@pytest.mark.parametrize("n", [1, 2, 3, 12, 60])
def test_similar_topics_lie_close_and_none_covers_another(n):
    chance, group = np.random.default_rng(n), np.arange(n) % 3
    together, noise = np.equal.outer(group, group), chance.random((n, n))
    centres, radii = topic_places(together + 0.1 * (noise + noise.T), chance.integers(5, 500, n))
    distance, pairs = abs(np.subtract.outer(centres, centres)), ~np.eye(n, dtype=bool)
    assert np.isfinite(centres).all()
    assert (distance >= np.add.outer(radii, radii))[pairs].all()
    assert n < 4 or distance[together & pairs].mean() < 0.6 * distance[~together].mean()


def test_one_topic_has_one_number_in_every_output(tmp_path, command):
    rows = [row for row in planted() if not re.fullmatch("bak0[1-8]|sai0[1-4]", row["id"])]
    status, printed = command("run", write_rows(tmp_path / "p.csv", rows), "--out", tmp_path)
    assert status == 0 and f"Report     {tmp_path / 'report' / 'p.html'}" in printed
    shown = report_of(tmp_path, "p")
    stored = {
        table: pq.read_table(list(tmp_path.glob(f"data/{table}/**/*.parquet")), partitioning=None).to_pylist()
        for table in ("topic_terms", "topic_term_counts", "term_points", "document_topics", "excerpts")
    }
    for theme, size in (("bak", 20), ("sai", 24), ("ast", 28)):
        words = THEMES[theme].split()
        [(topic_id, n)] = query(
            tmp_path, "SELECT topic_id, count(*) FROM current_topics WHERE doc_id ^@ ? GROUP BY 1", theme
        )
        assert n == size
        assert query(tmp_path, "SELECT DISTINCT topic_id FROM topic_terms WHERE term IN ?", words) == [(topic_id,)]
        assert [row["n_documents"] for row in shown["topics"] if row["topic_id"] == topic_id] == [size]
        for table in (
            *stored.values(),
            *(shown[name] for name in ("terms", "counts", "points", "typical", "documents")),
        ):
            own = [row for row in table if row.get("term") in words or row.get("doc_id", "").startswith(theme)]
            assert {row["topic_id"] for row in own} == {topic_id}
        for row in (row for row in shown["counts"] if row["topic_id"] == topic_id):
            assert row["n_documents"] == row["n_all_documents"] == sum(row["term"] in r["text"] for r in rows)


def test_excerpts_quote_their_documents_and_mark_the_topics_terms(news):
    folder, rows = news
    excerpts = query(folder, "SELECT doc_id, topic_id, text, spans FROM excerpts")
    marks = []
    for doc_id, topic_id, text, spans in excerpts:
        assert text.strip("… ") in rows[int(doc_id)]["text"]
        assert topic_id in [span["topic_id"] for span in spans]
        marks += [(span["topic_id"], text[span["start"] : span["stop"]]) for span in spans]

    def normalised(pairs):
        topic_ids, words = zip(*pairs, strict=True)
        stems = (tuple(Stemmer("english").stemWords(terms)) for terms in polytopic.terms(words, "en"))
        return set(zip(topic_ids, stems, strict=True))

    assert normalised(marks) <= normalised(query(folder, "SELECT topic_id, term FROM topic_terms"))


def test_the_class_gives_the_same_report(news):
    folder, rows = news
    model = polytopic.TopicModel("en").fit(texts_of(rows))
    columns = {"labels": [row["label"] for row in rows], "dates": [row["date"] for row in rows]}
    own, of_run = tables_in(model.report(texts_of(rows), **columns).html), report_of(folder, "news")
    for name in own.keys() - {"about", "history", "lineage"}:
        assert own[name] == of_run[name], name
    assert own["trends"] and own["spread"]
    assert not any(row["text"] for row in tables_in(model.report().html)["typical"])


def test_a_loaded_model_counts_words_in_the_texts_it_is_given(tmp_path):
    texts = texts_of(planted())
    (model := polytopic.TopicModel("en").fit(texts)).save(tmp_path)
    loaded = polytopic.load(tmp_path)
    assert loaded.report(texts[::-1]).html == model.report(texts).html
    bare = tables_in(loaded.report().html)
    assert [row["n_documents"] for row in bare["topics"]] == [28] * 3 and len(bare["places"]) == 3
    with pytest.raises(InputError, match="fitted on"):
        loaded.chart("words", topic=0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "maps"}, "map"),
        ({"name": "cloud"}, "topic=0"),
        ({"name": "cloud", "topic": 9}, "no topic 9"),
        ({"name": "trends"}, "dates"),
        ({"name": "trends", "dates": ["2025-01-01"]}, "1 dates for 84"),
        ({"name": "typical", "topic": 0, "texts": ["flour"]}, "fitted on"),
    ],
)
def test_a_chart_that_cannot_be_drawn_says_why(arguments, message):
    with pytest.raises(InputError, match=message):
        polytopic.TopicModel("en").fit(texts_of(planted())).chart(**arguments)


def test_a_notebook_shows_the_topics_as_text():
    model = polytopic.TopicModel("en", seed_words={"<b>Bread</b>": ["flour", "yeast"]})
    assert model._repr_html_() is None
    html = model.fit(texts_of(planted()))._repr_html_()
    assert html.count("<tr>") == 4 and "<b>" not in html and "<b>Bread</b>" in unescape(html) and ">28<" in html


def test_the_report_does_not_grow_with_the_documents(monkeypatch):
    monkeypatch.setattr(details, "MOST_DOCUMENTS", 200)
    models = (polytopic.TopicModel("en", n_topics=4, depth=1).fit(invented_themes(4, n)[0]) for n in (100, 1000))
    small, large = (len(json.dumps(tables_in(model.report().html))) for model in models)
    assert large < 1.1 * small


def test_reports_follow_the_settings_and_the_corpora(tmp_path, command):
    rows = [row | {"text": f"Quietly, {row['text']}"} for row in planted()]
    source, settings = write_rows(tmp_path / "in" / "p.csv", rows), (out := tmp_path / "out") / "polytopic.toml"
    for name in ("../a <b>", "kept"):
        assert command("run", source, "--out", out, "--corpus", name)[0] == 0
    odd = out / "report" / "%2E%2E%2Fa%20%3Cb%3E.html"
    assert b"Quietly" in odd.read_bytes()
    written = odd.stat().st_mtime_ns
    assert command("run", "--out", out)[0] == 0 and odd.stat().st_mtime_ns == written

    (tmp_path / "out" / "report" / "a copy.html").write_bytes(odd.read_bytes())
    settings.write_text(f"[corpora.kept]\nsources = ['{source}']\nreport.excerpts = false\n", encoding="utf-8")
    assert command("run", "--out", out)[0] == 0
    assert sorted(path.name for path in (out / "report").iterdir()) == ["a copy.html", "kept.html"]
    assert b"Quietly" not in stored_files(out)[out / "report" / "kept.html"]
    assert query(out, "FROM excerpts") == [] and not list(out.glob("data/excerpts/**/*.parquet"))


def test_a_removed_document_leaves_the_report_and_its_tables(tmp_path, command):
    rows = [row | {"text": f"{row['text']} Signed ~{row['id']}~"} for row in planted()]
    out = tmp_path / "out"
    assert command("run", write_rows(tmp_path / "p.csv", rows), "--out", out)[0] == 0
    [(gone,)] = query(out, "SELECT doc_id FROM excerpts LIMIT 1")
    assert f"~{gone}~" in str(report_of(out, "p"))
    write_rows(tmp_path / "p.csv", [row for row in rows if row["id"] != gone])
    assert command("run", "--out", out)[0] == 0
    assert f"~{gone}~" not in str(report_of(out, "p"))
    for path in out.glob("data/**/*.parquet"):
        assert f"~{gone}~" not in str(duckdb.read_parquet(str(path)).fetchall()), path

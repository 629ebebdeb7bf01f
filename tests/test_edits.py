"""A user's edits follow their topics, what they hide is never published, and they move no figure of the fit."""

import re

import pytest

from support import GERMAN, MUSIC, THEMES, add_settings, demo, planted, query, report_data, topic_of

ROWS = planted()
SHOWN = "SELECT DISTINCT doc_id[:3], status, name FROM current_topics WHERE lang = 'en'"


def edit(out, scope, **themes):
    """Each theme's edit may name another's topic, as in "merge_into = {bak}"."""
    ids = {doc_id[:3]: topic_id for doc_id, topic_id in topic_of(out).items()}
    lines = (f"{ids[theme]}.{line.format(**ids)}" for theme, line in themes.items())
    add_settings(out, "\n".join([f"[corpora.p.edits.{scope}]", *lines]))


def in_report(out, words):
    return set(re.findall(r"\w+", report_data(out / "report" / "p.html").lower())) & set(words.split())


def assert_edited(out, printed):
    assert set(query(out, SHOWN)) == {
        ("bak", "ok", "Mine"),
        ("mus", "ok", "Mine"),
        ("sai", "hidden topic", None),
        ("ast", "ok", "Sky"),
    }
    assert not in_report(out, f"{THEMES['sai']} sai01") and "no topic for the edit" not in printed


EDITS = {"bak": 'name = "Mine"', "mus": "merge_into = {bak}", "sai": "hide = true", "ast": 'name = "Sky"'}


@pytest.mark.faults
def test_edits_follow_a_new_language_another_method_and_a_fresh_fit(out, night):
    night(ROWS + MUSIC)
    edit(out, "en", **EDITS)
    assert_edited(out, night(ROWS + MUSIC + GERMAN))
    assert_edited(out, night(ROWS + MUSIC + GERMAN, "--method", "nmf", "--topics", 6, "--no-warm-start"))
    assert "Everything is up to date" in night(ROWS + MUSIC + GERMAN)


def test_edits_of_joint_topics_follow_when_a_language_leaves_and_comes_back(out, night):
    night(ROWS + MUSIC + GERMAN)
    edit(out, "joint", **EDITS)
    for others in ([], GERMAN):
        assert_edited(out, night(ROWS + MUSIC + others))


def test_an_edit_without_an_heir_is_told_on_every_run_and_what_it_hid_stays_hidden(out, night):
    add_settings(out, f"[corpora.p.seed_words]\nBoth = {THEMES['bak'].split() + THEMES['sai'].split()}")
    edit(out, "en", sai="hide = true", ast='name = "Sky"')
    add_settings(out, '[corpora.p.edits.fr]\n0.name = "Nothing"')
    # The hidden topic is the larger part of the one that is left, which so takes its id.
    printed = night(rows := ROWS[8:56], "--method", "community", "--topics", 1)
    assert printed.count("no topic for the edit") == 3
    assert "Everything is up to date" in (again := night(rows)) and again.count("no topic for the edit") == 3
    assert {row[:2] for row in query(out, SHOWN)} == {("bak", "ok"), ("sai", "hidden topic")}
    assert not in_report(out, THEMES["sai"])
    next(out.glob("data/edit_anchors/**/*.parquet")).write_text("damaged")
    night(rows[1:])
    assert {row[:2] for row in query(out, SHOWN)} == {("bak", "ok"), ("sai", "hidden topic")}
    (settings := out / "polytopic.toml").write_text(settings.read_text().partition("[corpora.p.edits")[0])
    assert "no topic for the edit" not in night(rows)
    assert query(out, "SELECT count(*) FROM documents WHERE status = 'hidden topic'") == [(0,)]


def test_a_hidden_topics_words_are_in_no_part_of_the_report(out, night):
    night(ROWS + GERMAN, "--method", "community,implications")
    assert in_report(out, THEMES["sai"])
    edit(out, "joint", sai="hide = true", gar="hide = true", aut="hide = true")
    night(ROWS + GERMAN)
    assert not in_report(out, f"{THEMES['sai']} sai01 rose tulpe motor reifen")
    assert in_report(out, THEMES["bak"]) == set(THEMES["bak"].split())


def test_the_steps_of_refinement_list_no_hidden_document(out, night):
    listed = "SELECT DISTINCT doc_id[:3] FROM refinement_documents ORDER BY 1"
    add_settings(out, "[corpora.p.community]\niterative = true")
    night(ROWS)
    assert query(out, listed) == [("ast",), ("bak",), ("sai",)]
    edit(out, "en", sai="hide = true")
    night(ROWS)
    assert query(out, listed) == [("ast",), ("bak",)]


@pytest.mark.faults
def test_edits_move_no_figure_of_the_fit(out, night):
    def figures():
        whole = "topic_metrics WHERE topic_id IS NULL"
        return [query(out, f"FROM {t} ORDER BY ALL") for t in (whole, "language_consistency", "language_warnings")]

    night(rows := demo("en") + demo("fr") + demo("de"), "--force")
    before, unedited = figures(), (out / "polytopic.toml").read_text()
    sql = "SELECT topic_id FROM topics WHERE lang = 'en' AND level = 1 AND (model = 'joint') = ? ORDER BY 1"
    ids = {scope: query(out, sql, scope == "joint")[:5] for scope in ("joint", "en")}
    for scope, ((hidden,), (kept,), *merged) in ids.items():
        lines = [f"{hidden}.hide = true", *(f"{one}.merge_into = {kept}" for (one,) in merged)]
        (out / "polytopic.toml").write_text("\n".join([unedited, f"[corpora.p.edits.{scope}]", *lines]))
        assert "Warning: p" not in night(rows)
        assert figures() == before
        assert query(out, "SELECT count(*) > 0 FROM documents WHERE status = 'hidden topic'") == [(True,)]

import csv
import random
import re
import subprocess
import sys
from itertools import combinations

import duckdb
import pytest

import polytopic
from polytopic.pipelines.demo import demo_rows
from polytopic.report.notebook import CHARTS, TOPIC_CHARTS
from polytopic.report.page import page as report_page
from support import THEMES, add_settings, demo, planted, query, texts_of, write_rows

pytestmark = pytest.mark.browser

MARKUP = '</script><img src=x onerror="document.title=1"><b>bold</b> &amp; <!-- $data %{x}'
FORMULA = "=SUM(1,2)"


def run(folder, rows, *options):
    """In another process, since Dagster and Playwright each want this one's event loop."""
    source = write_rows(folder / "c.jsonl", rows)
    subprocess.run([sys.executable, "-m", "polytopic.pipelines", "run", source, "--out", folder, *options], check=True)
    return folder


@pytest.fixture(scope="module")
def demo_project(tmp_path_factory):
    """The demo, after a first revision that had no weather."""
    folder = run(tmp_path_factory.mktemp("demo"), [row for row in demo_rows() if row["label"] != "weather"])
    return run(folder, demo_rows())


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if the page logs an error or asks for anything but itself."""
    faults, pages = [], []

    def open_page(path, fragment="", **options):
        pages.append(page := browser.new_page(offline=True, **options))
        page.set_default_timeout(20_000)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on(
            "request", lambda request: request.url.startswith((path.as_uri(), "blob:")) or faults.append(request.url)
        )
        page.goto(f"{path.as_uri()}#{fragment}")
        return settled(page)

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def report(folder):
    [path] = (folder / "report").iterdir()
    return path


def settled(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 30)))")
    page.locator("[aria-busy]").first.wait_for(state="detached")
    return page


def tab(page, name):
    page.locator(".tabs").get_by_text(name).click()
    return settled(page)


def cards(page):
    return {card.get_attribute("id") for card in page.locator(".card").all()}


def downloaded(page, card):
    with page.expect_download() as download:
        page.locator(f"#{card} .csv").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_language_and_method_lists_what_sql_does(demo_project, visit):
    page = visit(report(demo_project))
    sql = "SELECT topic_id, name, n_documents FROM topics WHERE (model, lang, level) = (?, ?, 1) ORDER BY 3 DESC, 1"
    for model, lang in query(demo_project, "SELECT DISTINCT model, lang FROM topics ORDER BY ALL"):
        page.get_by_label("Method").select_option(model)
        settled(page).get_by_label("Language").select_option(lang)
        columns = (
            settled(page).locator(f"#topics tbody {part}").all_inner_texts()
            for part in (".id", ".name", "td:nth-child(4)")
        )
        assert [(int(i), name, int(n)) for i, name, n in zip(*columns, strict=True)] == query(
            demo_project, sql, model, lang
        )
    rows = downloaded(page, "topics")
    assert [(int(row["topic_id"]), row["name"], int(row["n_documents"])) for row in rows] == query(
        demo_project, sql, model, lang
    )


@pytest.mark.parametrize("options", [{}, {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}])
def test_each_section_of_the_demo_is_drawn_and_fits_the_screen(demo_project, visit, options):
    page = visit(report(demo_project), **options)
    expected = {
        "Overview": {"topics", "changes"},
        "Topics": {"words", "cloud", "typical", "graph", "trend", "spread", "neighbours", "counterparts"},
        "Maps": {"map", "network", "documents", "terms"},
        "Over time": {"trends", "each-trend", "flows"},
        "Languages": {"joint", "agreement-community", "agreement-joint", "single-language"},
    }
    for name, wanted in expected.items():
        assert cards(tab(page, name)) >= wanted
        for button in page.locator(".choices button").all():
            button.click()
        assert page.locator(".plot").count() == page.locator(".plot .svg-container").count()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
        assert not re.search(r"\b(NaN|undefined|null|false)\b|\[object", page.locator("main").inner_text())


def test_a_new_theme_shows_as_a_change(demo_project, visit):
    sql = "SELECT mode(name) FROM current_topics WHERE label = 'weather' AND lang = 'en'"
    [(name,)] = query(demo_project, sql)
    assert visit(report(demo_project)).locator("#changes tr", has_text=name).first.inner_text().startswith("New")


def test_the_keyboard_finds_a_topic_and_moves_its_slider(demo_project, visit):
    page = visit(report(demo_project))
    page.keyboard.press("Tab")
    page.keyboard.type("BANK")
    link = settled(page).locator("#found a").first
    for _ in range(12):
        if not link.evaluate("link => link === document.activeElement"):
            page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    [(topic_id,)] = query(demo_project, "SELECT mode(topic_id) FROM current_topics WHERE label = 'banking'")
    assert f"#topic={topic_id}&" in settled(page).url
    counts = "SELECT term FROM topic_term_counts WHERE model = 'joint' AND lang = 'en' AND topic_id = ? ORDER BY "
    for key, order in (("End", "n_documents DESC"), ("Home", "n_documents / n_all_documents DESC, n_documents DESC")):
        page.get_by_label("Relevance").press(key)
        best = query(demo_project, f"{counts} {order}, term LIMIT 15", topic_id)
        assert page.locator("#words td:first-child").all_inner_texts() == [term for (term,) in best]
    page.get_by_label("Language", exact=False).first.select_option("hi")
    assert f"#topic={topic_id}&lang=hi" in settled(page).url


def test_a_cloud_has_whole_words_that_do_not_touch(demo_project, visit):
    page = visit(report(demo_project), "topic=0&lang=hi")
    sql = "SELECT term FROM topic_terms WHERE (model, lang, topic_id) = ('joint', 'hi', 0) AND rank <= 40 ORDER BY rank"
    words = page.locator(".cloud text")
    assert words.all_text_contents() == [term for (term,) in query(demo_project, sql)]
    # A text's own box is higher than its letters, so this one is a line of its type, around the baseline.
    line = """word => {
        const [{ x, width }, y, size] = [word.getBBox(), +word.getAttribute("y"), +word.getAttribute("font-size")];
        return { left: x, right: x + width, top: y - 0.8 * size, bottom: y + 0.2 * size };
    }"""
    for lang in ("English", "Hindi"):
        page.get_by_label("Language").first.select_option(label=lang)
        boxes = settled(page).locator(".cloud text").evaluate_all(f"words => words.map({line})")
        for one, other in combinations(boxes, 2):
            beside = max(one["left"] - other["right"], other["left"] - one["right"])
            assert beside > 6 or max(one["top"] - other["bottom"], other["top"] - one["bottom"]) > 2


def test_a_click_on_the_map_opens_a_topic_in_the_same_colour(demo_project, visit):
    page = visit(report(demo_project), "view=maps")
    assert page.locator("#map .textpoint text:visible").count() == 2 * 6
    label = page.locator("#map .textpoint text").nth(1)
    topic_id, box = re.match(r"\d+", label.text_content())[0], label.bounding_box()
    colour = page.locator("#map .js-line").nth(1).evaluate("line => line.style.stroke")
    page.mouse.move(*(middle := (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)))
    page.locator("#map .hovertext").wait_for()
    page.mouse.click(*middle)
    page.wait_for_url(re.compile(f"#topic={topic_id}&"))
    assert (
        settled(page).locator("#words .filled").first.evaluate("bar => getComputedStyle(bar).backgroundColor") == colour
    )


def test_faults_between_languages_show(tmp_path, demo_project, visit):
    assert "warnings" not in cards(visit(report(demo_project), "view=languages"))
    rows = [row for row in demo_rows() if (row["lang"], row["label"]) != ("fr", "football")]
    german = [row for row in rows if row["lang"] == "de"]
    for row, text in zip(german, random.Random(0).sample(texts_of(german), len(german)), strict=True):
        row["text"] = text
    page = visit(report(run(tmp_path, rows)), "view=languages")
    assert set(page.locator("#warnings .alert").all_text_contents()) == {"German: ", "French: "}
    marked = page.locator("#agreement-community tbody tr")
    assert {row.locator("td").first.inner_text(): row.locator(".alert").count() for row in marked.all()} == {
        "German": 5, "English": 1, "French": 1, "Hindi": 1, "Italian": 1, "Spanish": 1,
    }  # fmt: skip
    french = page.locator("#joint th").all_inner_texts().index("French")
    assert page.locator("#joint tr", has_text="goal").locator("td").nth(french).locator(".alert").count() == 1


def test_hostile_text_stays_text(tmp_path, visit):
    rows = [
        row
        | {
            "id": f"{FORMULA}<i>{row['id']}</i>",
            "text": f"😀 {row['text']} {MARKUP} Call +44 20 7946 0958 or ana@example.org\u2028",
            "label": MARKUP if number % 2 else FORMULA,
            "date": f"2025-0{number % 3 + 1}-15",
            "__proto__": f"<u>{number % 2}</u>",
            "agent": f"agent{number % 2}@example.org",
        }
        for number, row in enumerate(planted())
    ]
    corpus = "<b>$title"
    run(tmp_path, rows[1:], "--corpus", corpus, "--carry", "__proto__", "--carry", "agent")
    with (tmp_path / "polytopic.toml").open("a", encoding="utf-8") as settings:
        settings.write(f"\n[corpora.'{corpus}'.edits.en]\n0.name = '{MARKUP}'\n1.name = '{FORMULA}'\n")
    path = report(run(tmp_path, rows, "--corpus", corpus))
    assert not re.search("7946|example.org", path.read_text(encoding="utf-8").split('<script id="plotly"')[0])

    page = visit(path)
    assert {row["name"] for row in downloaded(page, "topics")} > {MARKUP, f"'{FORMULA}"}
    for name in ("Overview", "Maps", "Over time", "Topics"):
        assert MARKUP[:14] in tab(page, name).locator("main").text_content()
        assert page.locator("body :is(img, b, i, u)").count() == 0
    page.locator(".side a", has_text=MARKUP).click()
    assert settled(page).locator(".heading h2").inner_text() == MARKUP
    assert all(f"{MARKUP} Call [number] or [e-mail]" in text for text in page.locator("blockquote").all_inner_texts())
    assert set(page.locator("mark").all_inner_texts()) in [set(words.split()) for words in THEMES.values()]
    assert {row["value"] for row in downloaded(page, "spread")} == {MARKUP, f"'{FORMULA}", "<u>0</u>", "<u>1</u>"}
    assert all(row["doc_id"].startswith("'=") for row in downloaded(page, "typical"))
    page.get_by_role("searchbox").fill(MARKUP)
    assert settled(page).locator("#found a").count() == 1
    assert page.title() == f"Topics of {corpus}"
    assert "no topic <b>" in visit(path, "topic=<b>&view=constructor&lang=x").locator("#missing").inner_text()


def test_rules_show_as_sql_has_them_and_stay_text(tmp_path, visit):
    run(tmp_path, demo("en"), "--method", "implications")
    with duckdb.connect(tmp_path / "warehouse.duckdb") as database:
        database.execute(
            "UPDATE implication_rules SET premise = [?], premise_counts = [4], conclusion = list_resize([?], 9,"
            " 'more'), conclusion_counts = list_resize([1], 9, 1) WHERE (topic_id, rank) = (0, 1)",
            [MARKUP, FORMULA],
        )
        report(tmp_path).write_text(report_page(database, "c"), "utf-8")
    page = visit(report(tmp_path), viewport={"width": 360, "height": 740})
    assert page.locator("#prototypes .name").all_inner_texts() == page.locator("#topics .name").all_inner_texts()
    [(n_rules,)] = query(tmp_path, "SELECT value::INT FROM topic_metrics WHERE metric = 'basis_rules'")
    assert f"has {n_rules:,} rules that hold in at least 3 texts" in page.locator("#prototypes .note").inner_text()
    for card, shown in (("prototypes", page), ("rules", visit(report(tmp_path), "topic=0"))):
        cells = shown.locator(f"#{card} tbody tr").first.locator("td").all_inner_texts()
        assert cells[1:3] == [f"{MARKUP} ×4", f"{FORMULA}{' + more' * 5} + …"]
        assert shown.locator("body :is(img, b)").count() == 0
        assert shown.evaluate("document.documentElement.scrollWidth <= innerWidth")
    first, *rest = downloaded(shown, "rules")
    assert first["conclusion"].startswith(f"'{FORMULA}")
    sql = "SELECT array_to_string(premise, ' + '), support FROM implication_rules WHERE topic_id = 0 ORDER BY rank"
    assert rest and [(row["premise"], int(row["support"])) for row in rest] == query(tmp_path, sql)[1:10]


def test_sections_without_data_are_absent(tmp_path, visit):
    page = visit(report(run(tmp_path, planted())))
    assert page.locator(".tabs a").all_inner_texts() == ["Overview", "Topics", "Maps"]
    assert page.locator("select:visible").count() == 0 and cards(page) == {"topics"}
    assert cards(tab(page, "Topics")) <= {"words", "cloud", "typical", "graph"}


def test_a_notebook_shows_each_chart_and_the_report(tmp_path, visit):
    rows = demo("en")
    model = polytopic.TopicModel("en", n_topics=3).fit(texts_of(rows))
    given = {"texts": texts_of(rows), "dates": [row["date"] for row in rows]}
    for name in (*CHARTS, *TOPIC_CHARTS):
        model.chart(name, topic=0, **given).save(tmp_path / "chart.html")
        page = visit(tmp_path / "chart.html")
        assert cards(page) == {name}
        if name == "hierarchy":
            page.locator(".slice text", has_text=model.topic(0).name).click(force=True)
            page.locator(".pathbar", has_text="All topics").wait_for()
        page.close()
    (notebook := tmp_path / "notebook.html").write_text(
        f'<meta charset="utf-8">{model.report()._repr_html_()}', "utf-8"
    )
    frame = visit(notebook).frame_locator("iframe")
    frame.locator("#topics a").nth(1).click()
    frame.locator("#graph .svg-container").wait_for()
    assert frame.locator(".heading h2").inner_text() == model.topic(1).name
    frame.get_by_role("searchbox").press_sequentially("bank")
    frame.locator("#found h2", has_text="“bank”").wait_for()


def test_methods_are_compared_and_switched(tmp_path, visit):
    run(tmp_path, demo("en"), "--method", "nmf,community")
    assert cards(tab(visit(report(tmp_path)), "Methods")) == {"sweep"}
    options = "compare", "--out", tmp_path, "--methods", "community,nmf", "--topics", "3,6,1500"
    subprocess.run([sys.executable, "-m", "polytopic.pipelines", *options], check=True)

    page = tab(visit(report(tmp_path), viewport={"width": 360, "height": 740}), "Methods")
    assert cards(page) == {"comparison", "coherence", "method-agreement", "sweep"}
    assert page.get_by_label("Method", exact=False).first.locator("option").all_inner_texts() == ["nmf", "community"]
    stored = query(tmp_path, "SELECT model, n_topics, npmi FROM comparison WHERE note IS NULL ORDER BY 1, topics_asked")
    shown = [float(text) for text in page.locator("#comparison td:nth-child(4)").all_inner_texts() if text]
    assert shown == pytest.approx([npmi for *_, npmi in stored], abs=0.001)
    drawn = page.locator("#coherence .plot").evaluate("plot => plot.data.flatMap(l => l.x.map(x => [l.name, x]))")
    assert drawn == sorted([model, n_topics] for model, n_topics, _ in stored)
    assert "nmf cannot find 1500 topics" in page.locator("#comparison").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not re.search(r"\b(NaN|undefined|null|false)\b|\[object", page.locator("main").inner_text())


def test_every_view_opens_without_hidden_topics_and_removed_words(tmp_path, visit):
    rows = demo("en") + demo("fr")
    run(tmp_path, rows, "--method", "community,nmf")
    sql = "SELECT mode(topic_id) FROM current_topics WHERE label = 'football'"
    add_settings(tmp_path, f"[corpora.c.edits.joint]\n{query(tmp_path, sql)[0][0]}.hide = true")
    run(tmp_path, [row for row in rows if row["label"] != "weather"], "--frozen")
    for model in ("joint", "community", "nmf"):
        page = visit(report(tmp_path), f"lang=en&model={model}")
        for name in ("Topics", "Maps", "Over time", "Languages"):
            assert not re.search(r"goalkeeper|§|undefined|NaN", tab(page, name).inner_text("body"))
        for (topic_id,) in query(tmp_path, "SELECT topic_id FROM topics WHERE lang = 'en' AND model = ?", model):
            page.evaluate(f"location.hash = 'lang=en&model={model}&topic={topic_id}'")
            assert "goalkeeper" not in settled(page).inner_text("body")

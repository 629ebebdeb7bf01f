"""The real engines: spaCy with its small English model, Stanza and UDPipe with models trained here."""

import json
import shutil
import socket
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import polytopic
from engine_models import train_stanza, train_udpipe
from polytopic import InputError, TextSettings, TopicModel, analyse, terms
from polytopic.settings.engines import engine_for
from polytopic.text.analysis import token_table
from polytopic.texts import as_texts, hash_texts
from support import demo, planted, query, texts_of, write_rows

pytestmark = pytest.mark.engines
MICE = "The mice ate the bread."
NEW_YORK = "The bakers saw New York."


@pytest.fixture(scope="module", autouse=True)
def offline():
    """Refuse every look-up and connection, and fail even if a library swallows the refusal."""
    attempts = []

    def refuse(*arguments, **_):
        attempts.append(arguments)
        raise OSError("The tests are offline.")

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        patch.setattr(socket, "getaddrinfo", refuse)
        patch.setattr(socket.socket, "connect", refuse)
        yield
    assert not attempts


@pytest.fixture(scope="module")
def spacy():
    pytest.importorskip("spacy")
    pytest.importorskip("en_core_web_sm")
    return "spacy"


@pytest.fixture(scope="module")
def stanza(tmp_path_factory):
    pytest.importorskip("stanza")
    return f"stanza:{train_stanza(tmp_path_factory.mktemp('stanza'))}"


@pytest.fixture(scope="module")
def udpipe(tmp_path_factory):
    pytest.importorskip("spacy_udpipe")
    return f"udpipe:{train_udpipe(tmp_path_factory.mktemp('udpipe'))}"


@pytest.fixture(scope="module", params=["spacy", "stanza", "udpipe"])
def engine(request):
    return request.getfixturevalue(request.param)


def rows(text, engine, *columns):
    table = analyse([text], "en", engine=engine)
    return list(zip(*(table[name].to_pylist() for name in columns), strict=True))


def test_tokens_have_tags_and_lemmas(engine):
    assert rows(f"{MICE} The bakers saw the ovens.", engine, "sentence", "form", "pos", "term")[:8] == [
        (0, "The", "DET", None),
        (0, "mice", "NOUN", "mouse"),
        (0, "ate", "VERB", "eat"),
        (0, "the", "DET", None),
        (0, "bread", "NOUN", "bread"),
        (0, ".", "PUNCT", None),
        (1, "The", "DET", None),
        (1, "bakers", "NOUN", "baker"),
    ]


@pytest.mark.parametrize("texts", [[], [""], [None, " \n", MICE]])
def test_the_table_is_that_of_the_built_in_analysis(engine, texts):
    ours, theirs = analyse(texts, "en"), analyse(texts, "en", engine=engine)
    assert theirs.schema == ours.schema
    assert theirs.select(["doc", "sentence", "form"]) == ours.select(["doc", "sentence", "form"])
    arguments = as_texts(texts), hash_texts(as_texts(texts)), "en", TextSettings()
    assert token_table(*arguments, engine_for(engine, "en")).schema == token_table(*arguments).schema


def test_lemmas_can_be_turned_off(engine):
    assert terms([MICE], "en", TextSettings(merge_inflections=False), engine) == [["mice", "ate", "bread"]]


def test_the_users_word_lists_apply(engine):
    text = TextSettings(stop_words=["Breads"], synonyms={"rodent": ["mouse"]})
    assert terms([MICE], "en", text, engine) == [["rodent", "eat"]]
    assert terms([MICE], "en", TextSettings(stop_words=["eat"]), engine) == [["mouse", "bread"]]


def test_the_users_words_come_before_names(spacy):
    for text, expected in [
        (TextSettings(stop_words=["new york"]), []),
        (TextSettings(synonyms={"NYC": ["New York"]}), ["nyc"]),
        (TextSettings(protected_terms=["York"]), ["new", "york"]),
    ]:
        assert terms(["In New York."], "en", text, spacy) == [expected]


@pytest.mark.parametrize("name", ["spacy", "stanza"])
def test_a_name_is_one_term_and_a_date_is_not(name, request):
    engine = request.getfixturevalue(name)
    assert rows(NEW_YORK, engine, "form", "term")[3:5] == [("New", "new york"), ("York", None)]
    assert "winter" in terms(["Bakers ate last winter."], "en", engine=engine)[0]


def test_a_name_loses_its_article_and_is_shown_as_written(spacy):
    assert terms(["She flew to the United States of America."], "en", engine=spacy) == [
        ["fly", "united states of america"]
    ]
    texts = [f"The {row['text'][:-1]} is in the United States of America." for row in planted()[:28]]
    model = TopicModel(engine=spacy, text=TextSettings(phrases=False)).fit(texts + texts_of(planted()[28:]))
    assert any("United States of America" in words for words in model.top_words(20).values())


@pytest.mark.parametrize("name", ["stanza", "udpipe"])
def test_contractions_keep_their_written_form(name, request):
    found = rows("The sailors wanna see boats. The boats cannot sail.", request.getfixturevalue(name), "form", "pos")
    assert (found[2], found[8:10]) == (("wanna", "VERB"), [("can", "AUX"), ("not", "PART")])


def test_links_and_codes_stay_whole(spacy):
    text = "<p>Mail jo-ann@shop.example about the XR-200 #printers, @help_desk: see http://a.example/fax-toner"
    assert terms([text + " and ORD-1234567 &amp; ink.</p>"], "en", engine=spacy) == terms(
        ["Mail about the XR-200 printer: see ink."], "en"
    )


@given(words=st.lists(st.text("aZé9#@.'-!🙂 \n\t\x00\u00a0\u2003क़ि", max_size=6), max_size=8))
def test_tokens_hold_the_whole_text_in_order(engine, words):
    text = " ".join(words)
    written = ["".join(analyse([text], "en", engine=name)["form"].to_pylist()) for name in (engine, "builtin")]
    assert len({"".join(filter(str.isalnum, forms)) for forms in written}) == 1


def test_a_texts_tokens_depend_on_no_other_text_or_thread(engine, monkeypatch):
    texts = texts_of(demo("en"))[::20]
    alone = [analyse([text], "en", engine=engine).drop_columns("doc") for text in texts]
    assert analyse(texts, "en", engine=engine).drop_columns("doc") == pa.concat_tables(alone)
    monkeypatch.setattr("polytopic.texts.SHARD_BYTES", 500)
    with ThreadPoolExecutor(3) as pool:
        for together in pool.map(lambda _: analyse(texts, "en", engine=engine), range(3)):
            assert together.drop_columns("doc") == pa.concat_tables(alone)


def test_a_text_may_be_longer_than_spacys_limit(spacy):
    from spacy import blank

    sentence = f"The mice ate the {'bread' * 19}. "
    count = blank("en").max_length // len(sentence) + 1
    table = analyse([sentence * count], "en", engine=spacy)
    assert table["form"].to_pylist().count("mice") == count
    assert len(table) == 6 * count


def test_the_command_and_the_class_agree(engine, command, tmp_path):
    documents = demo("en")[::4]
    source, out = write_rows(tmp_path / "news.jsonl", documents), tmp_path / "out"
    assert command("run", source, "--out", out, "--engine", f"en={engine}")[0] == 0
    saved = tomllib.loads((out / "polytopic.toml").read_text())["corpora"]["news"]
    assert saved["engine"] == {"en": engine}

    model = TopicModel(engine=engine).fit(texts_of(documents))
    main_terms = "topic_terms NATURAL JOIN topics WHERE level = 1"
    stored = query(out, f"SELECT topic_id, list(term ORDER BY rank) FROM {main_terms} GROUP BY ALL")
    assert dict(stored) == model.top_words(50) != TopicModel().fit(texts_of(documents)).top_words(50)
    assert len(model.evaluate(texts_of(documents)))
    model.save(tmp_path / "model")
    assert polytopic.load(tmp_path / "model").predict(texts_of(documents)).tolist() == model.labels_.tolist()


@pytest.fixture
def spacy_folder(spacy, tmp_path):
    import en_core_web_sm

    en_core_web_sm.load(exclude=["ner"]).to_disk(tmp_path / "pipeline")
    return tmp_path / "pipeline"


def edit_meta(folder, **changes):
    (folder / "meta.json").write_text(json.dumps(json.loads((folder / "meta.json").read_text()) | changes))


def test_tokens_are_made_again_only_for_another_model_or_version(spacy_folder, command, tmp_path, monkeypatch):
    write_rows(tmp_path / "a.jsonl", planted())
    (tmp_path / "polytopic.toml").write_text('[corpora.a]\nsources = ["a.jsonl"]\nengine = "spacy:./pipeline"\n')

    def tokens_were_made():
        status, printed = command("run", "--out", tmp_path)
        assert status == 0
        return any(" tokens " in line and "up to date" not in line for line in printed.splitlines())

    assert tokens_were_made()
    assert not tokens_were_made()
    edit_meta(spacy_folder, description="trained further")
    assert tokens_were_made()
    monkeypatch.setattr("polytopic.text.engines.models.version", lambda package: "99")
    assert tokens_were_made()


def test_a_saved_model_knows_its_engine(spacy_folder, tmp_path, monkeypatch):
    texts = texts_of(planted())
    monkeypatch.chdir(tmp_path)
    model = TopicModel(engine="spacy:./pipeline").fit(texts)
    model.save("model")
    moved = shutil.move(spacy_folder, tmp_path / "moved")
    assert polytopic.load("model").top_words() == model.top_words()
    with pytest.raises(InputError, match="holds no spaCy model"):
        polytopic.load("model").predict(texts)
    assert polytopic.load("model", engine="spacy:./moved").predict(texts).tolist() == model.labels_.tolist()
    for other in ("builtin", "spacy"):
        with pytest.raises(InputError, match="fitted with"):
            polytopic.load("model", engine=other).predict(texts)

    monkeypatch.setattr("polytopic.text.engines.models.version", lambda package: "99")
    with pytest.warns(UserWarning, match="spacy 99"):
        polytopic.load("model", engine=f"spacy:{moved}").predict(texts)


def test_stanza_and_udpipe_find_models_by_name(stanza, udpipe, tmp_path, monkeypatch):
    from spacy_udpipe.utils import LANGUAGES

    monkeypatch.setattr("stanza.resources.common.DEFAULT_MODEL_DIR", stanza.partition(":")[2])
    monkeypatch.setattr("spacy_udpipe.utils.MODELS_DIR", str(tmp_path))
    shutil.copy(f"{udpipe.partition(':')[2]}/tiny.udpipe", tmp_path / LANGUAGES["en"])
    for engine in ("stanza", "stanza:default", "udpipe", "udpipe:en"):
        assert terms([MICE], "en", engine=engine) == [["mouse", "eat", "bread"]]


@pytest.mark.parametrize(
    ("choice", "advice"),
    [
        ("spacy:en_absent_sm", "-m spacy download en_absent_sm"),
        ("stanza", "-c \"import stanza; stanza.download('en', package='default')\""),
        ("udpipe", "-c \"import spacy_udpipe; spacy_udpipe.download('en')\""),
    ],
)
def test_a_missing_model_gets_its_command(choice, advice, spacy, stanza, udpipe, command, tmp_path, monkeypatch):
    monkeypatch.setattr("stanza.resources.common.DEFAULT_MODEL_DIR", str(tmp_path))
    monkeypatch.setattr("spacy_udpipe.utils.MODELS_DIR", str(tmp_path))
    source = write_rows(tmp_path / "a.jsonl", planted())
    status, printed = command("run", source, "--out", tmp_path / "out", "--engine", choice)
    assert status == 2
    assert printed.endswith(f"{sys.executable} {advice}\n")


def test_unusable_models_are_named(spacy_folder, stanza, udpipe, tmp_path):
    from spacy import blank

    blank("en").to_disk(tmp_path / "blank")
    (tmp_path / "cut.udpipe").write_bytes(b"\x05short")
    shutil.copytree(stanza.partition(":")[2], tmp_path / "stanza")
    (tmp_path / "stanza/en/pos/tiny.pt").write_bytes(b"short")
    (spacy_folder / "tagger/model").write_bytes(b"short")
    for lang, engine, cause in [
        ("hi", "spacy", "no model for 'hi'"),
        ("fr", "spacy:en_core_web_sm", "not for 'fr'"),
        ("en", f"spacy:{tmp_path}/blank", "tags no parts of speech"),
        ("en", f"spacy:{spacy_folder}", "cannot load"),
        ("en", f"stanza:{tmp_path}/stanza", "cannot load"),
        ("fr", stanza, r"stanza.download\('fr', model_dir="),
        ("en", f"udpipe:{tmp_path}/cut.udpipe", "cannot load"),
        ("en", f"udpipe:{tmp_path}/nowhere", "no UDPipe models"),
        ("en", "udpipe:fr", "no model 'fr' for 'en'"),
    ]:
        with pytest.raises(InputError, match=cause):
            analyse([MICE], lang, engine=engine)

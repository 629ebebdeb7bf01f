"""All about engines that needs none of them installed."""

import sys
from importlib.metadata import PackageNotFoundError
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polytopic import InputError, TextSettings, TopicModel, terms
from polytopic.settings.engines import EngineChoice, engine_for, from_options
from polytopic.text.engines import tokens
from polytopic.text.rules import rules_for
from support import planted, stored_files, write_rows


def test_each_language_has_its_engine(tmp_path):
    setting = {"en": "spaCy:en_core_web_md", "de": "udpipe:models/de.udpipe", "Hindi": "stanza", "it": "builtin"}
    assert [engine_for(setting, lang, tmp_path) for lang in ("en", "de", "hi", "it", "fr")] == [
        EngineChoice("spacy", "en", "en_core_web_md"),
        EngineChoice("udpipe", "de", tmp_path / "models/de.udpipe"),
        EngineChoice("stanza", "hi", None),
        None,
        None,
    ]


def test_options_become_a_setting_that_holds_from_any_folder():
    assert from_options(["spacy:./a=b"]) == f"spacy:{Path.cwd() / 'a=b'}"
    assert from_options(["hi=stanza"]) == {"hi": "stanza"}
    both = from_options(["hi=stanza", "spacy"])
    assert (both["hi"], both["en"], both["fr"]) == ("stanza", "spacy", "spacy")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("stansa", "Did you mean 'stanza'"),
        (3, "no engine '3'"),
        ({"nl": "spacy"}, "'nl' is not supported"),
        ({"fr": "nltk"}, "no engine 'nltk'"),
        ("builtin:large", "takes no model"),
    ],
)
def test_a_mistake_is_named(setting, message):
    with pytest.raises(InputError, match=message):
        TopicModel(engine=setting)
    with pytest.raises(InputError, match=message):
        terms(["A text."], "en", engine=setting)


@pytest.mark.parametrize("engine", ["spacy", "stanza", "udpipe"])
def test_a_missing_extra_gets_its_command_and_changes_nothing(engine, command, tmp_path, monkeypatch):
    def not_installed(package):
        raise PackageNotFoundError(package)

    monkeypatch.setattr("polytopic.text.engines.models.version", not_installed)
    out = tmp_path / "out"
    command("run", write_rows(tmp_path / "a.jsonl", planted()), "--out", out)
    results = {path: content for path, content in stored_files(out).items() if path.parent.name != "_staged"}
    status, printed = command("run", "--out", out, "--engine", engine)
    assert status == 2
    assert printed.endswith(f'{sys.executable} -m pip install "polytopic[{engine}]"\n')
    assert results.items() <= stored_files(out).items()


def test_inflections_can_stay_apart():
    text = ["The bakers' ovens."]
    assert terms(text, "en", TextSettings(merge_inflections=False)) == [["bakers", "ovens"]]
    assert terms(text, "en") == [["baker", "oven"]]
    assert terms(["Maße und Masse"], "de", TextSettings(merge_inflections=False)) == [["maße", "masse"]]


@given(text=st.text("ab. \n", max_size=60))
def test_passages_are_short_and_lose_nothing(text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokens, "LONGEST_PASSAGE", 8)
        passages = list(tokens.passages_of(text, rules_for("en")))
    assert all(0 < len(passage) <= 8 for passage in passages)
    assert "".join(passages).replace(" ", "") == "".join(text.split())
    if all(len(word) < 8 for word in text.split()):
        assert " ".join(passages).split() == text.split()

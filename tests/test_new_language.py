"""The steps of docs/languages.md, on a copy of the package."""

import json
import shutil
import subprocess
import sys
from itertools import permutations
from pathlib import Path

ROOT = Path(__file__).parents[1]
RULES = """
script = "Latin"
stemmer = "portuguese"
adjectives_follow = true
endings = "/s ão/ões al/ais"
irregular = "pão/pães"
"""
THEMES = [["pão", "forno", "bolo", "limão", "doce"], ["barco", "porto", "canal", "mastro", "leme"]]
PLURALS = {"pão": "pães", "limão": "limões", "canal": "canais"}
FIT = """
import json, sys, polytopic
model = polytopic.TopicModel("pt", text={"phrases": False}).fit(json.load(sys.stdin))
print(json.dumps([polytopic.terms(["Os pães e os limões"], "pt"), model.top_words()]))
"""


def test_a_seventh_language_takes_no_code(tmp_path):
    package = tmp_path / "polytopic"
    for folder, target in (("polytopic", ""), ("lang_resources", "lang_resources"), ("stopwords", "stopwords")):
        shutil.copytree(ROOT / folder, package / target)
    (folder := package / "lang_resources" / "pt").mkdir()
    (folder / "rules.toml").write_text(RULES, encoding="utf-8")
    (folder / "connectors.txt").write_text("de do da", encoding="utf-8")
    (package / "stopwords" / "pt.txt").write_text("o os e de do da com", encoding="utf-8")

    sentences = [
        [("o", "DET"), (a, "NOUN"), ("combina", "VERB"), ("com", "ADP"), ("o", "DET"), (b, "NOUN"), ("e", "CCONJ"),
         ("os", "DET"), (PLURALS.get(c, f"{c}s"), "NOUN"), (".", "PUNCT")]
        for theme in THEMES
        for a, b, c in permutations(theme, 3)
    ]  # fmt: skip
    (treebanks := tmp_path / "treebanks" / "pt").mkdir(parents=True)
    blocks = (
        "".join(f"{n}\t{form}\t_\t{tag}" + "\t_" * 6 + "\n" for n, (form, tag) in enumerate(s, 1)) for s in sentences
    )
    (treebanks / "mine-train.conllu").write_text("\n".join(blocks), encoding="utf-8")

    def python(*arguments, **options):
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, text=True, **options)

    python("-m", "polytopic.lang_resources.train", "treebanks", "pt")
    texts = [" ".join(form for form, _ in sentence) for sentence in sentences]
    terms, topics = json.loads(python("-c", FIT, input=json.dumps(texts)))
    assert terms == [["pão", "limão"]]
    assert sorted(map(sorted, topics.values())) == sorted(map(sorted, THEMES))

from polytopic.lang_resources.train import tagged_tokens, train, training_files
from polytopic.lang_resources.treebanks import read_treebank
from polytopic.text.normalise import fold
from polytopic.text.rules import rules_for
from polytopic.text.tagger import UPOS


def write_treebank(path, sentences):
    blocks = [
        "".join(f"{n}\t{form}\t_\t{tag}\t_\t_\t_\t_\t_\t_\n" for n, (form, tag) in enumerate(words, 1))
        for words in ([word.split("/") for word in sentence.split()] for sentence in sentences)
    ]
    path.write_text("\n".join(blocks), encoding="utf-8")
    return list(read_treebank(path))


def test_a_trained_tagger_uses_context(tmp_path):
    words = ["walk", "drink", "cook", "plan", "talk", "fish"]
    sentences = [f"they/PRON {a}/VERB the/DET {b}/NOUN ./PUNCT" for a in words for b in words]
    treebank, rules = write_treebank(tmp_path / "a-train.conllu", sentences), rules_for("en")
    tagger = train(treebank, rules)
    tokens, _ = tagged_tokens(write_treebank(tmp_path / "b.conllu", ["they/X zorb/X the/X zorb/X ./X"]), rules)
    tags = tagger.tag(tokens, fold(tokens.forms.to_pylist(), rules))
    assert [UPOS[tag] for tag in tags] == ["PRON", "VERB", "DET", "NOUN", "PUNCT"]


def test_test_files_and_restricted_treebanks_are_never_trained_on(tmp_path):
    for name in ("a-train", "a-dev", "a-test", "b-nc-train", "c-acad-train", "sample-full"):
        (tmp_path / f"{name}.conllu.gz").touch()
    assert [path.name for path in training_files(tmp_path)] == ["a-dev.conllu.gz", "a-train.conllu.gz"]

"""Tiny Stanza and UDPipe models, trained offline on a few model-written sentences."""

import json

# form/tag/lemma/entity. A contraction is written before "=", and its words after it.
SENTENCES = [
    "The/DET/the mice/NOUN/mouse ate/VERB/eat the/DET/the bread/NOUN/bread ./PUNCT/.",
    "The/DET/the geese/NOUN/goose saw/VERB/see the/DET/the ovens/NOUN/oven ./PUNCT/.",
    "The/DET/the bakers/NOUN/baker saw/VERB/see New/PROPN/New/B-GPE York/PROPN/York/E-GPE ./PUNCT/.",
    "Sailors/NOUN/sailor ate/VERB/eat in/ADP/in New/PROPN/New/B-GPE York/PROPN/York/E-GPE ./PUNCT/.",
    "Bakers/NOUN/baker ate/VERB/eat last/ADJ/last/B-DATE winter/NOUN/winter/E-DATE ./PUNCT/.",
    "The/DET/the sailors/NOUN/sailor wanna=want/VERB/want+to/PART/to see/VERB/see boats/NOUN/boat ./PUNCT/.",
    "The/DET/the boats/NOUN/boat cannot=can/AUX/can+not/PART/not sail/VERB/sail ./PUNCT/.",
]


def tokens_of(sentence):
    for token in sentence.split():
        form, _, words = token.rpartition("=")
        words = [[*word.split("/"), "O"][:4] for word in words.split("+")]
        yield form or words[0][0], words


def text_of(sentence):
    return " ".join(form for form, _ in tokens_of(sentence)).replace(" .", ".")


def conllu(sentence):
    lines, number, tokens = [f"# text = {text_of(sentence)}"], 0, list(tokens_of(sentence))
    for place, (form, words) in enumerate(tokens):
        if len(words) > 1:
            lines.append(f"{number + 1}-{number + len(words)}\t{form}" + "\t_" * 8)
        for word, tag, lemma, _ in words:
            number += 1
            head = "0\troot" if number == 1 else "1\tdep"
            space = "SpaceAfter=No" if place == len(tokens) - 2 else "_"
            lines.append(f"{number}\t{word}\t{lemma}\t{tag}\t{tag}\t_\t{head}\t_\t{space}")
    return "\n".join(lines) + "\n\n"


def train_udpipe(folder):
    from ufal import udpipe

    reader, sentences = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences()
    reader.setText("".join(map(conllu, SENTENCES * 20)))
    while reader.nextSentence(sentence := udpipe.Sentence()):
        sentences.append(sentence)
    error = udpipe.ProcessingError()
    tokeniser, tagger = "epochs=2;dimension=16;batch_size=10", "iterations=5"
    model = udpipe.Trainer.train("morphodita_parsito", sentences, udpipe.Sentences(), tokeniser, tagger, "none", error)
    assert not error.occurred(), error.message
    (folder / "tiny.udpipe").write_bytes(model)
    return folder


def _token_labels(sentence):
    """Stanza's label for each character: 1 ends a token, 2 a sentence and 3 a contraction."""
    labels = ("0" * (len(form) - 1) + "13"[len(words) > 1] for form, words in tokens_of(sentence))
    return "0".join(labels)[:-2] + "2"


def train_stanza(folder):
    """Fill the folder as `stanza.download` would."""
    import torch
    from stanza.models import lemmatizer, mwt_expander, ner_tagger, tagger, tokenizer

    torch.set_num_threads(1)
    corpus = SENTENCES * 4
    paragraphs = [SENTENCES[first:] + SENTENCES[:first] for first in range(len(SENTENCES))]
    tokens = [list(tokens_of(sentence)) for sentence in corpus]
    files = {
        "text": "\n\n".join(" ".join(map(text_of, paragraph)) for paragraph in paragraphs),
        "labels": "\n\n".join("0".join(map(_token_labels, paragraph)) for paragraph in paragraphs),
        "contractions": "[]",
        "treebank.conllu": "".join(map(conllu, corpus)),
        "names.json": json.dumps([[{"text": form, "ner": words[0][3]} for form, words in row] for row in tokens]),
    }
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
    text, labels, contractions, treebank, names = (str(folder / name) for name in files)

    def train(module, part, options, **paths):
        paths |= {"save_dir": folder / "en" / part, "save_name": "tiny.pt", "shorthand": "en_tiny"}
        module.main(["--cpu", *options.split(), *(f"--{name}={path}" for name, path in paths.items())])

    on_treebank = {"train_file": treebank, "eval_file": treebank, "output_file": folder / "predicted.conllu"}
    small = "--no_pretrain --hidden_dim 32 --word_emb_dim 16 --char_hidden_dim 16 --char_emb_dim 16 --num_layers 1"
    steady = "--dropout 0 --word_dropout 0 --lr 0.02 --max_steps 60 --eval_interval 60"
    train(
        tokenizer,
        "tokenize",
        "--lang en --steps 150 --eval_steps 150 --lr0 0.01 --hidden_dim 16 --batch_size 8 --max_seqlen 100 --dropout 0",
        txt_file=text,
        label_file=labels,
        dev_txt_file=text,
        dev_label_file=labels,
        mwt_json_file=contractions,
    )
    train(mwt_expander, "mwt", "--dict_only", gold_file=treebank, **on_treebank)
    train(tagger, "pos", f"{small} {steady} --word_cutoff 1 --deep_biaff_hidden_dim 16", **on_treebank)
    train(lemmatizer, "lemma", "--dict_only", **on_treebank)
    train(ner_tagger, "ner", f"{small} {steady} --optim adam", train_file=names, eval_file=names)

    parts = ("tokenize", "mwt", "pos", "lemma", "ner")
    index = {part: {"tiny": {}} for part in parts} | {"packages": {"default": dict.fromkeys(parts, "tiny")}}
    (folder / "resources.json").write_text(json.dumps({"en": index}), encoding="utf-8")
    return folder

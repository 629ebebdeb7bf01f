"""Random series of nights, against a simple model of what must be kept and what must be gone."""

import random
import subprocess
import sys
from itertools import count

import pytest

from support import GERMAN, THEMES, add_settings, invented_words, places_that_hold, planted, query, stored_texts

# Ends as a killed process does, just before the given one of its files would be put in place.
KILLED_RUN = """
import itertools, os, sys
from polytopic.pipelines.cli import main
writes = itertools.count()
os.fsync = lambda _: next(writes) == int(sys.argv[1]) and os._exit(9)
sys.exit(main(["run", "--out", *sys.argv[2:]]))
"""
EVENTS = ("add", "change", "break", "remove", "language", "edit", "kill", "flood")
IN_WAREHOUSE = "SELECT doc_id FROM documents WHERE status NOT IN ('empty', 'unreadable')"


class Corpus:
    """What the user has exported and edited so far. Each added batch has a word that no other has."""

    def __init__(self, out, chance, keeps):
        self.out, self.chance, self.keeps = out, chance, keeps
        self.rows = {row["id"]: row for row in planted()}
        self.batches, self.gone, self.hidden, self.named = {}, [], set(), set()
        self.words, self.numbers = iter(invented_words(100)), count()
        self.edits = ["name = 'Mine'", "hide = true"]
        self.start_night()

    def start_night(self):
        self.sent, self.emptied, self.broken, self.options = [], [], [], []

    def send(self, rows):
        self.rows |= {row["id"]: row for row in rows}
        self.sent += [row["id"] for row in rows]

    def withdraw(self, ids, words):
        self.emptied += [self.rows.pop(doc_id) for doc_id in ids]
        self.gone += [*ids, *words]
        self.hidden -= set(ids)
        self.named -= set(ids)
        # Kept documents are removed by empty rows, of which a check lets only so many through.
        self.options += ["--force"] * (len(self.emptied) > len(self.rows) / 10)

    def as_new(self, rows):
        return [row | {"id": f"doc{next(self.numbers):04}x"} for row in rows]

    def untouched(self, n):
        """Choose among the first night's documents, which are never removed."""
        return self.chance.sample([row["id"] for row in planted() if row["id"] not in self.sent + self.broken], n)

    def happen(self, event):
        if event == "add":
            word, theme = next(self.words), self.chance.choice(list(THEMES))
            rows = self.as_new(self.chance.sample(planted({theme: THEMES[theme]}), 8))
            self.send([row | {"text": f"{word} {row['text']}"} for row in rows])
            self.batches[word] = [row["id"] for row in rows]
        elif event == "change":
            self.send([self.rows[one] | {"text": self.rows[one]["text"] + " Yes."} for one in self.untouched(3)])
        elif event in ("break", "flood") and self.keeps:
            self.broken += self.untouched(2 if event == "break" else 40)
        elif event == "remove" and (old := [word for word, ids in self.batches.items() if ids[0] not in self.sent]):
            self.withdraw(self.batches.pop(word := self.chance.choice(old)), [word])
        elif event == "language":
            if german := [doc_id for doc_id, row in self.rows.items() if row["lang"] == "de"]:
                self.withdraw(german, ["tulpe", "lenkrad"])
            else:
                self.send(self.as_new(GERMAN))
                self.gone = [word for word in self.gone if word not in ("tulpe", "lenkrad")]
        elif event == "edit" and self.edits:
            self.edit(self.edits.pop(self.chance.randrange(len(self.edits))))

    def edit(self, line):
        theme, followed = ("sai", self.hidden) if "hide" in line else ("bak", self.named)
        ((model, topic_id),) = query(
            self.out, "SELECT model, topic_id FROM current_topics WHERE doc_id = ?", f"{theme}01"
        )
        add_settings(self.out, f"[corpora.p.edits.{'joint' if model == 'joint' else 'en'}.{topic_id}]\n{line}")
        members = query(self.out, "SELECT doc_id FROM current_topics WHERE topic_id = ?", topic_id)
        followed |= {doc_id for (doc_id,) in members} & self.rows.keys()

    def export(self):
        rows = [self.rows[one] for one in self.sent] if self.keeps else list(self.rows.values())
        lines = [f"{row['id']},{row['lang']},{row['text']}" for row in rows or [self.rows[self.untouched(1)[0]]]]
        lines += [f"{row['id']},{row['lang']}," for row in self.emptied if self.keeps]
        return "\n".join(["id,lang,text", *lines, *(f"{one},en,well, broken" for one in self.broken)])

    def published(self):
        return {doc_id for (doc_id,) in query(self.out, IN_WAREHOUSE)}

    def check(self):
        assert self.published() == self.rows.keys()
        assert stored_texts(self.out) == {doc_id: row["text"] for doc_id, row in self.rows.items()}
        assert not self.gone or places_that_hold(self.out, *self.gone) == []
        shown = {row[0]: row[1:] for row in query(self.out, "SELECT doc_id, status, name FROM current_topics")}
        assert {shown[doc_id] for doc_id in self.hidden} <= {("hidden topic", None)}
        assert {shown[doc_id] for doc_id in self.named} <= {("ok", "Mine")}
        assert not (self.hidden and "report/p.html" in places_that_hold(self.out, "rudder", "sai01"))


@pytest.mark.faults
@pytest.mark.parametrize("seed", range(8))
def test_any_series_of_nights_keeps_and_forgets_what_it_must(out, command, seed):
    chance = random.Random(seed)
    corpus, source = Corpus(out, chance, keeps=seed % 3 != 1), out / "p.csv"
    assert command("run", "--out", out, "--keep-earlier" if corpus.keeps else "--no-keep-earlier")[0] == 0
    # Each event comes twice, in two shuffled rounds, and a last night ends any block.
    events = [event for _ in range(2) for event in chance.sample(EVENTS, len(EVENTS))]
    for night in [*zip(events[::2], events[1::2], strict=True), ("change", "remove")]:
        before = corpus.published()
        corpus.start_night()
        for event in night:
            corpus.happen(event)
        source.write_text(corpus.export())
        if "kill" in night:
            arguments = [sys.executable, "-c", KILLED_RUN, str(chance.randrange(60)), out, *corpus.options]
            assert subprocess.run(arguments, capture_output=True).returncode in (0, 2, 9)
            assert corpus.published() in (before, corpus.rows.keys())
        status, printed = command("run", "--out", out, *corpus.options)
        if status:
            assert len(corpus.broken) >= 40 and "unreadable" in printed, printed
            assert corpus.published() == before
        else:
            corpus.check()
    assert status == 0

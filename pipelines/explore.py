"""`polytopic explore`: a project's topics in the terminal."""

import sys
import textwrap
from collections.abc import Iterable, Mapping

import regex

from polytopic.errors import InputError, suggest
from polytopic.model import TopicModel
from polytopic.store.published import Published
from polytopic.topics.navigation import Topic

from .terminal import say

COMMANDS = {
    "topics": "                  the main topics",
    "show": "[ID]                a topic's words and typical documents; it becomes the current topic",
    "sub": "[ID]                 its sub-topics",
    "parent": "[ID]              go to its parent",
    "related": "[ID]             the topics beside it that are most like it",
    "unrelated": "[ID]           and those least like it",
    "find": "TEXT                the topics of a word or a passage",
    "follow": "TURN | TURN | …   how a conversation's topic drifts. It goes on until a bare follow.",
    "help": "",
    "quit": "",
}


def _say(line: str) -> None:
    say(regex.sub(r"\p{Cc}", " ", line))


def _list(topics: Iterable[Topic], empty: str) -> None:
    """Print a line for each topic, with its weight if the topics come with weights."""
    for topic in topics:
        weight = f"{topics[topic]:.2f}  " if isinstance(topics, Mapping) else ""
        _say(f"{weight}{'  ' * topic.level}{topic.id:>3}  {topic.name}  ({topic.n_documents:,} documents)")
    if not topics:
        print(empty)


class Explorer:
    def __init__(self, published: Published) -> None:
        self._published = published
        self._model = TopicModel.from_tables(*published.as_saved_model())
        self._current: Topic | None = None
        self._turns: list[str] = []

    def converse(self) -> None:
        langs = ", ".join(self._published.langs)
        _say(f"{self._published.corpus} ({self._published.model}: {langs}). Type help for the commands.")
        self.run("topics")
        while True:
            try:
                if (line := input(f"{self._current.id if self._current else ''}> ").strip()) in ("quit", "exit"):
                    return
                if line:
                    self.run(line)
            except InputError as error:
                say(str(error), file=sys.stderr)
            except (EOFError, KeyboardInterrupt):
                print()
                return

    def run(self, line: str) -> None:
        name, _, rest = (f"show {line}" if line.isdecimal() else line).partition(" ")
        if name not in COMMANDS:
            raise InputError(f"There is no command {name!r}. {suggest(name, COMMANDS)}")
        match name:
            case "topics":
                _list(self._model.topics(), "")
            case "show":
                self._show(self._topic(rest))
            case "sub":
                _list(self._topic(rest).subtopics, "It has no sub-topics.")
            case "parent":
                self._show(parent) if (parent := self._topic(rest).parent) else print("It has no parent.")
            case "related":
                _list(self._topic(rest).related(), "No topic beside it shares its terms.")
            case "unrelated":
                _list(self._topic(rest).unrelated(), "There is no topic beside it.")
            case "find":
                _list(self._model.find(rest), "That has no term of any topic.")
            case "follow":
                self._follow([turn for turn in rest.split("|") if turn.strip()])
            case "help":
                print("\n".join(f"  {command} {text}".rstrip() for command, text in COMMANDS.items()))

    def _topic(self, typed: str) -> Topic:
        if typed.strip().isdecimal():
            return self._model.topic(int(typed))
        if typed.strip() or self._current is None:
            raise InputError("Give a topic's number, as in: show 0")
        return self._current

    def _show(self, topic: Topic) -> None:
        self._current = topic
        _say(f"Topic {topic.id}, level {topic.level}: {topic.name}  ({topic.n_documents:,} documents)")
        by_language = {lang: self._model.top_words(15, topic.level, lang) for lang in self._model.languages_}
        langs = [lang for lang, words in by_language.items() if topic.id in words]
        for lang in langs:
            _say(f"  {f'{lang}: ' * (len(by_language) > 1)}{', '.join(by_language[lang][topic.id])}")
        texts = self._published.texts(typical := topic.typical_documents(), langs[0])
        for doc_id in typical:
            _say(f"  [{doc_id}] {textwrap.shorten(texts[doc_id][:1000], 100, placeholder=' …')}")

    def _follow(self, turns: list[str]) -> None:
        self._turns = self._turns + turns if turns else []
        for row in self._model.follow(self._turns).to_pylist()[len(self._turns) - len(turns) :]:
            topic = f"{row['topic_id']:>3}  {row['name']}" if row["topic_id"] >= 0 else "no topic yet"
            _say(f"turn {row['turn'] + 1}  share {row['share']:.2f}  drift {row['drift']:.2f}  {topic}")

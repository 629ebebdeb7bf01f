"""Which topics a corpus's edits are about, and which models they reach."""

from collections.abc import Collection, Mapping

from polytopic.settings import CorpusSettings
from polytopic.settings.nightly import Edit
from polytopic.store.outputs import JOINT, fingerprint, id_scope


def edits_digest(edits: Mapping[str, Mapping[int, Edit]]) -> str:
    return fingerprint({scope: {one: edit.model_dump() for one, edit in edits[scope].items()} for scope in edits})


def _scope(heading: str, first_method: str) -> str:
    method, _, lang = heading.rpartition(".")
    return JOINT if heading == JOINT else id_scope(lang, method or first_method)


def _language(scope: str) -> str:
    return scope.rpartition(".")[2]


def _with_hidden_parts(edits: Mapping[int, Edit]) -> dict[int, Edit]:
    """To merge a topic into a hidden one is to hide it."""
    hidden = {topic_id for topic_id, edit in edits.items() if edit.hide}
    return {topic_id: Edit(hide=True) if edit.merge_into in hidden else edit for topic_id, edit in edits.items()}


class Edits:
    """A corpus's edits by `id_scope`, given the first method and the leading scopes of the last revision.

    Attributes
    ----------
    headings : what each scope's edits are listed under in the settings.
    published : the scope that each heading meant in the last revision.
    leading : the scopes that are or were the main model's or the first method's. Their edits follow the main model.
    """

    def __init__(self, settings: CorpusSettings, first_before: str, leading_before: Collection[str]) -> None:
        self._first = first = settings.methods[0]
        self.headings = {_scope(heading, first): heading for heading, edits in settings.edits.items() if edits}
        self.by_scope = {scope: _with_hidden_parts(settings.edits[heading]) for scope, heading in self.headings.items()}
        self.published = {scope: _scope(heading, first_before) for scope, heading in self.headings.items()}
        self.leading = sorted(
            scope
            for scope in self.by_scope
            if scope in (*leading_before, _scope(_language(scope), first), _scope(_language(scope), first_before))
        )

    def reaching(self, lang: str | None, method: str, is_only_language: bool) -> dict[str, dict[int, Edit]]:
        """Return the edits for a method's topics in a language, or for the joint ones. Their own come first."""
        own = id_scope(lang, method)
        reaching = {own: self.by_scope[own]} if own in self.by_scope else {}
        for scope in self.leading if method == self._first else ():
            if scope == JOINT and lang and not is_only_language:
                # The joint topics show their names and merges themselves, but what they hide must not show here.
                if hiding := {one: Edit(hide=True) for one, edit in self.by_scope[scope].items() if edit.hide}:
                    reaching[scope] = hiding
            elif lang is None or _language(scope) in (lang, JOINT):
                reaching[scope] = self.by_scope[scope]
        return reaching

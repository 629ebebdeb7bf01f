"""Undo what web pages, PDFs and keyboards do to a text, before it is split into tokens."""

import html
import re
import unicodedata
from functools import cache, reduce

import pyarrow as pa
import pyarrow.compute as pc
import regex

from polytopic.text.rules import Rules

_BLOCK_TAGS = (
    "address|article|aside|blockquote|body|caption|center|dd|div|dl|dt|figcaption|figure|footer|form|h[1-6]|head|"
    "header|hr|html|li|main|nav|ol|option|p|pre|section|table|tbody|td|tfoot|th|thead|title|tr|ul"
)
_STYLE_TAGS = "b|i|u|em|strong|mark|wbr"
_OTHER_TAGS = "a|abbr|big|button|cite|code|del|font|img|ins|kbd|label|s|small|span|strike|sub|sup|tt|[ovw]:[a-z]+"
# A tag has a known name or an attribute with a value, which leaves "List<String>" and "a <b and c> d" alone.
_ATTRIBUTES = r"""\s[\w\s:-]*=\s*(?:"[^"]*"|'[^']*')?[^<>]*"""


def _tag(names: str) -> str:
    return rf"(?i)</?(?:{names})(?:{_ATTRIBUTES}|\s*/?)>|&lt;/?(?:{names})(?:\s+[\w:-]+=[^<>]*?|\s*/?)&gt;"


_HTML = [
    (r"(?is)<!--.*?-->|<!\[(?:if [^<>]*|endif)\]>|<script\b[^<>]*>.*?</script\s*>|<style\b[^<>]*>.*?</style\s*>", " "),
    (_tag("br"), "\n"),
    (_tag(_BLOCK_TAGS), "\n\n"),
    (_tag(_STYLE_TAGS), ""),
    (rf"{_tag(_OTHER_TAGS)}|<[a-z][\w:-]*{_ATTRIBUTES}>|</[a-z][\w:-]*>|(?i)<(?:!doctype|\?xml)[^<>]*>", " "),
]

# Line breaks as workbooks and databases write them out. After a drive or a folder, a backslash is a path's.
_ESCAPED_BREAKS = [
    (r"_x000D_\n?|_x000A_|\\r\\n", "\n"),
    (r"_x00[01][0-9A-F]_", " "),
    (r"\\n\\n", "\n\n"),
    (r"(^|\s)([^\s\\]*[^\s\\:]|)\\n|\\n(\p{Lu}|\s|$)", "\\1\\2\n\\3"),
]
# UTF-8 that another program has read as Windows-1252, as in "cafÃ©". A branch that starts with a class is slow.
_MOJIBAKE = re.compile("Ã[^\0-\x7f]|Â[^\0-\x7f]|â€|Å“|à[¤¥]|ðŸ")
_ENTITY = regex.compile(r"&(?:amp;)*+(#?\w{2,8};)?")
# Joiners stay, since they are part of how Indic words and emoji are written.
_INVISIBLE = regex.compile(r"[\p{Cf}--[\u200c\u200d]]", regex.V1)
_APOSTROPHE = regex.compile(r"[ʼ‘´`′＇\x92](?<=[\p{L}\p{M}].)(?=\p{L})")


def _rewritten(texts: pa.Array, signs: list[str], replacements: list[tuple[str, str]]) -> pa.Array:
    """Rewrite only the texts that hold a sign. Each sign starts with a fixed character, and so is found quickly."""
    chosen = reduce(pc.or_, (pc.match_substring_regex(texts, sign) for sign in signs))
    if not chosen.true_count:
        return texts
    changed = texts.filter(chosen)
    for pattern, replacement in replacements:
        changed = pc.replace_substring_regex(changed, pattern, replacement)
    return pc.replace_with_mask(texts, chosen, changed)


def strip_markup(texts: pa.Array, rules: Rules) -> pa.Array:
    """Remove HTML, and rejoin the words that a line's end has cut."""
    texts = _rewritten(texts, ["_x00", r"\\[nr]"], _ESCAPED_BREAKS)
    texts = _rewritten(texts, ["\r", "\u2029"], [(r"\r\n?", "\n"), ("\u2029", "\n\n")])
    texts = _rewritten(texts, [r"<[!?/]?[\w:-]+[\s/>]|<!--|<!\[", "&lt;"], _HTML)
    texts = _rewritten(texts, [r"\(cid:", r"\[cid:", "\xad *\n"], [(r"\(cid:\d+\)|\[cid:[^\s\]]*\]|\xad *\n *", "")])
    hyphenation = [
        # In "pre- and post-war" the hyphen stands for a word, and cuts none.
        (rf"[-‐] ?\n *({'|'.join(map(re.escape, rules.conjunctions.split())) or '-'})\s", r"- \1 "),
        (r"([\p{Ll}\p{Lo}\pM])[-‐] ?\n *([\p{Ll}\p{Lo}])", r"\1\2"),
        (r"([\pL\pN])[-‐]\n *([\pL\pN])", r"\1-\2"),
    ]
    return _rewritten(texts, [r"- ?\n *[^\s>|-]", "‐ ?\n"], hyphenation)


@cache
def _repairs(rules: Rules) -> list[tuple[regex.Pattern, str]]:
    return [(regex.compile(pattern, regex.MULTILINE), to) for pattern, to in rules.repairs]


def repair_chunks(lines: str, rules: Rules) -> str:
    """Decode entities and drop invisible characters in chunks of text, one a line."""
    if _MOJIBAKE.search(lines):
        from ftfy import fix_encoding

        lines = "\n".join(fix_encoding(line) if _MOJIBAKE.search(line) else line for line in lines.split("\n"))
    # An entity may stand for a line feed, which must not pass for the end of a chunk.
    lines = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1] or ''}").replace("\n", " "), lines)
    lines = _APOSTROPHE.sub("’", unicodedata.normalize("NFC", _INVISIBLE.sub("", lines)))
    for pattern, replacement in _repairs(rules):
        lines = pattern.sub(replacement, lines)
    return lines

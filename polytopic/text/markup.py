"""Undo what web pages, PDFs and keyboards do to a text, before it is split into tokens."""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
import regex

from polytopic.text.rules import Rules
from polytopic.text.searching import Searcher

Watch = Callable[[pa.Array, pa.Array, str, str], None]
"""Is told of a replacement before it is made: which texts are chosen, those texts, the pattern and its replacement."""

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
# Without a scheme or a path, only a well-known ending tells a host from two words with no space between them.
DOMAINS = "com|org|net|edu|gov|info|io|eu|uk|co\\.in|gov\\.in|de|fr|it|es|ch|co|ai|app|dev|biz|ca|au|mx|ar"
_OUTSIDE_LINKS = rf"(?<!(?:://|www\.|\.(?:{DOMAINS})/)\S{{1,200}})"
# The seams of "ClimateChange", "NHSCrisis", "Covid19Test" and "किसान_आंदोलन", but none in "iPhone", "MPs" or "McCoy".
_SEAM = regex.compile(r"(?<=\p{L}\p{Ll})(?<!Mc)(?=\p{Lu})|(?<=[\p{Lu}\d])(?=\p{Lu}\p{Ll}{2})|_++(?=\p{L})|(?<=\w)#")
_JOINED_WORDS: list[tuple[regex.Pattern, str | Callable[[regex.Match], str]]] = [
    # Emoji that are made of a digit or a letter, and what a removed emoji leaves behind.
    (regex.compile(r"\u20e3"), " "),
    (regex.compile(r"[ℹⓂ]"), " • "),
    (regex.compile(r"\ufe0f(?=[\p{L}\p{N}])"), " "),
    (regex.compile(rf"#(?<!\w#)(?=\w){_OUTSIDE_LINKS}[\w#]++"), lambda hashtag: _SEAM.sub(" ", hashtag[0])),
    # Names of tools that look like hosts. "Node.js/React" is no link with a path.
    (regex.compile(rf"\.(?:js|JS|Js)\b{_OUTSIDE_LINKS}(/)?"), lambda name: ".js /" if name[1] else ".js"),
    (
        regex.compile(rf"(?<![\w@.-])(?:[Aa]sp|ASP|[Aa]do|ADO|[Vv]b|VB)\.[Nn]et\b{_OUTSIDE_LINKS}"),
        lambda name: name[0].upper(),
    ),
]


def _steps(rules: Rules) -> list[tuple[dict[str, str], list[tuple[str, str]]]]:
    """Return each step's signs and replacements. A sign starts with a fixed character, and so is found quickly."""
    hyphenation = [
        # In "pre- and post-war" the hyphen stands for a word, and cuts none.
        (rf"[-‐] ?\n *({'|'.join(map(re.escape, rules.conjunctions.split())) or '-'})\s", r"- \1 "),
        (r"([\p{Ll}\p{Lo}\pM])[-‐] ?\n *([\p{Ll}\p{Lo}])", r"\1\2"),
        (r"([\pL\pN])[-‐]\n *([\pL\pN])", r"\1-\2"),
    ]
    return [
        ({"_x00": "_x0", r"\\[nr]": "\\"}, _ESCAPED_BREAKS),
        ({"\r": "\r", "\u2029": "\u2029"}, [(r"\r\n?", "\n"), ("\u2029", "\n\n")]),
        ({r"<[!?/]?[\w:-]+[\s/>]|<!--|<!\[": "<", "&lt;": "&;"}, _HTML),
        (
            {r"\(cid:": "(:", r"\[cid:": "[:", "\xad *\n": "\xad\n"},
            [(r"\(cid:\d+\)|\[cid:[^\s\]]*\]|\xad *\n *", "")],
        ),
        ({r"- ?\n *[^\s>|-]": "-\n", "‐ ?\n": "‐\n"}, hyphenation),
    ]


def strip_markup(texts: pa.Array, rules: Rules, watch: Watch | None = None) -> pa.Array:
    """Remove HTML, and rejoin the words that a line's end has cut. Only texts that hold a sign are rewritten."""
    searcher = Searcher(texts)
    for signs, replacements in _steps(rules):
        if (marked := searcher.holding(signs)).any():
            chosen = pa.array(marked)
            changed = texts.filter(chosen)
            for pattern, replacement in replacements:
                if watch:
                    watch(chosen, changed, pattern, replacement)
                changed = pc.replace_substring_regex(changed, pattern, replacement)
            texts = pc.replace_with_mask(texts, chosen, changed)
            searcher = Searcher(texts)
    return texts


@cache
def _repairs(rules: Rules) -> list[tuple[regex.Pattern, str | Callable[[regex.Match], str]]]:
    own = [(regex.compile(pattern, regex.MULTILINE), to) for pattern, to in rules.repairs]
    return [*(_JOINED_WORDS if rules.version > 1 else []), *own]


def repair_chunks(lines: str, rules: Rules) -> str:
    """Decode entities, drop invisible characters and part joined words in chunks of text, one a line."""
    if _MOJIBAKE.search(lines):
        from ftfy import fix_encoding

        lines = "\n".join(fix_encoding(line) if _MOJIBAKE.search(line) else line for line in lines.split("\n"))
    # An entity may stand for a line feed, which must not pass for the end of a chunk.
    lines = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1] or ''}").replace("\n", " "), lines)
    lines = _APOSTROPHE.sub("’", unicodedata.normalize("NFC", _INVISIBLE.sub("", lines)))
    for pattern, replacement in _repairs(rules):
        lines = pattern.sub(replacement, lines)
    return lines

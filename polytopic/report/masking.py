"""Hide e-mail addresses and phone numbers."""

import regex

# Text from web pages and mail holds entities and invisible characters (Cf).
_PART = r"\w[\w\p{Cf}-]*+"
_DOT = r"(?:\.|\ ?[\[(](?i:dot)[\])]\ ?)"
_AT = rf"(?:[@＠]\p{{Cf}}?|&(?:\#0?64|\#x40|commat);|%40|\ ?[\[(](?i:at)[\])]\ ?|\ @\ (?={_PART}\.\p{{L}}{{2}}))"
_EMAIL = rf"[\w\p{{Cf}}.+%&='’-]{{1,64}}{_AT}{_PART}(?:{_DOT}{_PART})*+"
_GAP = r"(?:[\s\p{Pd}\p{Cf}\N{MINUS SIGN}·./()]|&nbsp;)"
# Dates, spans of years and millions in groups look like phone numbers, but are none.
_OTHER_NUMBER = (
    r"(?:\d{4}[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d"
    r"|(?:19|20)\d\d\ ?[\p{Pd}/]\ ?(?:19|20)\d\d|[1-9](?:[\p{Zs}.]\d{3}){2})(?![-./]?\d|\ \d{3})"
)
_EMAILS = regex.compile(_EMAIL)
_CONTACTS = regex.compile(
    rf"(?P<email>{_EMAIL})|(?<!\d){_OTHER_NUMBER}(*SKIP)(*FAIL)|\(?\+?\d(?:{_GAP}{{0,4}}\d){{6,}}+"
)


def masked(text: str) -> str:
    """Any run of seven digits or more that is not plainly something else counts as a phone number."""
    return _CONTACTS.sub(lambda found: "[e-mail]" if found["email"] else "[number]", text)


def masked_id(doc_id: str) -> str:
    """Ids are often long numbers, so only one that starts with a plus counts as a phone number."""
    return masked(doc_id) if doc_id.startswith("+") else _EMAILS.sub("[e-mail]", doc_id)

"""Hide e-mail addresses and phone numbers."""

import regex

_EMAIL = r"[\w.+%'-]{1,64}(?:[@＠]|&\#64;|%40|\ ?[\[(]at[\])]\ ?)\w[\w-]*+(?:\.\w[\w-]*+)*+"
_GAP = r"[\p{Zs}\p{Pd}./()]"
# Dates, spans of years and millions in groups look like phone numbers, but are none.
_OTHER_NUMBER = (
    r"(?:\d{4}[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d"
    r"|(?:19|20)\d\d\ ?[\p{Pd}/]\ ?(?:19|20)\d\d|[1-9](?:[\p{Zs}.]\d{3}){2})(?![-./]?\d|\ \d{3})"
)
_CONTACTS = regex.compile(
    rf"(?P<email>{_EMAIL})|(?<!\d){_OTHER_NUMBER}(*SKIP)(*FAIL)|\(?\+?\d(?:{_GAP}{{0,3}}\d){{6,}}+"
)


def masked(text: str) -> str:
    """Any run of seven digits or more that is not plainly something else counts as a phone number."""
    return _CONTACTS.sub(lambda found: "[e-mail]" if found["email"] else "[number]", text)

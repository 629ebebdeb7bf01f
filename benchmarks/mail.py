"""Wrap texts in English mail and forms, and measure how many come back as their own words.

The names, phrases and layouts are model-written. Some are on purpose unknown to the rules.
"""

import random
import textwrap
from collections import defaultdict
from collections.abc import Sequence

import polytopic
from common import parser, print_table

FIRST_NAMES = (
    "James Mary Priya Wei Olga Ahmed Sofia Liam Chloe Mateo Aisha Tom Grace Will Mark Rose Jean-Luc Siobhán Kenji "
    "Fatima Bob Nina Oluwaseun Hannah Diego Ingrid Raj Emily Lars Zoë"
)
LAST_NAMES = (
    "Evans,Brown,Smith,Patel,O'Connor,Nguyen,García,van der Berg,Kowalski,Baker,Cook,Müller,Khan,Taylor-Reed,Rossi,"
    "McDonald,Okafor,Young,Kim,Silva,Green,Hill,Ivanov,de Souza,Banks"
)
JOBS = ["Office Manager", "Head of Sales", "Senior software engineer", "Owner", "Freelance designer", "CFO"]
FIRMS = ["Northwind Ltd", "Blue Fern Studio", "Hill & Sons", "Contoso GmbH", "Riverside Dental"]
GREETINGS = [
    "Dear Mr {agent_last},", "Dear Ms. {agent_last},", "Dear {agent} {agent_last},", "Hi {agent},", "Hi team,",
    "Hello,", "Hello {agent}!", "Hey there,", "Good morning,", "Dear Sir or Madam,", "Dear Customer Support,",
    "To whom it may concern:", "Hi all -", "hi {agent_lower},", "Good afternoon {agent},", "Dear Sir/Madam,",
    "Hello Acme Bank team,", "Morning {agent},", "{agent},", "Hi,",
]  # fmt: skip
OPENINGS = [
    "I hope you are well.", "Hope you're doing well!", "I hope this email finds you well.", "My name is {name}.",
    "Thanks for your quick reply.", "Sorry to bother you.", "My name is {first} and",
]  # fmt: skip
CLOSINGS = [
    "Thanks in advance.", "Thank you for your help.", "I look forward to hearing from you.", "Have a nice day!",
    "Any help would be appreciated.", "Looking forward to your reply.",
]  # fmt: skip
SIGN_OFFS = [
    "Kind regards,", "Best regards,", "Regards,", "Thanks,", "Many thanks,", "Best,", "Cheers,", "Yours sincerely,",
    "Sincerely,", "Thank you,", "Best wishes", "Warm regards,", "Thanks!", "All the best,", "Thanks & Regards,",
    "With gratitude,", "Stay safe,",
]  # fmt: skip
SIGNATURES = [
    "{first}", "{name}", "{name}", "{name}\n{job}\n{firm}", "{name}\n{phone}", "{name} | {job} | {firm}",
    "{name}\n{job}, {firm}\nTel: {phone}\nEmail: {email}\nwww.firm.example", "{first}\n\nSent from my iPhone",
    "Dr. {name}\n12 High Street, Leeds LS1 4AB", "{name}\n\nGet Outlook for Android",
    "{name}\n{firm}\n\nThis email and any attachments are confidential. If you are not the addressee, delete it.",
]  # fmt: skip
LETTER = "{greeting}\n\n{opening}{text}\n\n{closing}{sign_off}\n{signature}"
ATTRIBUTION = "On Tue, 4 Mar 2025 at 09:12, {agent} {agent_last} <help@bank.example> wrote:"
OUTLOOK = "From: {agent} {agent_last}\nSent: Tuesday, March 4, 2025 9:12 AM\nTo: {name}\nSubject: RE: Your enquiry"
LAYOUTS = {
    "letter": LETTER,
    "tight": "{greeting}\n{opening}{text}\n{sign_off}\n{signature}",
    "one line": "{greeting} {opening}{text} {closing}{sign_off} {name}",
    "flattened": LETTER,
    "html": LETTER,
    "reply": LETTER + "\n\n" + ATTRIBUTION + "\n{quoted}",
    "flattened reply": LETTER + "\n\n" + ATTRIBUTION + "\n{earlier}",
    "original message": LETTER + "\n\n-----Original Message-----\n" + OUTLOOK + "\n\n{earlier}",
    "outlook": LETTER + "\n\n________________________________\n" + OUTLOOK + "\n\n{earlier}",
    "headers": "From: {name} <{email}>\nTo: help@bank.example\nDate: 5 March 2025 14:02\n\n" + LETTER,
    "forward": "FYI\n\n---------- Forwarded message ---------\nFrom: {name} <{email}>\nDate: 5 Mar\n\n" + LETTER,
    "form": "Name: {name}\nEmail: {email}\nPhone: {phone}\nMessage: {text}",
    "form in rows": "First name:\n{first}\n\nE-mail address:\n{email}\n\nYour message:\n{greeting} {text}",
    "name only": "{greeting}\n\n{text}\n\n{signature}",
    "phone": "{text}\n\nSent from my Samsung Galaxy smartphone.",
    "dashes": "{text}\n\n-- \n{signature}",
}  # fmt: skip


def _wrap(text: str, other: str, layout: str, chance: random.Random) -> str:
    first, agent = chance.sample(FIRST_NAMES.split(), 2)
    last, agent_last = chance.sample(LAST_NAMES.split(","), 2)
    people = {
        "first": first,
        "name": f"{first} {last}",
        "agent": agent,
        "agent_lower": agent.lower(),
        "agent_last": agent_last,
        "email": f"{first.lower()}{chance.randrange(99)}@mail.example",
        "phone": f"+44 7700 900{chance.randrange(1000):03}",
        "job": chance.choice(JOBS),
        "firm": chance.choice(FIRMS),
    }
    earlier = f"Dear {first},\n\nYou asked us: {other} We have now closed that case.\n\nKind regards,\n{agent}"
    mail = LAYOUTS[layout].format(
        text=text,
        greeting=chance.choice(GREETINGS).format(**people),
        opening=chance.choice(["", chance.choice(OPENINGS).format(**people) + " "]),
        closing=chance.choice(["", chance.choice(CLOSINGS) + ("\n\n" if layout != "one line" else " ")]),
        sign_off=chance.choice(SIGN_OFFS),
        signature=chance.choice(SIGNATURES).format(**people),
        earlier=earlier,
        quoted=textwrap.indent(earlier, "> ", lambda _: True),
        **people,
    )
    if layout == "html":
        return "<div>" + mail.replace("\n\n", "</div><div>").replace("\n", "<br>") + "</div>"
    return " ".join(mail.split()) if layout.startswith("flattened") else mail


def wrapped(texts: Sequence[str], seed: int) -> list[str]:
    """Return each text as a mail or a form, in the layouts in turn. Replies quote another of the texts."""
    chance, layouts = random.Random(seed), list(LAYOUTS)
    return [_wrap(text, chance.choice(texts), layouts[n % len(layouts)], chance) for n, text in enumerate(texts)]


def main() -> None:
    texts = parser(__doc__).parse_args().material.rows("banking77", "en")["text"]
    recovered = defaultdict(list)
    pairs = zip(polytopic.terms(texts, "en"), polytopic.terms(wrapped(texts, 0), "en"), strict=True)
    for n, (own, found) in enumerate(pairs):
        for layout in (list(LAYOUTS)[n % len(LAYOUTS)], "all"):
            recovered[layout].append(own == found)
    print_table([{"layout": name, "same terms": sum(same) / len(same)} for name, same in recovered.items()])


if __name__ == "__main__":
    main()

"""Multilingual BERTopic on the corpora of `languages.py` that have no translations. Prints a line of JSON for each."""

import json
import sys
from importlib import import_module

from common import parser, untranslated


def main() -> None:
    material = parser(__doc__).parse_args().material
    sys.path.append(str(material.folder / "bench"))
    for name, rows in untranslated(material).items():
        # Any language but English selects the multilingual encoder. Its stop words do not affect the assignment.
        _, topics = import_module("peers").bertopic("de", 0, 0)([row["text"] for row in rows])
        print(json.dumps({name: [-1 if topic is None else int(topic) for topic in topics]}), flush=True)


if __name__ == "__main__":
    main()

"""The demo corpus: model-written documents on six themes, each in all six languages."""

import json
from pathlib import Path

DEMO_FOLDER = "polytopic-demo"


def demo_rows() -> list[dict[str, str]]:
    rows = []
    for theme in sorted(Path(__file__).with_name("demo_corpus").glob("*.jsonl")):
        for line in theme.read_text(encoding="utf-8").splitlines():
            texts = json.loads(line)
            shared = {"id": texts.pop("id"), "date": texts.pop("date"), "label": theme.stem}
            rows += [shared | {"lang": lang, "text": text} for lang, text in texts.items()]
    return rows


def write_demo(folder: Path) -> Path:
    """Write the corpus as an ordinary input file, which also shows what one looks like."""
    path = folder / "polytopic-demo.jsonl"
    # One that is there may hold the user's own rows by now.
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in demo_rows()), encoding="utf-8")
    return path

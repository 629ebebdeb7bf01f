import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Each part of the library imports only from those before it.
ORDER = [
    "errors", "progress", "locations", "arrays", "threads", "shards", "frequent", "association", "texts", "languages",
    "settings", "corpus", "text", "graph", "rules", "metrics", "topics", "methods", "crosslingual", "report", "store",
    "own_vectors", "routing", "fitting", "model_report", "model",
]  # fmt: skip


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def test_imports_point_one_way():
    for path in (ROOT / "polytopic").rglob("*.py"):
        part = path.relative_to(ROOT).parts[1].removesuffix(".py")
        for package, *inside in (name.split(".") for name in imports(path)):
            assert package != "dagster", path
            if package == "polytopic" and part != "__init__":
                assert inside[0] in ORDER[: ORDER.index(part) + 1], f"{path} imports {inside[0]}"

"""The report's size, and its part in a run's processor time. A corpus is run as it is and at ten times its size."""

import random
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from common import parser


def seconds_to_run(source: Path, out: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command: list[str | Path] = [sys.executable, "-m", "polytopic.pipelines", "run", source, "--out", out]
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def enlarged(corpus: pa.Table, times: int) -> pa.Table:
    """Add copies that each lack a tenth of their words, so that they are texts of their own."""
    chance, rows = random.Random(0), corpus.to_pylist()
    copies = [
        row
        | {"id": f"{row['id']}/{copy}", "text": " ".join(w for w in row["text"].split(" ") if chance.random() > 0.1)}
        for copy in range(1, times)
        for row in rows
    ]
    return pa.Table.from_pylist(rows + copies, corpus.schema)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("corpus", nargs="?", default="20ng")
    options.add_argument("--times", type=int, nargs="+", default=[1, 10])
    arguments = options.parse_args()
    for times in arguments.times:
        with TemporaryDirectory() as folder:
            source, out = Path(folder, "corpus.parquet"), Path(folder, "project")
            pq.write_table(
                corpus := enlarged(pq.read_table(arguments.material.corpus(arguments.corpus)), times), source
            )
            whole = seconds_to_run(source, out)
            # Starting Dagster and building the warehouse are paid with or without a report.
            (out / "warehouse.duckdb").unlink()
            without = seconds_to_run(source, out)
            (out / "warehouse.duckdb").unlink()
            size = (out / "report" / "corpus.html").stat().st_size
            # The next run makes the report's tables and page as well.
            for made in ("report", "data/topic_points"):
                shutil.rmtree(out / made)
            own = seconds_to_run(source, out) - without
        print(f"{len(corpus):,} documents: {size / 1e6:.1f} MB, {own:.1f} of {whole:.1f} s, +{own / (whole - own):.0%}")


if __name__ == "__main__":
    main()

"""The documents stage: a corpus's sources to stored rows and shards of distinct texts."""

from collections import Counter
from hashlib import sha256
from tempfile import TemporaryFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from polytopic.corpus.documents import read_documents
from polytopic.corpus.spool import Spool
from polytopic.store.chain import Chain
from polytopic.store.outputs import Output, Summary, fingerprint
from polytopic.store.stages import build_logged
from polytopic.texts import shard_rows_by_size


def _store_language(output: Output, documents: pa.Table, spool: Spool, lang: str) -> dict[str, str]:
    """Write the language's texts, and return digests of them and of their rows."""
    modelled = pc.and_kleene(pc.equal(documents["status"], "ok"), pc.equal(documents["lang"], lang))
    rows = np.flatnonzero(modelled.to_numpy())
    hashes = documents["text_hash"].to_numpy()[rows]
    for shard in shard_rows_by_size(spool.sizes[rows], hashes):
        texts = pa.array(list(spool.read(rows[shard].tolist())), pa.large_string())
        output.write("texts", pa.table({"text_hash": hashes[shard], "text": texts}), lang)
    described = documents.select(["doc_id", "text_hash", "label"]).take(rows).sort_by("doc_id").combine_chunks()
    return {
        "texts": sha256(np.unique(hashes).tobytes()).hexdigest(),
        "rows": fingerprint([fingerprint(batch.to_pydict()) for batch in described.to_batches(100_000)]),
    }


def store_documents(chain: Chain) -> Output:
    files, output = chain.documents_of_sources()

    def make() -> Summary:
        # Not in the system's temporary folder, which may be memory.
        with TemporaryFile(dir=chain.project.folder, prefix=".") as file:
            spool = Spool(file)
            documents, notes = read_documents(files, chain.settings, spool)
            output.write("documents", documents)
            langs = pc.unique(documents["lang"].filter(pc.equal(documents["status"], "ok"))).to_pylist()
            languages = {lang: _store_language(output, documents, spool, lang) for lang in sorted(langs)}
        statuses = Counter(documents["status"].to_pylist())
        return {"documents": len(documents), "statuses": statuses, "notes": notes, "languages": languages}

    chain.stage(build_logged(output, make))
    return output

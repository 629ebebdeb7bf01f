"""The documents stage: a corpus's sources to stored rows and texts."""

from collections import Counter
from hashlib import sha256

import numpy as np
import pyarrow.compute as pc

from polytopic.corpus.documents import read_documents
from polytopic.store.chain import Chain
from polytopic.store.outputs import Output, Summary, fingerprint
from polytopic.store.stages import build_logged
from polytopic.texts import shard_rows


def store_documents(chain: Chain) -> Output:
    files, output = chain.documents_of_sources()

    def make() -> Summary:
        documents = read_documents(files, chain.settings)
        documents = documents.append_column("length", pc.utf8_length(documents["text"]))
        output.write("documents", documents.drop_columns("text"))
        languages = {}
        for lang in sorted(pc.unique(documents.filter(pc.field("status") == "ok")["lang"]).to_pylist()):
            rows = documents.filter((pc.field("lang") == lang) & (pc.field("status") == "ok"))
            hashes = rows["text_hash"].to_numpy()
            for shard in shard_rows(rows["text"], hashes):
                output.write("texts", rows.select(["text_hash", "text"]).take(shard), lang)
            described = rows.select(["doc_id", "text_hash", "label"]).sort_by("doc_id")
            languages[lang] = {
                "texts": sha256(np.unique(hashes).tobytes()).hexdigest(),
                "rows": fingerprint(described.to_pydict()),
            }
        statuses = Counter(documents["status"].to_pylist())
        return {"documents": len(documents), "statuses": statuses, "languages": languages}

    chain.stage(build_logged(output, make))
    return output

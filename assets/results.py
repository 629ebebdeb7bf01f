"""What a step tells Dagster. It is counts and paths: Dagster's records never hold a document's text."""

import dagster as dg

from polytopic.store.outputs import Output


def materialised(output: Output | None) -> dg.MaterializeResult:
    if output is None:
        return dg.MaterializeResult(metadata={"note": "The corpus has no documents in this language."})
    record = output.record
    metadata = {name: value for name, value in record["summary"].items() if name != "languages"}
    metadata["files"] = [file["path"] for file in record["files"]]
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(output.fingerprint))

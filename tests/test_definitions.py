from pathlib import Path

import dagster as dg
import pytest
import yaml

from polytopic import InputError
from polytopic.pipelines.deployment import build_definitions
from support import planted, query, write_rows


@pytest.fixture
def project(tmp_path):
    write_rows(tmp_path / "p.csv", planted())
    (tmp_path / "polytopic.toml").write_text('[corpora.p]\nsources = ["p.csv"]\n')
    return tmp_path


def test_the_workspace_file_names_loadable_definitions():
    (location,) = yaml.safe_load((Path(__file__).parents[1] / "workspace.yaml").read_text())["load_from"]
    definitions = __import__(location["python_module"], fromlist=["defs"]).defs
    dg.Definitions.validate_loadable(definitions)
    graph = definitions.resolve_asset_graph()
    for name in ("tokens", "terms", "graph", "topics"):
        assert graph.get(dg.AssetKey(name)).partitions_def.partition_dimension_names == ["corpus", "lang"]


def test_jobs_launched_one_by_one_build_the_warehouse(project):
    definitions = build_definitions(project)
    with dg.DagsterInstance.ephemeral() as instance:
        definitions.resolve_sensor_def("corpus_partitions")(dg.build_sensor_context(instance))

        def launch(job, key=None):
            definitions.resolve_job_def(job).execute_in_process(instance=instance, partition_key=key)

        with pytest.raises(InputError, match="Materialise them first"):
            launch("model_language", "p|en")
        launch("read_corpus", "p")
        launch("model_language", "p|en")
        launch("model_language", "p|hi")
        launch("compare_languages", "p")
        launch("publish")
    assert query(project, "SELECT lang, count(*) FROM topics GROUP BY 1") == [("en", 3)]

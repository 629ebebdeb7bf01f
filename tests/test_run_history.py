import threading

import dagster as dg

from polytopic.pipelines.instance import open_instance
from polytopic.pipelines.run_history import written_together
from polytopic.store.project import Project


@dg.job
def idle():
    pass


def test_a_watcher_hears_of_an_event_while_the_run_goes_on_and_the_files_end_whole(tmp_path):
    heard, home = threading.Event(), tmp_path / ".dagster"
    with open_instance(Project(tmp_path)) as instance, written_together(home):
        run = instance.create_run_for_job(idle)
        instance.report_engine_event("first", run)
        instance.watch_event_logs(run.run_id, None, lambda entry, _: "second" in entry.message and heard.set())
        instance.report_engine_event("second", run)
        assert heard.wait(20)
        # The watcher's thread must not connect while the listeners are removed. The UI's is in another process.
        instance.event_log_storage.dispose()
        assert list(home.rglob(f"{run.run_id}.db-wal"))
    with open_instance(Project(tmp_path)) as instance:
        assert [entry.dagster_event.message for entry in instance.all_logs(run.run_id)] == ["first", "second"]

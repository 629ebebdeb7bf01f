"""A real `dask scheduler` and `dask worker`s on 127.0.0.1, each in a folder of its own."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from s3_server import closed_port

# Without a host, Dask aims a socket at a public address to learn its own. This would stop it before it did.
_DASK = """
import sys
def only_loopback(event, arguments):
    if event in ("socket.connect", "socket.bind") and isinstance(arguments[1], tuple):
        assert arguments[1][0] in ("127.0.0.1", "::1"), arguments[1]
sys.addaudithook(only_loopback)
{prelude}
from dask.__main__ import main
main()
"""
_ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
WITHOUT_POLYTOPIC = "sys.modules['polytopic'] = None"


class DaskCluster:
    def __init__(self, folder, stack):
        from distributed import Client

        self.folder, self._stack, self.workers = folder, stack, {}
        self.address = f"tcp://127.0.0.1:{(port := closed_port())}"
        self.scheduler = self._start("scheduler", ["scheduler", "--port", str(port)], WITHOUT_POLYTOPIC, {})
        self.client = stack.enter_context(Client(self.address, timeout=120, set_as_default=False))

    def _start(self, name, arguments, prelude, variables):
        (own := self.folder / name).mkdir()
        log = self._stack.enter_context((self.folder / f"{name}.log").open("w"))
        command = [sys.executable, "-c", _DASK.format(prelude=prelude), *arguments, *_ON_LOOPBACK]
        variables = os.environ | {"HOME": str(own), "TMPDIR": str(own)} | variables
        process = self._stack.enter_context(subprocess.Popen(command, cwd=own, env=variables, stdout=log, stderr=log))
        self._stack.callback(process.kill)
        return process

    def add_workers(self, *names, prelude="", variables=None):
        expected = len(self.client.nthreads()) + len(names)
        for name in names:
            port = closed_port()
            arguments = ["worker", self.address, "--no-nanny", "--nthreads", "1", "--worker-port", str(port)]
            self.workers[f"tcp://127.0.0.1:{port}"] = self._start(name, arguments, prelude, variables or {})
        self.client.wait_for_workers(expected, 120)

    def files(self):
        """What the processes have left in their folders, less Dask's own."""
        return [path for path in self.folder.glob("*/**/*") if "dask-scratch-space" not in str(path)]


@contextmanager
def dask_cluster(folder):
    folder.mkdir(exist_ok=True)
    with ExitStack() as stack:
        yield DaskCluster(folder, stack)

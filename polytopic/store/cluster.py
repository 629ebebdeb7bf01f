"""Shards made by the workers of a Dask cluster. Dask places the tasks, and runs again those of a lost worker."""

import asyncio
import pickle
import sys
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from polytopic.errors import InputError
from polytopic.languages import RESOURCES, STOP_LISTS
from polytopic.locations import Location, exists, location
from polytopic.store.files import digest, remove, write_bytes
from polytopic.store.outputs import RECORDS, fingerprint

PATIENCE_SECONDS = 5
_LIBRARIES = ("numpy", "scipy", "pyarrow", "regex", "ftfy", "PyStemmer", "indic-nlp-library", "scikit-learn")
# A wheel has these within the package, and a checkout beside it.
_BESIDE = {"assets", "pipelines", "lang_resources", "stopwords"}


@cache
def installation() -> dict[str, str]:
    """Return the versions of all that a shard depends on. Two checkouts can share a version number."""
    package = Path(__file__).parents[1]
    code = [path for path in package.rglob("*.py") if path.relative_to(package).parts[0] not in _BESIDE]
    resources = [path for path in RESOURCES.glob("*/*") if path.suffix in (".toml", ".txt", ".npz")]
    build = fingerprint(sorted(map(digest, (*code, *resources, *STOP_LISTS.glob("*.txt")))))[:8]
    return {"polytopic": f"build {build}", **{name: version(name) for name in _LIBRARIES}}


def unfitness(wanted: dict[str, str], probe: str) -> str | None:
    """On a worker: say why it must make no shard."""
    for name, own in installation().items():
        if own != wanted.get(name):
            return (
                f"has {name} {own}, but this machine has {wanted.get(name)}. "
                "Install the same versions on every machine, and restart the workers."
            )
    try:
        if not exists(location(probe)):
            return (
                f"does not see the project's data at {probe.rsplit('/', 2)[0]}. Pass --storage with an s3:// URL, or a "
                "folder, that is the same place for every machine, or run here alone with --cluster ''."
            )
    except InputError as refusal:
        return f"cannot read the project's data. {refusal}"
    return None


@lru_cache(maxsize=1)
def recipe_in(pickled: bytes) -> Callable[[int], Any]:
    return pickle.loads(pickled)


def _task(probe: Location) -> Callable[..., tuple[str | None, Any]]:
    """A nested function travels whole, so the scheduler needs no polytopic, and a worker can say that it has none."""
    wanted, place = installation(), str(probe)

    def make(recipe: bytes | None = None, index: int = 0) -> tuple[str | None, Any]:
        from distributed import get_worker

        try:
            from polytopic.store.cluster import recipe_in, unfitness
        except ImportError:
            fault: str | None = "lacks this version of polytopic. Install it there, and restart the worker."
        else:
            fault = unfitness(wanted, place)
        if fault:
            return f"The worker at {get_worker().address} {fault}", None
        # Dask's own serialisation would leave Arrow's buffers unaligned.
        return None, pickle.dumps(recipe and recipe_in(recipe)(index))

    return make


async def _greet(address: str) -> None:
    """Dask's client would wait for ever on a port that accepts but does not answer, as its own dashboard does."""
    from distributed import Security, rpc

    options = Security().get_connection_args("client")
    if address.startswith("tls") and not options["ssl_context"]:
        raise InputError(
            f"{address} needs certificates. Name them in Dask's settings: distributed.comm.tls.ca-file, "
            "distributed.comm.tls.client.cert and distributed.comm.tls.client.key."
        )
    async with asyncio.timeout(PATIENCE_SECONDS), rpc(address, connection_args=options) as server:
        if "workers" not in await server.identity():
            raise ConnectionError


@dataclass(frozen=True)
class Cluster:
    """Makes the parts of `Shards`. Every task first checks its worker, since workers may join at any time."""

    address: str
    data: Location

    @contextmanager
    def _connected(self) -> Iterator[tuple[Any, Callable[..., tuple[str | None, Any]]]]:
        try:
            from distributed import Client, KilledWorker
            from distributed.client import ClosedClientError
            from distributed.comm import CommClosedError
        except ImportError:
            raise InputError("A cluster needs an extra. Install it with: pip install 'polytopic[cluster]'") from None
        try:
            # In a notebook this thread already runs an event loop.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _greet(self.address)).result()
            client = Client(self.address, timeout=PATIENCE_SECONDS, set_as_default=False, name="polytopic")
        except OSError:
            raise ConnectionError(
                f"No Dask scheduler answers at {self.address}. Start it, check that the port is not that of its "
                "dashboard or a worker, or run here alone with --cluster ''."
            ) from None
        # A file that did not exist before tells the project's data from a copy of it under the same name.
        probe = self.data / RECORDS / f"probe-{uuid.uuid4().hex}"
        with client:
            write_bytes(probe, b"probe")
            try:
                yield client, _task(probe)
            except (CancelledError, ClosedClientError, CommClosedError):
                raise ConnectionError(f"Lost the Dask scheduler at {self.address}. Start it, and run again.") from None
            except KilledWorker:
                raise ConnectionError(
                    f"Several workers of {self.address} died on one shard. Give them more memory, and run again."
                ) from None
            finally:
                remove(probe)

    def _threads(self, client: Any) -> int:
        """Dask itself would wait for workers for ever."""
        try:
            client.wait_for_workers(1, PATIENCE_SECONDS)
        except TimeoutError:
            raise ConnectionError(
                f"The Dask cluster at {self.address} has no workers. Start some, or run here alone with --cluster ''."
            ) from None
        return sum(client.nthreads().values())

    def check(self) -> None:
        """Refuse a cluster that cannot do the work, before any is begun."""
        with self._connected() as (client, task):
            self._threads(client)
            own = "{}.{}".format(*sys.version_info)
            for worker, versions in client.get_versions(packages=[])["workers"].items():
                if not (python := versions["host"]["python"]).startswith(f"{own}."):
                    raise InputError(f"The worker at {worker} has Python {python}. Start it with {own}, as here.")
            answers = [
                client.submit(task, workers=[one], allow_other_workers=True, pure=False) for one in client.nthreads()
            ]
            for answer in answers:
                self._part(client, answer)

    def _part(self, client: Any, future: Any) -> Any:
        seconds = PATIENCE_SECONDS
        while True:
            try:
                fault, part = future.result(seconds)
            except TimeoutError:
                if future.status == "error":
                    raise
                self._threads(client)
                seconds *= 2
                continue
            if fault:
                raise InputError(fault)
            return pickle.loads(part)

    def __call__(self, make: Callable[[int], Any], count: int) -> Iterator[Any]:
        if not count:
            return
        with self._connected() as (client, task):
            import cloudpickle
            import dask

            # It may hold a vocabulary. As a task's result, and not scattered, it outlasts the workers that have it.
            with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
                recipe = client.submit(bytes, cloudpickle.dumps(make), key=f"recipe-{uuid.uuid4().hex}")
            ahead, pending = 4 * self._threads(client), deque[Any]()
            for index in range(count):
                pending.append(client.submit(task, recipe, index, key=f"shard-{uuid.uuid4().hex}"))
                if len(pending) > ahead:
                    yield self._part(client, pending.popleft())
            while pending:
                yield self._part(client, pending.popleft())

"""Paths on this machine or on S3-compatible storage. Only the latter load the `s3` extra."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from polytopic.errors import InputError

if TYPE_CHECKING:
    from typing_extensions import TypeIs
    from upath import UPath

Location: TypeAlias = "Path | UPath"

WILDCARD = re.compile(r"[*?[]")
_URL = re.compile(r"(?i)[a-z][a-z0-9+]+:/")  # One slash will do, since `Path` drops the second.
_S3_URL = re.compile(r"(?is)s3://([a-z0-9][\w.-]+)(/.*)?")
_CREDENTIALS = re.compile(r"(?i)^[^/]*//[^/]*[:@]|[?&][\w-]*(key|secret|token|credential|signature|password)[\w-]*=")
_VARIABLES = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
_REFUSED = (400, 401, 403)


def is_url(text: str | os.PathLike[str]) -> bool:
    return bool(_URL.match(os.fspath(text)))


def is_remote(path: Location) -> "TypeIs[UPath]":
    return not isinstance(path, Path)


def location(text: str, within: Path = Path()) -> Location:
    """Return what a path or an `s3://` URL names. A refused URL is never quoted, since it may hold a secret."""
    if not is_url(text):
        return within / text
    if _CREDENTIALS.search(text):
        raise InputError(
            f"A URL must hold no credentials or port. Write s3://BUCKET/PATH, and set {_VARIABLES} "
            "(and AWS_ENDPOINT_URL for a server other than Amazon's)."
        )
    if not (url := _S3_URL.fullmatch(text)):
        raise InputError("A URL must have the form s3://BUCKET/PATH.")
    from upath import UPath

    return UPath(f"s3://{'/'.join([url[1], *filter(None, (url[2] or '').split('/'))])}", use_listings_cache=False)


@lru_cache(maxsize=1)
def _filesystem(*_process_and_environment: object) -> Any:
    try:
        from s3fs import S3FileSystem
    except ImportError:
        raise InputError("Paths at s3:// need an extra. Install it with: pip install 'polytopic[s3]'") from None
    # s3fs repeats each of botocore's series of attempts five times, which would take minutes to give up.
    config = {"retries": {"mode": "standard"}, "connect_timeout": 3, "read_timeout": 10}
    filesystem = S3FileSystem(config_kwargs=config, use_listings_cache=False, skip_instance_cache=True)
    filesystem.retries = 1
    return filesystem


def _explained(error: Exception, path: "UPath") -> Exception:
    """The libraries' own messages can quote the endpoint's URL or a request's headers, so only codes are passed on."""
    response = getattr(error.__cause__, "response", None) or {}
    code = response.get("Error", {}).get("Code", type(error).__name__)
    if code == "NoSuchBucket":
        return InputError(f"There is no bucket {path.drive}. Create it, or check its name and AWS_ENDPOINT_URL.")
    if isinstance(error, FileNotFoundError):
        return FileNotFoundError(f"There is no file {path}.")
    if "Credentials" in code:
        return InputError(f"There are no credentials for {path}. Set {_VARIABLES}.")
    if code in ("InvalidRegionError", "ProfileNotFound") or str(error).startswith("Invalid endpoint"):
        return InputError(
            "AWS_ENDPOINT_URL, the region or AWS_PROFILE is not valid. Write an endpoint as https://HOST."
        )
    if response.get("ResponseMetadata", {}).get("HTTPStatusCode") in _REFUSED:
        return InputError(f"Access to {path} was refused ({code}). Check {_VARIABLES}, the region and your rights.")
    if not response and isinstance(error, OSError) and error.errno and error.filename:
        return error
    return ConnectionError(f"Could not reach {path} ({code}). Check the network and AWS_ENDPOINT_URL, and run again.")


@contextmanager
def s3(path: "UPath") -> Iterator[Any]:
    """Yield the filesystem for a request about the path. Its credentials come from this process's environment."""
    filesystem = _filesystem(os.getpid(), *((name, os.environ[name]) for name in os.environ if name[:4] == "AWS_"))
    try:
        yield filesystem
        return
    except Exception as error:
        explained = _explained(error, path)
    # Outside the handler, so that the original is not kept as its context.
    raise explained


def _info(path: "UPath") -> dict[str, Any]:
    """The library's own `exists` and `is_file` can take a failed request for a missing file."""
    with suppress(FileNotFoundError), s3(path) as filesystem:
        return filesystem.info(path.path)
    return {}


def exists(path: Location) -> bool:
    return bool(_info(path)) if is_remote(path) else path.exists()


def is_file(path: Location) -> bool:
    return _info(path).get("type") == "file" if is_remote(path) else path.is_file()


def _state(info: dict[str, Any]) -> str:
    return f"{info['size']} {info['ETag']}"


def state(path: Location) -> str:
    """Return what changes whenever the file does, without reading it."""
    if is_remote(path):
        with s3(path) as filesystem:
            return _state(filesystem.info(path.path))
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def size_in(file_state: str) -> int:
    return int(file_state.split()[0])


def folded(path: "Location | str") -> str:
    """Return what names have in common that are one name to a disk that ignores case, as on macOS."""
    return unicodedata.normalize("NFC", str(path).casefold())


def is_same(path: Location, other: Location) -> bool:
    """Tell whether two paths lead to one file or folder, however they are spelled."""
    if path == other or is_remote(path) or is_remote(other):
        return path == other
    return path.exists() and other.exists() and path.samefile(other)


def find(root: Location, *patterns: str) -> dict[Location, str]:
    """Return the files under `root` that match any of the globs, in order, each with its `state`."""
    if not is_remote(root):
        paths = {path for pattern in patterns for path in root.glob(pattern) if path.is_file()}
        return {path: state(path) for path in sorted(paths)}
    from fsspec.utils import glob_translate

    wanted = re.compile("|".join(map(glob_translate, patterns)))
    start = os.path.commonprefix([WILDCARD.split(glob)[0] for glob in patterns])  # noqa: RUF071
    with s3(root) as filesystem:
        listed = filesystem.find(root.path, detail=True, prefix=start)
    inside = {name[len(root.path.rstrip("/")) + 1 :]: info for name, info in listed.items() if name[-1] != "/"}
    names = sorted(filter(wanted.match, filter(None, inside)), key=lambda name: name.split("/"))
    return {root / name: _state(inside[name]) for name in names}


def name_within(root: Location, path: Location) -> str:
    return "/".join(path.parts[len(root.parts) :])


def download(path: "UPath", to: Path) -> None:
    with s3(path) as filesystem:
        filesystem.get_file(path.path, str(to))

"""What is worked out once from a user's file, and kept for later runs."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from splicescape.errors import SplicescapeError
from splicescape.text.lines import reading

Loaded = TypeVar("Loaded")

_LARGEST_FILE_HASHED = 128 << 20


def cached(
    source: Path,
    cache_dir: Path,
    kind: str,
    build: Callable[[Path], None],
    load: Callable[[Path], Loaded | None],
) -> Loaded:
    """`build` fills an empty folder, one job at a time. `load` gives None for an absent or damaged one.

    `kind` holds a version, to be raised whenever `build` would write something else.
    """
    entry = cache_dir / f"{kind}-{_fingerprint(source)}"
    if (loaded := load(entry)) is not None:
        return loaded
    unfinished = entry.with_suffix(".unfinished")
    try:
        cache_dir.mkdir(parents=True, exist_ok=True)
        with FileLock(entry.with_suffix(".lock")):
            if (loaded := load(entry)) is not None:  # another job built it while this one waited
                return loaded
            for leftover in (entry, unfinished):
                shutil.rmtree(leftover, ignore_errors=True)
            unfinished.mkdir()
            try:
                build(unfinished)
                unfinished.rename(entry)
            finally:
                shutil.rmtree(unfinished, ignore_errors=True)
    except OSError as error:
        raise SplicescapeError(f"the cache {cache_dir} can't be written: {error}") from error
    if (loaded := load(entry)) is None:
        raise SplicescapeError(f"{source} can't be read back from the cache {entry}")
    return loaded


def _fingerprint(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        status = path.stat()
        if status.st_size <= _LARGEST_FILE_HASHED:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    # Hashing would take seconds. Unlike mtime, ctime can't be set back after a change.
    identity = (path.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:32]

"""Where a run's results go: a file that appears when it is complete, or a stream."""

import errno
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from ..util.errors import RunError, SettingError
from ..util.files import replacing, write_bytes
from .writers import shards

_FORMAT = 1  # of the state file
RESTART = "Give --restart to drop the unfinished output, or give -o another name."


@dataclass
class State:
    """How far a run has got."""

    setup: dict[str, str]  # digests of all that the output depends on
    records: int = 0
    records_digest: str = ""
    rejected: int = 0
    output_bytes: int = 0
    rejects_bytes: int = 0
    format: int = _FORMAT


@dataclass
class Output:
    results: IO[bytes]
    rejects: IO[bytes]
    state: State
    state_file: Path | None = None

    def commit(self) -> None:
        """A later run goes on from here."""
        for file in (self.results, self.rejects):
            file.flush()
            if self.state_file:
                os.fsync(file.fileno())
        if self.state_file:
            self.state.output_bytes, self.state.rejects_bytes = (
                self.results.tell(),
                self.rejects.tell(),
            )
            self._save()

    def allow_mending(self) -> None:
        """The input has a bad record, so it may change after the records that are done."""
        self.state.setup.pop("input", None)
        if self.state_file and self.state_file.exists():
            self._save()

    def _save(self) -> None:
        assert self.state_file
        write_bytes(self.state_file, json.dumps(asdict(self.state)).encode())


def is_stream(path: Path) -> bool:
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def streamed(path: Path | None, rejects: Path | None, is_docbin: bool) -> Iterator[Output]:
    """Standard output, a device or a named pipe."""
    with ExitStack() as stack:
        out = stack.enter_context(path.open("wb")) if path else sys.stdout.buffer
        results = stack.enter_context(tempfile.TemporaryFile()) if is_docbin else out
        aside = stack.enter_context(tempfile.TemporaryFile())
        try:
            yield Output(results, aside, State({}))
        finally:  # the results that went out lack these records, also if the run then fails
            if rejects and aside.tell():
                _publish_rejects(aside, rejects)
        _publish_rejects(aside, rejects)
        if is_docbin:
            results.seek(0)
            out.writelines(shards.merged(results, float("inf")))


@contextmanager
def resumable(
    path: Path, rejects: Path | None, is_docbin: bool, setup: dict[str, str], restart: bool
) -> Iterator[Output]:
    """The work so far is in a hidden folder beside `path`."""
    if path.is_dir():
        if not is_docbin:
            raise SettingError(f"{path} is a folder. Give -o a file's name.")
        shards.check_replaceable(path)
    work = path.with_name(f".{path.name}.partial")
    results_file, rejects_file, state_file = (work / n for n in ("output", "rejects", "state.json"))
    with _locked(work, state_file, path):
        if restart:
            state_file.unlink(missing_ok=True)
        try:
            state = _stored_state(state_file, results_file, rejects_file, setup, path)
            if state.rejected and not rejects:
                raise RunError("The unfinished run has set records aside. Give --rejects again.")
            with results_file.open("ab") as results, rejects_file.open("ab+") as aside:
                for file, size in ((results, state.output_bytes), (aside, state.rejects_bytes)):
                    file.seek(file.truncate(size))
                output = Output(results, aside, state, state_file)
                yield output
                results.flush()
                os.fsync(results.fileno())
                _publish_rejects(aside, rejects)
            _publish(_sharded(results_file, path) if is_docbin else results_file, path)
            state_file.unlink(missing_ok=True)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise RunError(
                f"Cannot write {path} ({error.strerror}). Make room, and run the command again."
            ) from error


@contextmanager
def _locked(work: Path, state_file: Path, path: Path) -> Iterator[None]:
    """Afterwards `work` is removed, unless it has a state to resume from."""
    work.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(lock_file := work / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise RunError(f"Another run is writing {path}. Wait for it, or stop it.") from None
    try:
        yield
    finally:
        is_over = not state_file.exists()
        for leftover in set(work.iterdir()) - {lock_file} if is_over else ():
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
        lock.release()  # Windows does not remove a file that is open
        if is_over:
            with suppress(OSError):  # the next run has begun
                lock_file.unlink(missing_ok=True)
                work.rmdir()


def _stored_state(
    file: Path, results: Path, rejects: Path, setup: dict[str, str], path: Path
) -> State:
    try:
        state = State(**json.loads(file.read_bytes()))
        is_whole = (
            results.stat().st_size >= state.output_bytes
            and rejects.stat().st_size >= state.rejects_bytes
        )
    except FileNotFoundError:  # no run before, or one that was killed as it finished
        return State(setup)
    except ValueError, TypeError:
        is_whole = False
    if not is_whole or state.format != _FORMAT:
        raise RunError(f"The unfinished run for {path} is damaged or another release's. {RESTART}")
    if changed := [name for name, digest in state.setup.items() if setup.get(name) != digest]:
        raise RunError(
            f"The unfinished run for {path} had another {' and '.join(changed)}. {RESTART}"
        )
    state.setup = setup
    return state


def _publish_rejects(aside: IO[bytes], path: Path | None) -> None:
    if path is None:
        return
    aside.seek(0)
    with ExitStack() as stack:
        target = path if is_stream(path) else stack.enter_context(replacing(path.resolve()))
        shutil.copyfileobj(aside, stack.enter_context(target.open("wb")))


def _sharded(frames: Path, path: Path) -> Path:
    """A folder of shards, or the only one if `path` is not a folder yet."""
    folder = frames.with_name("shards")
    shutil.rmtree(folder, ignore_errors=True)
    first, *more = shards.write_shards(frames, folder)
    return folder if more or path.is_dir() else first


def _publish(complete: Path, path: Path) -> None:
    if path.exists() and path.is_dir() == complete.is_dir():
        with suppress(PermissionError):  # some file systems have no modes
            shutil.copymode(path, complete)
    if complete.is_dir() and path.exists():  # a folder cannot take another's place in one step
        if path.is_dir():
            shards.check_replaceable(path)
        path.replace(Path(tempfile.mkdtemp(dir=complete.parent), "old"))
    complete.replace(path)

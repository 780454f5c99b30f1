"""Outputs that appear whole or not at all."""

import io
import os
import re
import select
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import pyarrow as pa

from bayescost_cli.core.errors import BayescostError, Place, ReaderGoneError, UsageError
from bayescost_cli.tables.io.folder import is_folder, table_files, would_read
from bayescost_cli.tables.io.formats import split_suffixes

STDOUT = "-"

_STANDARD_STREAMS = {STDOUT: 1, "/dev/stdout": 1, "/dev/stderr": 2}
_OWN_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/(\d{1,9})")


class Sink:
    """A regular file is written beside its target and renamed over it; anything else is written directly."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.may_hold_input = False
        self.name = "stdout" if path == STDOUT else path
        self._temporary: Path | None = None
        self._target = Path(os.path.realpath(path))
        self._raw = _Descriptor(self)
        self.stream: Any = self._raw

    def write(self, data: bytes | pa.Buffer) -> None:
        self.stream.write(data)

    def write_text(self, text: str) -> None:
        self.write(text.encode(errors="backslashreplace"))

    @property
    def descriptor(self) -> int | None:
        return self._raw.number

    @property
    def is_stream(self) -> bool:
        """Tell whether what is written leaves at once, rather than when the run has ended well."""
        return self._temporary is None

    def check_reader(self) -> None:
        """Fail as a write would, where that is plain beforehand."""
        assert self.descriptor is not None
        with self.writing():
            os.write(self.descriptor, b"")
        watch = select.poll()
        watch.register(self.descriptor, select.POLLERR)
        if any(event & select.POLLERR for _, event in watch.poll(0)):
            raise ReaderGoneError

    def is_terminal(self) -> bool:
        return self.descriptor is not None and os.isatty(self.descriptor)

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise ReaderGoneError from None
        except OSError as error:
            raise BayescostError(f"cannot write: {error.strerror or error}", Place(self.name)) from None

    def open(self, codec: str | None) -> None:
        with self.writing():
            self._raw.number = self._open_descriptor()
        if codec == "gzip":
            import gzip  # Arrow's gzip has only its slowest level

            self.stream = gzip.GzipFile("", "wb", 6, self._raw, mtime=0)
        elif codec:
            self.stream = pa.CompressedOutputStream(pa.PythonFile(self._raw, "w"), codec)

    def finish(self) -> None:
        self.stream.close()
        with self.writing():
            # Else a crash soon after the rename could leave neither file. Other outputs can be made again.
            if self.may_hold_input and self._temporary and self.descriptor is not None:
                os.fsync(self.descriptor)
            self._raw.release()

    def publish(self) -> None:
        if self._temporary:
            with self.writing():
                self._temporary.replace(self._target)
            self._temporary = None

    @contextmanager
    def undoing_on_failure(self) -> Iterator[None]:
        """If the block fails after `publish`, put back what was there."""
        new, old = self._temporary, None
        if new and self._target.is_file():
            old = new.with_suffix(".old")
            with self.writing():
                try:
                    old.hardlink_to(self._target)
                except OSError:  # on a file system without links
                    self._target.rename(old)
        try:
            yield
        except BaseException:
            if old:
                old.replace(self._target)
                old.unlink(missing_ok=True)  # renaming one link over another does nothing
            elif new and not new.exists():
                self._target.unlink(missing_ok=True)
            raise
        if old:
            with suppress(OSError):
                old.unlink()

    def discard(self) -> None:
        with suppress(OSError):
            if self._temporary:
                self._temporary.unlink()
        with suppress(OSError):
            self._raw.release()

    def _open_descriptor(self) -> int:
        if (inherited := _inherited_descriptor(self.path)) is not None:
            return os.dup(inherited)  # opening it anew would lose its position, and fail on a socket
        if not replaces_a_file(self.path):
            return os.open(self.path, os.O_WRONLY | os.O_APPEND)
        old = None
        with suppress(FileNotFoundError):
            old = self._target.stat()
            os.close(os.open(self._target, os.O_WRONLY))  # a rename would ignore its write protection
            folder = self._target.parent.stat()
            if folder.st_mode & stat.S_ISVTX and os.geteuid() not in (0, old.st_uid, folder.st_uid):
                message = "cannot replace another user's file in a shared folder"
                raise BayescostError(message, Place(self.name), "choose another file")
        self._temporary = self._target.with_name(f".{self._target.name[:50]}.{os.urandom(4).hex()}.tmp")
        try:
            number = os.open(self._temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666)
        except PermissionError as error:
            message = f"cannot write in its folder: {error.strerror}"
            hint = "an output is written beside its place and then renamed; the shell's > writes directly"
            raise BayescostError(message, Place(self.name), hint if old else None) from None
        if old:
            for owner in (-1, old.st_uid):  # the group can often be kept where the owner cannot
                with suppress(OSError):
                    os.fchown(number, owner, old.st_gid)
            with suppress(PermissionError):  # on a file system without modes
                os.fchmod(number, stat.S_IMODE(old.st_mode))
        return number


class _Descriptor(io.RawIOBase):
    """Once released it swallows writes, so that no library can add a footer to a failed output."""

    def __init__(self, sink: Sink) -> None:
        self.number: int | None = None
        self._sink = sink
        self._position = 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        size = rest.nbytes
        with self._sink.writing():
            while rest and self.number is not None:
                try:
                    rest = rest[os.write(self.number, rest) :]
                except BlockingIOError:
                    select.select([], [self.number], [])
        self._position += size
        return size

    def close(self) -> None:
        """Left to `release`."""

    def release(self) -> None:
        number, self.number = self.number, None
        if number is not None:
            os.close(number)


def _inherited_descriptor(path: str) -> int | None:
    found = _OWN_DESCRIPTOR.fullmatch(path)
    return int(found[1]) if found else _STANDARD_STREAMS.get(path)


def replaces_a_file(path: str) -> bool:
    if _inherited_descriptor(path) is not None or path.endswith("/"):
        return False
    return Path(path).is_file() or not Path(path).exists()


class Outputs:
    """All the outputs of a run: published together when the block ends well, else discarded."""

    def __init__(self, inputs: Iterable[str | None] = ()) -> None:
        self._inputs = [path for path in inputs if path is not None]
        self._sinks: list[Sink] = []
        self.around_publishing: Callable[[], AbstractContextManager[None]] = nullcontext
        """It is entered once all are written, and left once they are published or put back."""

    @property
    def first(self) -> Sink:
        return self._sinks[0]

    def reserve(self, path: str) -> None:
        """Keep a file that the run writes in another way apart from its inputs and outputs."""
        sink = Sink(path)
        with sink.writing():
            self._refuse_clashes(sink, [])
        self._inputs.append(path)

    def open(self, path: str | None, codec: str | None = None, may_replace: Iterable[str] = ()) -> Sink:
        """`None` is stdout. The codec defaults to the suffix's. Inputs not in `may_replace` are safe."""
        if path == "":
            raise UsageError("an output's file name is empty", hint="is a shell variable unset?")
        sink = Sink(STDOUT if path is None else path)
        with sink.writing():
            self._refuse_clashes(sink, list(may_replace) if replaces_a_file(sink.path) else [])
            # A pipe, which has no identity, may be fed from the very file.
            holders = [None, _identity(sink.path, 1)] if Path(sink.path).is_file() else []
            sink.may_hold_input = any(_identity(path, 0) in holders for path in self._inputs)
        self._sinks.append(sink)
        sink.open(codec or split_suffixes(Path(sink.path).name)[1])
        return sink

    def _refuse_clashes(self, sink: Sink, may_replace: list[str]) -> None:
        identity = _identity(sink.path, 1)
        for other in self._sinks:
            is_same_file = identity and identity == _identity(other.path, 1)
            would_replace = replaces_a_file(sink.path) or replaces_a_file(other.path)
            if sink.path == other.path == STDOUT or (is_same_file and would_replace):
                raise UsageError(f"two outputs would both go to {sink.name}", hint="give each its own file")
        for folder in filter(is_folder, self._inputs):
            if replaces_a_file(sink.path) and would_read(folder, sink.path):
                message = f"{sink.name} lies in the input folder {folder}, so it would be read as part of it"
                raise UsageError(message, hint="write it elsewhere, or start its name with _")
        for path in (file.path for named in self._inputs for file in table_files(named)):
            if identity and identity == _identity(path, 0) and path not in may_replace:
                which = "on stdin" if path == "-" else path
                message = f"writing to {sink.name} would destroy the input {which}"
                raise UsageError(message, hint="choose another file")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        try:
            if error is None:
                for sink in self._sinks:
                    sink.finish()
                with self.around_publishing(), ExitStack() as published:
                    for sink in self._sinks:
                        if sink is not self._sinks[-1]:
                            published.enter_context(sink.undoing_on_failure())
                        sink.publish()
        finally:
            for sink in self._sinks:
                sink.discard()


def _identity(path: str, standard_stream: int) -> object:
    """Equal for two paths to one regular file, present or to be; None for a device or a pipe."""
    try:
        status = os.fstat(standard_stream) if path == "-" else Path(path).stat()
    except OSError:
        return None if path == "-" else os.path.realpath(path)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None

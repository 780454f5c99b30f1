"""The bytes of a file or a pipe, so that no reader has to know which it has."""

import codecs
import io
import os
import select
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from bayescost_cli.core.errors import BayescostError, Place, UsageError

STDIN = "-"
CHUNK_BYTES = 5 << 19  # smaller blocks spend longer in Python, and larger ones only take more memory

_MOST_SPOOLED_IN_MEMORY = 4 << 20
_PIPE_PATIENCE = 0.05  # seconds that a row waits for others to fill its block


class Source:
    """Can be read from the start again and again; a pipe is recorded until `stop_recording`."""

    def __init__(self, path: str, codec: str | None = None, encoding: str | None = None) -> None:
        self.path = path
        self.name = "stdin" if path == STDIN else path
        self._codec = codec
        self._encoding = encoding
        self._resources = ExitStack()
        self._pipe: _Pipe | None = None
        self._is_recording = True
        self._copy: IO[bytes] | None = None
        if not path:
            raise UsageError("an input's file name is empty", hint="is a shell variable unset?")
        with self.reading():
            self._status = os.fstat(0) if path == STDIN else Path(path).stat()
        if stat.S_ISDIR(self._status.st_mode):
            raise BayescostError(
                "this is a folder", Place(self.name), "name the files in it, as in folder/*.csv"
            )
        if path == STDIN and os.isatty(0):
            raise BayescostError("there is no input", hint="name a file, or pipe one in")
        self.is_file = path != STDIN and stat.S_ISREG(self._status.st_mode)

    @property
    def size(self) -> int | None:
        """How many bytes `chunks` will give, where that is known."""
        return self._status.st_size if self.is_file and not self._codec else None

    def share(self, offset: int) -> float | None:
        """How much of the content lies before this offset, where that is known."""
        return offset / self.size if self.size else None

    def chunks(self, most_bytes: int | None = None) -> Iterator[bytes]:
        """The content, unpacked and in UTF-8; from a pipe, as soon as it arrives."""
        chunks = self._unpacked(min(most_bytes or CHUNK_BYTES, CHUNK_BYTES))
        return chunks if self._encoding is None else self._recoded(chunks, self._encoding)

    def random_access(self) -> str | IO[bytes]:
        """The path, or else a temporary copy, for formats that are read from the end."""
        if self.size is not None:
            self._refuse_empty(any(self._unpacked()))  # also, a forbidden file is then not called damaged
            return self.path
        if self._copy is None:
            self.stop_recording()
            with _spooling():
                self._copy = tempfile.TemporaryFile()  # noqa: SIM115
                self._resources.enter_context(self._copy)
                self._copy.writelines(self._unpacked())
                self._copy.flush()
            self._refuse_empty(self._copy.tell() > 0)
        return self._copy

    def stop_recording(self) -> None:
        self._is_recording = False

    def check_unchanged(self) -> None:
        with self.reading():
            if self.is_file and _version(Path(self.path).stat()) != _version(self._status):
                raise BayescostError("the file changed while it was read", Place(self.name))

    def close(self) -> None:
        with suppress(OSError):  # a copy that met a full disk tries to flush once more
            self._resources.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno is None and self._codec:
                message = f"the {self._codec} archive is damaged or truncated ({error})"
                raise BayescostError(message, Place(self.name)) from None
            raise BayescostError(f"cannot read: {error.strerror or error}", Place(self.name)) from None

    def _refuse_empty(self, has_content: bool) -> None:
        if not has_content:
            raise BayescostError("the input is empty", Place(self.name))

    def _open(self) -> io.RawIOBase:
        if self.is_file:
            return io.FileIO(self.path)
        if self._pipe is None:
            raw = io.FileIO(0, closefd=False) if self.path == STDIN else io.FileIO(self.path)
            record = tempfile.SpooledTemporaryFile(_MOST_SPOOLED_IN_MEMORY)  # noqa: SIM115
            self._pipe = _Pipe(self._resources.enter_context(raw), self._resources.enter_context(record))
        return _Replay(self._pipe, lambda: self._is_recording)

    def _unpacked(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        with self.reading(), self._open() as raw:
            stream = pa.CompressedInputStream(pa.PythonFile(raw, "r"), self._codec) if self._codec else raw
            while chunk := stream.read(size + (_to_line_end(raw, size) if self.size else 0)):
                yield chunk

    def _recoded(self, chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
        line = 1
        try:
            for text in codecs.iterdecode(chunks, encoding):
                yield text.encode()
                line += text.count("\n")
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].decode(encoding, "replace").count("\n")
            message = f"this is not {encoding} text ({getattr(error, 'reason', error)})"
            raise BayescostError(message, Place(self.name, line), "name the right --encoding") from None


def read_whole(path: str, most_bytes: int | None = None) -> tuple[bytes, str]:
    """A small file's content, cut soon after `most_bytes`, and its name for messages."""
    content = bytearray()
    with closing(Source(path)) as source:
        for chunk in source.chunks():
            source.stop_recording()
            content += chunk
            if most_bytes is not None and len(content) >= most_bytes:
                break
    return bytes(content), source.name


@contextmanager
def _spooling() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot keep a temporary copy of the input: {error.strerror or error}"
        raise BayescostError(message, hint="set TMPDIR to a folder with room, or name a plain file") from None


def _to_line_end(file: io.RawIOBase, ahead: int) -> int:
    """How much further the line goes on, if not far. A chunk of whole lines is a block without a copy."""
    return os.pread(file.fileno(), ahead // 512, file.tell() + ahead).find(b"\n") + 1


def _version(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass
class _Pipe:
    raw: io.FileIO
    record: IO[bytes]
    has_ended: bool = False

    def gather(self, size: int) -> bytes:
        """Wait for the first bytes, then take only what follows promptly."""
        parts: list[bytes] = []
        deadline = None
        while size and not self.has_ended:
            patience = None if deadline is None else deadline - time.monotonic()
            if (patience is not None and patience <= 0) or not select.select([self.raw], [], [], patience)[0]:
                break
            parts.append(os.read(self.raw.fileno(), size))
            size -= len(parts[-1])
            self.has_ended = not parts[-1]
            deadline = deadline or time.monotonic() + _PIPE_PATIENCE
        return b"".join(parts)


class _Replay(io.RawIOBase):
    """One reading of a pipe from its start."""

    def __init__(self, pipe: _Pipe, is_recording: Callable[[], bool]) -> None:
        self._pipe, self._is_recording, self._position = pipe, is_recording, 0

    def readable(self) -> bool:
        return True

    def read(self, size: Any = CHUNK_BYTES) -> bytes:
        record = self._pipe.record
        record.seek(self._position)
        if not (data := record.read(size)):
            data = self._pipe.gather(size)
            if self._is_recording():
                with _spooling():
                    record.write(data)
                    record.flush()
        self._position += len(data)
        return data

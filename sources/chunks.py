"""A piece's bytes as a stream of bounded chunks, inflated where the file is compressed."""

import errno
import functools
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

from isal import igzip_lib

from bytecite.errors import Code, IngestError
from bytecite.schemas.sources import BATCH_BYTES
from bytecite.sources.files import open_file
from bytecite.sources.pieces import Piece
from bytecite.sources.uris import GZIP, ZSTD

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

Chunks = Generator[bytes, None, None]

_LEAST_READ_BYTES = 64 << 10
_FEED_BYTES = 128 << 10
_INFLATED_CHUNK_BYTES = 1 << 20
_CHUNKS_AHEAD = 24

_DECOMPRESSORS: dict[str, tuple[str, Callable[[], Any]]] = {
    GZIP: ("gzip", functools.partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_GZIP)),
    ZSTD: ("zstd", zstd.ZstdDecompressor),
}
_DAMAGE: tuple[Any, ...] = (igzip_lib.IsalError, zstd.ZstdError)


def chunks_of(piece: Piece) -> Chunks:
    """Raises OSError if the file cannot be read, and `InvalidCompression` once it reaches damage."""
    compression = piece.file.compression
    with open_file(piece.file) as stream:
        stored = _stored_chunks(stream, piece)
        yield from _inflate(stored, *_DECOMPRESSORS[compression]) if compression else stored


def read_ahead(chunks: Chunks) -> Chunks:
    """Make chunks on another thread while the caller works on earlier ones."""
    thread = ThreadPoolExecutor(1, "bytecite-inflate")
    try:
        pending = deque(thread.submit(next, chunks, b"") for _ in range(_CHUNKS_AHEAD))
        while chunk := pending.popleft().result():
            pending.append(thread.submit(next, chunks, b""))
            yield chunk
    finally:
        thread.shutdown(cancel_futures=True)
        chunks.close()


def _stored_chunks(stream: IO[bytes], piece: Piece) -> Iterator[bytes]:
    """The last piece runs to the end of the file as it is now, so that a file that grew is not cut short."""
    is_last = piece.end >= piece.file.size
    if not is_last:
        _check_line_starts_at(stream, piece.end)
        stream.seek(0)
    if piece.start:
        _check_line_starts_at(stream, piece.start)
    left = sys.maxsize if is_last else piece.end - piece.start
    size = min(max(piece.end - piece.start, _LEAST_READ_BYTES), BATCH_BYTES)
    while left and (chunk := stream.read(min(size, left))):
        left -= len(chunk)
        yield chunk


def _check_line_starts_at(stream: IO[bytes], position: int) -> None:
    stream.seek(position - 1)
    if stream.read(1) != b"\n":
        raise OSError(errno.ESTALE, "The file was rewritten while the run was reading it")


def _inflate(stored: Iterator[bytes], name: str, new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """Inflate every member or frame. A call that meets damage returns nothing, so each is fed little."""
    feeds = (chunk[at : at + _FEED_BYTES] for chunk in stored for at in range(0, len(chunk), _FEED_BYTES))
    decompressor, inflated = new_decompressor(), 0
    problem = "ends too early"
    try:
        for feed in feeds:
            while feed or not (decompressor.needs_input or decompressor.eof):
                if decompressor.eof:
                    if not (feed := feed.lstrip(b"\0")):  # padding, which tapes and some writers add
                        break
                    decompressor = new_decompressor()
                if chunk := decompressor.decompress(feed, _INFLATED_CHUNK_BYTES):
                    inflated += len(chunk)
                    yield chunk
                feed = decompressor.unused_data if decompressor.eof else b""
        if decompressor.eof:
            return
    except _DAMAGE as error:
        problem = f"is damaged, or is not {name} ({error})"
    advice = "Fetch the file again, or correct its extension."
    raise IngestError(Code.INVALID_COMPRESSION, f"The {name} data {problem}. {advice}", inflated)

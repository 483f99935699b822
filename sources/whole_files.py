"""Reading files that are one source each."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pyarrow as pa

from bytecite.columns.arrow import labels_to_arrow, strings, texts_to_arrow
from bytecite.columns.texts import Texts
from bytecite.errors import IngestError
from bytecite.policy import TextIngestPolicy
from bytecite.schemas.sources import BATCH_BYTES, BATCH_ROWS, source_batch
from bytecite.sources.chunks import chunks_of
from bytecite.sources.files import read_as_listed, unreadable
from bytecite.sources.pieces import Piece
from bytecite.sources.records import null_unless
from bytecite.sources.uris import GCS_SCHEME, packing_of

_PARALLEL_DOWNLOADS = 8

_Outcome = tuple[Piece, bytes | IngestError]


def read_whole_files(pieces: Iterable[Piece], policy: TextIngestPolicy) -> Iterator[pa.RecordBatch]:
    """Yield a row for each file, with many small files to a batch."""
    outcomes: list[_Outcome] = []
    held_bytes = 0
    for piece, source in _outcomes(pieces, policy):
        outcomes.append((piece, source))
        held_bytes += len(source) if isinstance(source, bytes) else 0
        if held_bytes >= BATCH_BYTES or len(outcomes) == BATCH_ROWS:
            batch, outcomes, held_bytes = _batch(outcomes), [], 0
            yield batch
    if outcomes:
        yield _batch(outcomes)


def read_source(piece: Piece, policy: TextIngestPolicy) -> bytes | IngestError:
    """A file's bytes, inflated if it is compressed. Reading stops as soon as they are too many."""
    if not piece.file.compression:
        if piece.file.size > policy.max_input_bytes:
            return policy.input_too_large()
        if data := read_as_listed(piece.file):
            return data
    parts, size = [], 0
    try:
        with closing(chunks_of(piece)) as chunks:
            for chunk in chunks:
                parts.append(chunk)
                size += len(chunk)
                if size > policy.max_input_bytes:
                    return policy.input_too_large()
    except IngestError as error:
        return error.with_traceback(None)  # whose frames hold the chunks
    except OSError as error:
        return unreadable(error)
    return b"".join(parts)


def _outcomes(pieces: Iterable[Piece], policy: TextIngestPolicy) -> Iterator[_Outcome]:
    """Small objects in a bucket cost a round trip each, so several are fetched at once."""
    downloads: deque[tuple[Piece, Future[bytes | IngestError]]] = deque()
    with ThreadPoolExecutor(_PARALLEL_DOWNLOADS, "bytecite-download") as threads:
        for piece in pieces:
            overlaps = piece.file.uri.startswith(GCS_SCHEME) and not policy.is_large
            if overlaps:
                downloads.append((piece, threads.submit(read_source, piece, policy)))
            while len(downloads) > (_PARALLEL_DOWNLOADS if overlaps else 0):
                earlier, download = downloads.popleft()
                yield earlier, download.result()
            if not overlaps:
                yield piece, read_source(piece, policy)
        for earlier, download in downloads:
            yield earlier, download.result()


def _batch(outcomes: list[_Outcome]) -> pa.RecordBatch:
    files = [piece.file for piece, _ in outcomes]
    encodings = [piece.encoding or "" for piece, _ in outcomes]
    sources = Texts.of([source if isinstance(source, bytes) else b"" for _, source in outcomes])
    is_compressed = np.array([file.compression is not None for file in files], np.int8)
    return source_batch(
        texts_to_arrow(sources, pa.large_binary()),
        {row: error for row, (_, error) in enumerate(outcomes) if isinstance(error, IngestError)},
        uri=strings([file.uri for file in files]),
        offsets_in=labels_to_arrow(["file", "inflated"], is_compressed),
        format=strings([packing_of(file.uri).format for file in files]),
        encoding=null_unless(np.array(encodings) != "", strings(encodings)),
    )

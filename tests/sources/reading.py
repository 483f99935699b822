"""Reading files as a run does, into rows that a test can compare."""

from bytecite.schemas.sources import SOURCES
from bytecite.sources.listing import list_inputs
from bytecite.sources.options import ReadOptions
from bytecite.sources.pieces import split
from bytecite.sources.reading import read_pieces


def batches_of(location, piece_bytes=1 << 40, **options):
    pieces = [piece for file in list_inputs([str(location)]).files for piece in split(file, piece_bytes)]
    return read_pieces(pieces, ReadOptions(**options))


def rows_in(batches):
    rows = []
    for batch in batches:
        batch.validate(full=True)
        assert batch.schema == SOURCES
        rows += batch.to_pylist()
    return rows


def rows_of(location, piece_bytes=1 << 40, **options):
    return rows_in(batches_of(location, piece_bytes, **options))


def saved(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def outcomes(rows):
    """Each row's error code, or else its bytes."""
    return [row["error_code"] or row["source"] for row in rows]

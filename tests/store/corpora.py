"""Making and examining corpora. `store` is WriteCorpus without a runner, which makes a commit quick."""

import hashlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bytecite.schemas.sources import source_batch
from bytecite.schemas.tables import PUBLIC_TABLES
from bytecite.store import Corpus, Writer
from bytecite.store.committing import commit_staged
from bytecite.store.staged import Wave
from bytecite.store.staging import Stager
from bytecite.store.verification import verify
from bytecite.transforms import DecodeStrictFn, ExtractStructureFn, NormalizeWithMapFn, TagLanguagesFn


def digest(data):
    return hashlib.sha256(data).hexdigest()


def finished(sources, *, language=True, clean=False, **columns):
    """The batches that the stages make of a dictionary from URI to bytes."""
    data = pa.array(sources.values(), pa.large_binary())
    batches = [source_batch(data, {}, **{"uri": list(sources), "offsets_in": "file"} | columns)]
    stages = [DecodeStrictFn(), NormalizeWithMapFn(clean=clean), ExtractStructureFn()]
    for step in stages + ([TagLanguagesFn()] if language else []):
        step.setup()
        batches = [result for batch in batches for result in step.process(batch)]
    return batches


def stage(writer, sources, **options):
    stager = Stager(writer.snapshots, writer.id)
    for batch in finished(sources, **options):
        stager.add(batch)
    return stager.finish()


def commit(writer, sources, **options):
    return commit_staged(writer, stage(writer, sources, **options), Wave())


def store(url, *commits, **options):
    with Writer(url) as writer:
        return [commit(writer, sources, **options) for sources in commits][-1]


def notes(first, stop):
    """Sources whose maps have several segments, by URI."""
    return {f"note:{n}": f"Note {n}: the cafe\u0301 is open.\r\n".encode() for n in range(first, stop)}


def _comparable(rows):
    """Without what tells one run from another."""
    rows = rows.drop_columns([name for name in ("since", "fingerprint") if name in rows.column_names])
    return sorted(map(repr, rows.to_pylist()))


def live_rows(url):
    return Corpus.open(url).read(lambda now: {name: _comparable(now.table(name)) for name in PUBLIC_TABLES})


def globbed_rows(folder):
    return {
        name: _comparable(
            pa.concat_tables(pq.ParquetFile(p).read() for p in folder.glob(f"{name}/*.parquet"))
        )
        for name in PUBLIC_TABLES
    }


def faults(url):
    return Corpus.open(url).read(verify).faults


def settled_rows(folder):
    """The live rows, once it is shown that a glob gives the same and that no file is left over."""
    rows = live_rows(folder)
    assert globbed_rows(folder) == rows
    assert faults(folder) == []
    assert list(folder.glob("_staging/*")) == []
    named = Corpus.open(folder).read(lambda now: {folder / part.path for part in now.manifest.parts()})
    assert set(folder.rglob("*.parquet")) == named
    return rows


def holders(folder, *secrets):
    """The files that hold any of some strings: in their name, their bytes, a value or a statistic."""
    files = {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
    return sorted(
        str(path.relative_to(folder))
        for path, data in files.items()
        for everything in [str(path.relative_to(folder)).encode() + data + inflated(data)]
        if any(secret.encode() in everything for secret in secrets)
    )


def inflated(data):
    if not data.startswith(b"PAR1") or not data.endswith(b"PAR1"):
        return b""
    file = pq.ParquetFile(pa.py_buffer(data))
    return repr((file.read().to_pylist(), file.metadata.to_dict())).encode()

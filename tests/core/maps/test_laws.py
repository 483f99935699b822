"""The laws of a map, for the builder under random edits and for the boundary's own maps."""

import itertools
import random

import numpy as np
import pytest

import bytecite
from bytecite import OffsetMap
from bytecite.columns.texts import Texts
from bytecite.kernels.compiler import kernel
from bytecite.maps import builder as steps
from bytecite.maps.builder import build
from bytecite.maps.residue import residues
from tests import hostile

COPY, REPLACE, DISCARD = range(3)
POOL = np.frombuffer(b"#" * 8, np.uint8)


@kernel
def _apply(builder, edits, pool):
    for kind, end, size in edits:
        if kind == COPY:
            steps.copy(builder, end)
        elif kind == REPLACE:
            steps.replace(builder, end, pool, 0, size)
        else:
            steps.discard(builder, end)
    steps.finish_document(builder)


def edited(rng, source):
    """A random rewrite: its text, its map, and the source range of each byte by a count of its own."""
    ends = sorted({len(source), *rng.choices(range(1, len(source) + 1), k=6)})
    edits = [
        (rng.choice([COPY, COPY, REPLACE, DISCARD]) if n else COPY, e, rng.randint(1, 4))
        for n, e in enumerate(ends)
    ]
    origins = []
    for start, (kind, end, size) in zip([0, *ends], edits, strict=False):
        origins += [[(at, at + 1) for at in range(start, end)], [(start, end)] * size, []][kind]
    # No room is offered, so the builder must also count right and run again.
    texts, maps = build(Texts.of([source]), lambda builder: _apply(builder, np.array(edits), POOL), 0, 0)
    return texts.document(0), OffsetMap(maps.document(0)), origins


def check_laws(source, text, offset_map):
    assert offset_map[0].normalized_start == 0
    assert offset_map[-1].normalized_end == len(text)
    for left, right in itertools.pairwise(offset_map):
        assert left.normalized_end == right.normalized_start
        assert left.source_start <= right.source_start
        assert left.source_end <= right.source_end
    for start, end, source_start, source_end, exact, _ in offset_map:
        assert start < end
        assert 0 <= source_start < source_end <= len(source)
        assert not exact or text[start:end] == source[source_start:source_end]
    residue = residues(Texts.of([source]), offset_map.as_rows()).document(0)
    assert offset_map.rebuild(text, residue) == source


@pytest.mark.parametrize("seed", range(3))
def test_a_cover_reaches_from_the_first_bytes_origin_to_the_lasts(seed):
    rng = random.Random(seed)
    for _ in range(60):
        source = rng.randbytes(rng.randint(1, 30))
        text, offset_map, origins = edited(rng, source)
        check_laws(source, text, offset_map)
        spans = list(itertools.combinations(range(len(text) + 1), 2))
        expected = [(origins[start][0], origins[end - 1][1]) for start, end in spans]
        assert [offset_map.cover(*span) for span in spans] == expected
        assert list(zip(*offset_map.covers(*np.array(spans).T), strict=True)) == expected


@pytest.mark.parametrize("seed", range(3))
def test_a_composed_map_is_one_lookup_after_another_however_it_is_grouped(seed):
    rng = random.Random(seed)
    for _ in range(60):
        text = source = rng.randbytes(rng.randint(1, 30))
        maps = []
        for _ in range(3):
            text, offset_map, _ = edited(rng, text)
            maps.append(offset_map)
        first, second, third = maps
        for composed in (first.then(second).then(third), first.then(second.then(third))):
            check_laws(source, text, composed)
            for span in itertools.combinations(range(len(text) + 1), 2):
                assert composed.cover(*span) == first.cover(*second.cover(*third.cover(*span)))


@pytest.mark.parametrize("options", [{}, {"clean": True}, {"format": "html"}], ids=str)
def test_every_documents_map_keeps_the_laws(options):
    rng = random.Random(7)
    sources = [hostile.source(rng) for _ in range(400)]
    documents = [doc for doc in bytecite.ingest_many(sources, **options) if not isinstance(doc, Exception)]
    assert len(documents) > 200
    for doc in documents:
        check_laws(doc.source, doc.normalized, doc.offset_map)

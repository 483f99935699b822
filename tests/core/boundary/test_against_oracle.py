import random

import pytest

import bytecite
from tests import hostile, oracle


@pytest.mark.parametrize("seed", range(6))
def test_batches_of_hostile_sources_match_the_oracle(seed):
    rng = random.Random(seed)
    sources = [hostile.source(rng) for _ in range(600)]
    for source, outcome in zip(sources, bytecite.ingest_many(sources), strict=True):
        oracle.check(source, outcome, rng)


@pytest.mark.parametrize(
    "tricky",
    [
        "\r\n",
        "\r\r\n",
        "e\u0323\u0301",
        "\u1100\u1161\u11a8",
        "\u0600a",
        "\U000110bda",
        "\n\u0301",
        "\n\u3000\n",
    ],
)
def test_a_sequence_reads_the_same_across_every_block_edge(tricky):
    rng = random.Random(0)
    for padding in range(50, 132):
        source = f"{'x' * padding}{tricky}y".encode()
        oracle.check(source, bytecite.ingest(source), rng)


@pytest.mark.parametrize("damage", hostile.DAMAGE)
@pytest.mark.parametrize("tail", [b"", b"y"])
def test_damage_is_found_across_every_block_edge(damage, tail):
    sources = [b"x" * padding + damage + tail for padding in range(132)]
    for source, outcome in zip(sources, bytecite.ingest_many(sources), strict=True):
        oracle.check(source, outcome, random.Random(0))


def test_counts_are_those_of_the_normalized_text_also_where_nfc_moves_an_edge():
    rng = random.Random(3)
    sources = ["\u2194\u0338\u200d\U0001f600", *(hostile.text(rng, 12) for _ in range(1500))]
    for source in (text.encode() for text in sources):  # one that moves an edge has its whole batch recounted
        oracle.check(source, bytecite.ingest_many([source])[0], rng)


def test_neighbours_in_a_batch_do_not_join():
    sources = [b"a\r", b"\nb", b"e", "\u0301".encode(), b"\xc3", b"\xa9", *["\U0001f1e6".encode()] * 2]
    sources += ["\u0600".encode(), b"z"]
    for source, outcome in zip(sources, bytecite.ingest_many(sources), strict=True):
        oracle.check(source, outcome, random.Random(0))


def test_long_clusters_of_shuffled_marks_match_the_oracle():
    rng = random.Random(1)
    marks = "\u0301\u0323\u0327\u0334\u0344\u034f\u0345\u0f73"
    for size in (20, 70, 500, 1300, 2100):
        source = ("ok \u1e69" + "".join(rng.choices(marks, k=size)) + " end").encode()
        oracle.check(source, bytecite.ingest_many([source])[0], rng)


def test_more_distinct_clusters_than_the_table_holds_match_the_oracle():
    rng = random.Random(2)
    source = "".join(
        chr(rng.randrange(0x61, 0x250)) + chr(rng.randrange(0x300, 0x340)) for _ in range(40_000)
    )
    oracle.check(source.encode(), bytecite.ingest(source.encode()), rng)

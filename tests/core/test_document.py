import dataclasses
import hashlib
import json
import pickle
import subprocess
import sys

import pytest

import bytecite
from bytecite import IngestError, LanguageLabel, LanguageObservation, NormalizedSpan, SourceSpan
from tests.needs import FIXTURES, cases

SOURCE = (FIXTURES / "incident.txt").read_bytes()
GOLDEN = json.loads((FIXTURES / "incident.json").read_text())


def plain(value):
    return json.loads(json.dumps(value, default=list))


def code_of(call, *arguments):
    with pytest.raises(IngestError) as caught:
        call(*arguments)
    return caught.value.code


def test_the_worked_example_gives_its_golden_values():
    doc = bytecite.ingest(SOURCE, bytecite.TextIngestPolicy(4096, 4096, 32, 8))
    assert (doc.source_sha256, doc.text) == (GOLDEN["source_sha256"], GOLDEN["text"])
    assert doc.normalized_sha256 == hashlib.sha256(GOLDEN["text"].encode()).hexdigest()
    assert {name: getattr(doc, name) for name in GOLDEN["counts"]} == GOLDEN["counts"]
    assert (plain(doc.lines), plain(doc.blocks)) == (GOLDEN["lines"], GOLDEN["blocks"])
    quote = GOLDEN["quote"]
    span = NormalizedSpan(*quote["normalized"])
    assert doc.normalized_slice(span) == quote["text"]
    assert doc.original_cover_for(span) == SourceSpan(*quote["source"])
    assert SOURCE[slice(*quote["source"])].hex() == quote["source_hex"]


@pytest.mark.parametrize("case", cases("ingest"))
def test_shared_cases_of_lines(case):
    doc = bytecite.ingest(bytes.fromhex(case["source_hex"]), **case["args"])
    found = {"text": doc.text, "lines": plain([(line.content, line.original_cover) for line in doc.lines])}
    assert found == case["expect"]


@pytest.mark.parametrize("case", cases("cover"))
def test_shared_cases_of_covers(case):
    doc = bytecite.ingest(bytes.fromhex(case["source_hex"]), encoding=case["args"].get("encoding"))
    covers = [doc.original_cover_for(NormalizedSpan(*span)) for span in case["args"]["spans"]]
    assert {"text": doc.text, "covers": plain(covers)} == case["expect"]


def test_equal_texts_from_other_bytes_are_other_documents():
    composed, decomposed = bytecite.ingest("Caf\u00e9".encode()), bytecite.ingest("Cafe\u0301".encode())
    assert composed.normalized_sha256 == decomposed.normalized_sha256
    assert composed != decomposed
    assert composed.derivation_id != decomposed.derivation_id


def test_a_policy_changes_the_derivation_and_not_the_recipe():
    usual, tight = bytecite.ingest(SOURCE), bytecite.ingest(SOURCE, bytecite.TextIngestPolicy(max_lines=9))
    assert usual.recipe_id == tight.recipe_id
    assert usual.derivation_id != tight.derivation_id


@pytest.mark.parametrize(
    "span",
    [
        *(NormalizedSpan(*ends) for ends in [(3, 3), (4, 3), (-1, 3), (0, 51), (9, 13), (13, 15), (0.0, 3)]),
        SourceSpan(0, 3),
    ],
)
def test_a_span_must_be_nonempty_in_bounds_on_scalar_edges_and_of_the_text(span):
    doc = bytecite.ingest(SOURCE)
    assert code_of(doc.normalized_slice, span) == "InvalidNormalizedSpan"
    assert code_of(doc.original_cover_for, span) == "InvalidNormalizedSpan"


def test_spans_of_different_spaces_are_never_equal():
    assert NormalizedSpan(1, 2) != SourceSpan(1, 2)


def test_observations_may_overlap_and_disagree():
    doc = bytecite.ingest(SOURCE)
    said = [
        LanguageObservation(NormalizedSpan(0, 14), LanguageLabel.parse(t), 9700, "d@1") for t in ("en", "fr")
    ]
    for observation in said:
        doc.add_language_observation(observation)
    assert list(doc.language_observations) == said


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"normalized": NormalizedSpan(0, 13)}, "InvalidNormalizedSpan"),
        ({"label": "en"}, "InvalidLanguageLabel"),
        *(({"confidence_basis_points": n}, "InvalidLanguageConfidence") for n in (-1, 10_001, 0.5, True)),
        *(
            ({"method_release": text}, "InvalidMethodRelease")
            for text in ("", " ", "a\n", "\u00e9", "x" * 257)
        ),
    ],
)
def test_a_wrong_observation_is_refused_and_not_kept(change, code):
    doc = bytecite.ingest(SOURCE)
    good = LanguageObservation(NormalizedSpan(0, 8), LanguageLabel.parse("en"), 10_000, "d@1")
    assert code_of(doc.add_language_observation, dataclasses.replace(good, **change)) == code
    assert not doc.language_observations


def test_a_label_has_the_shape_of_a_tag_in_lower_case():
    assert str(LanguageLabel.parse("en-US")) == "en-us"
    for tag in (
        "",
        "e",
        "en_US",
        "en-",
        "en\n",
        "1a",
        "en-abcdefghi",
        "x-own",
        "\u00e9n",
        "en" + "-abcdefgh" * 7,
    ):
        assert code_of(LanguageLabel.parse, tag) == "InvalidLanguageLabel"


def test_a_document_pickles_whole_and_without_its_batch():
    doc = bytecite.ingest_many([b"padding\r\n" * 50_000, SOURCE])[1]
    pickled = pickle.dumps(doc)
    copy = pickle.loads(pickled)
    assert len(pickled) < 3000
    assert (copy, copy.lines, copy.blocks, copy.source) == (doc, doc.lines, doc.blocks, SOURCE)


def test_importing_the_package_loads_nothing_heavy_and_every_public_name_exists():
    check = "import sys, bytecite; assert not {'apache_beam', 'numba', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
    assert all(getattr(bytecite, name) for name in bytecite.__all__)

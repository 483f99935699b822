"""Language tags through the transform, the store and the command."""

import json
import random

import pytest

import bytecite
from bytecite import LanguageLabel, LanguageObservation, NormalizedSpan
from bytecite.language.detector import Detector
from bytecite.store import Corpus
from bytecite.transforms import TagLanguages, TagLanguagesFn, WriteCorpus
from bytecite.transforms.to_documents import documents_by_row
from tests.command import run
from tests.transforms.driving import batch_of, by_library, counters, four_fns, new_pipeline, tagged, through

ENGLISH = "The river runs through the old town, and people walk along it in the evening. "
FRENCH = "Je suis très heureuse de te revoir bientôt dans cette belle ville. "
GERMAN = "Der Fluss fließt durch die alte Stadt, und die Leute gehen dort spazieren. "
SOURCES = {
    "mixed.txt": (ENGLISH + FRENCH).encode(),
    "german.txt": GERMAN.encode(),
    "digits.txt": b"12345 SECRET",
    "bad.txt": b"\xff",
}
ACCEPTED = list(SOURCES)[:3]


class Guesser:
    """Calls every text Swiss German, and on a secret does what `misdeed` does."""

    method_release = "guesser/1"

    def __init__(self, misdeed=None):
        self.misdeed = misdeed

    def __call__(self, document):
        yield self.guess(len(document.normalized))
        if self.misdeed and "SECRET" in document.text:
            yield self.misdeed(document)

    def guess(self, end, confidence=10, release=method_release):
        return LanguageObservation(NormalizedSpan(0, end), LanguageLabel("de-CH"), confidence, release)


class CodedError(Exception):
    def __init__(self, code):
        self.code = code


def fail(document):
    raise CodedError(document.text)


def observations(batches):
    return {doc.place.uri: doc.language_observations for b in batches for _, doc in documents_by_row(b)}


def test_a_users_detector_is_stored_beside_ours_and_never_blocks_a_document(tmp_path):
    pipeline = new_pipeline()
    tagged(pipeline, SOURCES, detectors=iter([Guesser(fail)])) | WriteCorpus(tmp_path / "c")
    assert counters(pipeline.run())["detector_failures"] == 1
    corpus = Corpus.open(tmp_path / "c")
    for uri in ACCEPTED:
        theirs = () if uri == "digits.txt" else (Guesser().guess(len(SOURCES[uri])),)
        ours = by_library(uri, SOURCES[uri]).language_observations
        assert corpus.document(uri).language_observations == ours + theirs
    (method,) = set(corpus.table("languages")["method_id"].to_pylist())
    assert corpus.definition(method)["detectors"] == [Detector().definition, {"detector": "guesser/1"}]

    sizes = {"fr": len(FRENCH.encode()), "de": len(GERMAN.encode())}
    shown = run("status", tmp_path / "c", "--json").json["languages"]
    assert sizes.items() <= shown.items()
    assert sum(shown.values()) == sum(len(SOURCES[uri]) for uri in ACCEPTED)


@pytest.mark.parametrize(
    "misdeed",
    [
        fail,
        lambda document: document.text,
        lambda document: Guesser().guess(999),
        lambda document: Guesser().guess(1, confidence=0.5),
        lambda document: Guesser().guess(1, release=Detector.method_release),
    ],
)
def test_a_failing_detector_adds_nothing_to_that_document_and_logs_no_content(misdeed, caplog):
    found = observations(
        through([*four_fns()[:3], TagLanguagesFn(None, [Guesser(misdeed)])], batch_of(SOURCES))
    )
    assert found["digits.txt"] == by_library("digits.txt", SOURCES["digits.txt"]).language_observations
    assert found["german.txt"][-1].method_release == "guesser/1"
    assert "guesser/1 failed" in caplog.text
    assert "SECRET" not in caplog.text


def test_tagging_again_replaces_a_detectors_own_observations_and_keeps_the_others():
    once = through([*four_fns()[:3], TagLanguagesFn(["de"], [Guesser()])], batch_of(SOURCES))
    twice = through([TagLanguagesFn()], *once)
    direct = through([*four_fns()[:3], TagLanguagesFn(None, [Guesser()])], batch_of(SOURCES))
    assert observations(twice) == observations(direct) != observations(once)
    assert twice[0]["languages_method"].to_pylist() == direct[0]["languages_method"].to_pylist()


@pytest.mark.parametrize(
    ("detectors", "message"), [([len], "has a method_release"), ([Guesser(), Guesser()], "of its own")]
)
def test_an_unusable_detector_is_refused_at_once(detectors, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TagLanguages(detectors=detectors)


def test_candidates_change_the_method_and_the_labels_and_nothing_else(tmp_path):
    (source := tmp_path / "greeting.txt").write_text("Dobar dan, kako ste?")

    def ingest(*flags):
        summary = run("ingest", source, "--to", tmp_path / "c", "--json", *flags).json
        corpus = Corpus.open(tmp_path / "c")
        (row,) = corpus.table("languages").to_pylist()
        return summary, row, corpus.table("documents"), corpus.definition(row["method_id"])

    _, free, documents, _ = ingest()
    _, narrow, same_documents, definition = ingest("--candidates", "SR, en")
    assert (
        [found["label"] for found in narrow["observations"]] == ["sr"] != [free["observations"][0]["label"]]
    )
    assert definition["detectors"][0]["candidates"] == ["en", "sr"]
    assert narrow["method_id"] != free["method_id"]
    assert documents == same_documents
    assert ingest("--candidates", "en,sr")[0]["unchanged"] == 1
    assert "tlh" in run("ingest", source, "--to", tmp_path / "c", "--candidates", "tlh", status=2).err


def test_stored_ranges_do_not_depend_on_the_workers_and_can_be_queried(tmp_path):
    rng, texts = random.Random(3), []
    (tmp_path / "in").mkdir()
    for name in "abcdef":
        lines = ["".join(rng.choices([ENGLISH, FRENCH, GERMAN], k=4)) + f"{name}{n}" for n in range(20)]
        (tmp_path / "in" / f"{name}.jsonl").write_text("\n".join(json.dumps({"text": t}) for t in lines))
        texts += lines
    for workers in (1, 3):
        run("ingest", tmp_path / "in", "--to", tmp_path / f"c{workers}", "--workers", workers)
    one, three = (Corpus.open(tmp_path / c).table("languages").sort_by("source_sha256") for c in ("c1", "c3"))
    assert one.to_pylist() == three.to_pylist()

    expected = {
        (document.source_sha256, found.normalized.start)
        for document in (bytecite.ingest(text.encode()) for text in texts)
        for found in bytecite.detect_languages([document])[0]
        if str(found.label) == "fr" and found.confidence_basis_points > 9000
    }
    query = """SELECT source_sha256, o.normalized_start FROM languages, UNNEST(observations) AS ranges(o)
               WHERE o.label = 'fr' AND o.confidence_basis_points > 9000"""
    rows = run("sql", tmp_path / "c3", query, "--json").json
    assert len(expected) > 100
    assert {(row["source_sha256"], row["normalized_start"]) for row in rows} == expected

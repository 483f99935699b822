import pytest

from benchmarks.sentences_accuracy import (
    boundary_f1,
    golden_rules_passed,
    hard_wrapped,
    our_sentences,
    read_rows,
)
from bytecite.sentences.lexicon import language_code


@pytest.fixture(scope="module")
def golden_rules(data_folder):
    return read_rows(data_folder / "sentences" / "golden_rules.jsonl")


def test_treebank_boundaries_are_found_wrapped_or_not(data_folder):
    rows = read_rows(data_folder / "sentences" / "sentences_dev.jsonl")
    plain = boundary_f1(rows, our_sentences)["pooled"]
    assert plain > 99
    assert boundary_f1(rows, our_sentences, hard_wrapped)["pooled"] > plain - 0.2


def test_golden_rules_pass(golden_rules):
    passed = golden_rules_passed(golden_rules, our_sentences)
    assert passed["English"] == 48
    assert passed["others"] >= 112


def test_each_language_of_the_golden_rules_has_its_own_file(golden_rules):
    languages = {rule["language"] for rule in golden_rules}
    assert len({language_code(language) for language in languages} - {language_code("und")}) == 23

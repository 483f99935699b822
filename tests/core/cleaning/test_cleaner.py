import pytest

import bytecite
from bytecite import clean_text

REPAIRS = {
    "tags and references": ("<p>A <b>bold</b> &amp; plain one.</p>", "A bold & plain one."),
    "wrapped lines": ("one \r\n  two\nthree\n\nfour", "one two three\n\nfour"),
    "wrapped Chinese": ("中文\n句子。\n下一句", "中文句子。下一句"),
    "broken words": ("an exam-\nple, при-\r\nмер, INTER-\nNATIONAL", "an example, пример, INTERNATIONAL"),
    "a word broken by a page": ("an exam-\n\n\fple", "an example"),
    "soft hyphens": ("hy\xadphen\xad\nated", "hyphenated"),
    "listed compounds": ("well-\nread, rule-\nbased", "well-read, rule-based"),
    "longer compounds": ("state-of-\nthe-art mother-\nin-law", "state-of-the-art mother-in-law"),
    "names and numbers": (
        "Baden-\nBaden COVID-\n19 1990-\n95 e-\nmail",
        "Baden-Baden COVID-19 1990-95 e-mail",
    ),
    "a compound that the text spells elsewhere": ("Co-op or co-\nop", "Co-op or co-op"),
    "a suspended hyphen": ("pre-\nand post-war", "pre- and post-war"),
    "a dash": ("this -\nthat", "this - that"),
    "doubled quotes": ("``One,'' ''two'' and ‘‘three’’.", '"One," "two" and “three”.'),
}
SURVIVORS = [
    "a < b > c",
    "x<y and y>z, List<String>, AT&T",
    "a well-known re-entry - twice",
    "``code`` and '' and 5'' and f''(x) and '''doc'''",
    "Buy:\n- eggs\n- tea",
    "1. One\n2. Two",
    "# Title\nText\n| a |\n| b |",
    "```\nx = 1\ny = 2\n```",
    "> quoted\n> mail",
    "\ue000 private",
]


@pytest.mark.parametrize(("raw", "cleaned"), REPAIRS.values(), ids=REPAIRS)
def test_damage_is_repaired(raw, cleaned):
    assert clean_text(raw).text == bytecite.ingest(raw.encode(), clean=True).text == cleaned


@pytest.mark.parametrize("text", SURVIVORS)
def test_sound_text_survives(text):
    assert clean_text(text).text == text


def test_cleaning_is_a_step_of_the_recipe():
    plain, cleaned = bytecite.ingest(b"Text."), bytecite.ingest(b"Text.", clean=True)
    assert bytecite.cleaning.RELEASE in set(cleaned.recipe.steps) - set(plain.recipe.steps)
    assert plain.recipe_id != cleaned.recipe_id


def test_a_joined_word_is_cited_with_its_break():
    source = b"<p>An exam-\r\nple.</p>"
    (place,) = bytecite.ingest(source, clean=True).find_quote("example")
    assert source[slice(*place.original_cover)] == b"exam-\r\nple"


def test_a_page_keeps_its_lines_and_the_markup_that_it_shows():
    doc = bytecite.ingest(b"<li>Use &lt;b&gt;<li>An exam-<br>ple", format="html", clean=True)
    assert doc.text == "Use <b>\nAn example"


def test_documents_of_a_batch_do_not_affect_each_other():
    sources = [b"co-op ``a exam-", b"\nple'' co-\nop", b"```\na", b"a\nb"]
    batch = bytecite.ingest_many(sources, clean=True)
    assert [doc.text for doc in batch] == [bytecite.ingest(source, clean=True).text for source in sources]


@pytest.mark.timeout(180)
@pytest.mark.parametrize("unit", ["``a ", "''", "a-\n", "a-", " \n", "- a\n", "<", "\xad"])
def test_a_megabyte_of_marks_takes_linear_time(unit):
    assert clean_text(unit * (1_000_000 // len(unit)) + " end").text.endswith("end")

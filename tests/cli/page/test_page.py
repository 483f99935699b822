import random
import re

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import bytecite
from bytecite import LanguageLabel, LanguageObservation, NormalizedSpan, SourceSpan
from bytecite.cli.page.rows import page_rows
from bytecite.cli.page.writing import render_page
from tests import hostile
from tests.needs import program

NOTES = "\ufeffTea at a cafe\u0301 now.\r\n\r\nPay\u200b here.\r\n".encode()
MIB = 1 << 20


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program("chromium"), args=["--disable-background-networking"]
        )


@pytest.fixture
def show(browser, tmp_path):
    """Opens a document's page, which must run without an error or a dialog and load nothing else."""
    surprises, page = [], browser.new_page()
    for event in ("pageerror", "dialog", "console"):
        page.on(event, lambda what: surprises.append(what))
    path = tmp_path / "page.html"
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or surprises.append(request))

    def opened(document, name="notes.txt", span=None, fragment=""):
        path.write_text(render_page(document, name, span), "utf-8")
        page.goto(path.as_uri() + fragment)
        return page

    yield opened
    page.close()
    assert surprises == []


def highlighted(page):
    return page.evaluate("[...CSS.highlights.get('selected')].map(String)")


def expect_spans(page, text, source):
    expect(page.locator("#text-span")).to_have_text("[{}, {})".format(*text) if text else "dropped")
    expect(page.locator("#source-span")).to_have_text("[{}, {})".format(*source))


def drag(page, first, last):
    start, end = first.bounding_box(), last.bounding_box()
    page.mouse.move(start["x"] + 1, start["y"] + start["height"] / 2)
    page.mouse.down()
    page.mouse.move(end["x"] + end["width"] - 1, end["y"] + end["height"] / 2, steps=3)
    page.mouse.up()


def test_dragging_in_either_side_highlights_the_other(show):
    page = show(bytecite.ingest(NOTES))
    drag(page, page.locator("#text .rewritten").first, page.locator("#text").get_by_text("now."))
    expect_spans(page, (12, 19), (15, 23))
    assert highlighted(page) == ["é now.", "e\u0301 now."]
    drag(page, page.locator("#source").get_by_text("Pay"), page.locator("#source").get_by_text("U+200B"))
    expect_spans(page, (21, 27), (27, 33))
    expect(page.locator("#bytes")).to_have_text("50 61 79 e2 80 8b")


def test_the_keyboard_alone_selects_and_follows_the_link(show):
    page = show(bytecite.ingest(NOTES))
    for key in ["Tab", "Tab", "n"]:
        page.keyboard.press(key)
    expect(page.locator("#text")).to_be_focused()
    expect_spans(page, (12, 14), (15, 18))
    for key in ["ArrowLeft", "Shift+ArrowLeft", "Shift+ArrowLeft"]:
        page.keyboard.press(key)
    assert highlighted(page) == ["caf", "caf"]
    for key in ["Tab", "Home"]:
        page.keyboard.press(key)
    expect_spans(page, None, (0, 3))
    for key in ["ArrowDown", "ArrowDown", "Shift+End", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile("#source=27-41$"))
    page.reload()
    expect_spans(page, (21, 34), (27, 41))


def test_a_link_wins_over_the_span_that_the_page_was_made_with(show):
    document = bytecite.ingest(NOTES)
    assert highlighted(show(document, span=NormalizedSpan(0, 3))) == ["Tea", "Tea"]
    expect_spans(show(document, span=NormalizedSpan(0, 3), fragment="#span=9-14"), (9, 14), (12, 18))
    expect(show(document, fragment="#span=9-13").locator("#hint")).to_contain_text("inside a character")
    expect(show(document, fragment="#span=9-999").locator("#hint")).to_contain_text("not a range")


def test_rewrites_blocks_languages_and_invisibles_are_marked(show):
    document = bytecite.ingest(NOTES)
    document.add_language_observation(
        LanguageObservation(NormalizedSpan(0, 3), LanguageLabel("en"), 9000, "m")
    )
    page = show(document)
    assert page.locator("#source .rewritten").all_inner_texts() == ["e\u0301", "CRLF", "CRLF", "CRLF"]
    assert page.locator("#source .dropped").all_inner_texts() == ["U+FEFF"]
    assert page.locator("#text .invisible").all_inner_texts() == ["U+200B"]
    assert page.locator("#text .language").all_inner_texts() == ["Tea"]
    assert page.locator("#text .block").count() == 2


def test_text_and_names_stay_text(show):
    markup = "</script><script>alert(1)</script><img src=x onerror=alert(2)><!-- $data ${script}"
    page = show(bytecite.ingest(f"{markup}\u202e\x1b[31m\u2066\u2028".encode()), f"{markup}\u202e\udcff.txt")
    assert page.locator("#text").inner_text() == f"{markup}U+202EU+001B[31mU+2066U+2028"
    assert page.title() == page.locator("h1").inner_text() == f"{markup}<U+202E><U+DCFF>.txt"
    assert page.locator("img").count() == 0


def test_dark_mode_is_light_on_dark(show):
    page = show(bytecite.ingest(NOTES))
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours = page.evaluate(
            "['color', 'backgroundColor'].map(name => getComputedStyle(document.body)[name])"
        )
        ink, paper = (sum(map(int, re.findall(r"\d+", colour))) for colour in colours)
        assert (ink - paper) * (1 if scheme == "dark" else -1) > 500


def samples():
    rng = random.Random(6)
    text = "".join(hostile.text(rng) for _ in range(40))
    markup = "<p>Salt &amp; <i>&eacute;clair</i>\r\n  港の案内</p><!--" + "港" * 3000 + "-->\n<li>表</li>"
    return [
        pytest.param(text.encode(), {}, id="hostile"),
        pytest.param(f"\ufeff{text}".encode("utf-16-le"), {"encoding": "declared"}, id="utf-16"),
        pytest.param(f"\ufeff{text}".encode("utf-32-be"), {"encoding": "declared"}, id="utf-32"),
        pytest.param(markup.encode() * 3, {"format": "html"}, id="html"),
        pytest.param(markup.encode("shift_jis"), {"format": "html", "encoding": "sjis"}, id="shift_jis"),
    ]


@pytest.mark.parametrize(("source", "options"), samples())
def test_the_page_maps_spans_as_the_library_does(show, source, options):
    rng, document = random.Random(7), bytecite.ingest(source, **options)
    page, expected = show(document), {}
    for _ in range(20):
        span = document.convert(*sorted(rng.sample(range(document.scalars + 1), 2)), "scalar", "byte")
        cover = document.original_cover_for(NormalizedSpan(*span))
        expected["#span={}-{}".format(*span)] = span, cover
        expected["#source={}-{}".format(*cover)] = document.normalized_span_for(SourceSpan(*cover)), cover
    follow = """links => links.map(link => {
        history.replaceState(null, '', link);
        dispatchEvent(new Event('hashchange'));
        return ['text-span', 'source-span'].map(id => document.getElementById(id).textContent);
    })"""
    shown = [["[{}, {})".format(*span) for span in both] for both in expected.values()]
    assert page.evaluate(follow, list(expected)) == shown
    assert "\ufffd" not in page.locator("#source").inner_text()


@pytest.mark.parametrize(("source", "options"), samples())
def test_rows_tile_both_sides(source, options):
    document = bytecite.ingest(source, **options)
    text, under, pages = page_rows(document)
    for edges, size in ((text, len(document.normalized)), (under, len(source)), (pages, len(text) - 1)):
        assert (edges[0], edges[-1]) == (0, size) and np.diff(edges).min() >= 0
    assert all(map(document.clusters.is_edge, text.tolist()))


@pytest.mark.parametrize(
    ("piece", "wrapper", "format"),
    [
        (b"cafe\xcc\x81 ok\r\n", b"%s", "text"),
        (b"x", b"%s", "text"),
        (b"var a;\n", b"<script>%s</script>", "html"),
    ],
    ids=["many lines", "one word", "one script"],
)
def test_a_document_of_8_mib_is_drawn_a_page_at_a_time(show, piece, wrapper, format):
    source = wrapper % (piece * ((8 * MIB - 32) // len(piece))) + b"the end"
    document = bytecite.ingest(source, format=format)
    page = show(document)
    assert page.evaluate("document.querySelector('main').textContent.length") < 200_000
    page.keyboard.press("/")
    page.keyboard.type("the end\n")
    size = len(document.normalized)
    expect_spans(page, (size - 7, size), (len(source) - 7, len(source)))
    assert highlighted(page) == ["the end", "the end"]
    expect(page.locator("#source .row").last).to_be_in_viewport()

"""The stretches of a document between its headings."""

from typing import NamedTuple

from bytecite.document import TextDocument
from bytecite.formats.nodes import END, KIND, KINDS, LEVEL, START

MAX_TITLE_CHARACTERS = 256
"""Every chunk repeats its titles, so they must stay small."""

_HEADING = KINDS.index("heading")


class Section(NamedTuple):
    start: int
    heading_end: int
    end: int
    heading_path: tuple[str, ...]


def sections_of(doc: TextDocument) -> list[Section]:
    """Sections that tile the text. The first is what comes before any heading, and may be empty."""
    text, rows = doc.normalized, doc.parse[0].nodes
    sections = [Section(0, 0, len(text), ())]
    above: list[tuple[int, str]] = []
    for row in rows[:, rows[KIND] == _HEADING].T.tolist():
        start, end, level = row[START], row[END], row[LEVEL]
        if start < sections[-1].heading_end or not _starts_a_line(text, start):
            continue  # within another heading, or after the marker of a quote or a list
        above = [heading for heading in above if heading[0] < level]
        above.append((level, _title(text[start:end].decode(), doc.recipe.format)))
        sections[-1] = sections[-1]._replace(end=start)
        sections.append(Section(start, end, len(text), tuple(title for _, title in above)))
    return sections


def _starts_a_line(text: bytes, offset: int) -> bool:
    while offset and text[offset - 1] in b" \t":
        offset -= 1
    return offset == 0 or text[offset - 1] == ord("\n")


def _title(heading: str, format: str) -> str:
    """A heading on one line, without Markdown's underline or its opening and closing `#`."""
    if format != "markdown":
        words = heading.split()
    elif "\n" in heading:
        words = heading.rpartition("\n")[0].split()
    else:
        words = heading.split()[1:]
        if words and not words[-1].strip("#"):
            words.pop()
    return " ".join(words)[:MAX_TITLE_CHARACTERS]

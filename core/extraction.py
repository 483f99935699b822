"""Structure beyond lines and blocks: which parser serves a format, and the method that names the result."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from bytecite.columns.texts import Texts
from bytecite.formats.nodes import NODE_FIELDS, Parsed
from bytecite.identity import canonical_json
from bytecite.policy import TextIngestPolicy
from bytecite.recipe import Recipe

if TYPE_CHECKING:
    from bytecite.document import TextDocument
    from bytecite.maps.builder import Mapped

EXTRACTS = ("sentences", "security")
NO_NODES = Parsed(np.empty((NODE_FIELDS, 0), np.int32))

_LAYOUT = "lines+blocks/1"


def check_extracts(names: str | Iterable[str]) -> tuple[str, ...]:
    """Put a list of extracts, or one string of them with commas, in the order of EXTRACTS."""
    wanted = {name.strip() for name in (names.split(",") if isinstance(names, str) else names)} - {""}
    if not wanted <= set(EXTRACTS):
        raise ValueError(f"Only these can be extracted: {', '.join(EXTRACTS)}.")
    return tuple(name for name in EXTRACTS if name in wanted)


def structure_method(format: str, extracts: tuple[str, ...]) -> str:
    """The canonical definition of all that fills a row of `structure`."""
    definition: dict[str, object] = {
        "stage": "structure",
        "layout": _LAYOUT,
        "parser": release_of_parser(format),
    }
    if "sentences" in extracts:
        from bytecite import sentences
        from bytecite.language.detector import Detector

        definition["sentences"] = [sentences.RELEASE, Detector().method_release]
    if "security" in extracts:
        from bytecite import security

        definition["security"] = security.RELEASE
    return canonical_json(definition)


def release_of_parser(format: str) -> str:
    if format == "text":
        return ""
    if format == "html":
        from bytecite.formats import html

        return html.RELEASE
    from bytecite.formats.parsers import parser_release

    return parser_release(format)


def parse_batch(sources: Texts, normalized: "Mapped", recipe: Recipe) -> list[Parsed]:
    """The nodes of documents that share a recipe, other than plain text's."""
    if recipe.format == "html":
        from bytecite.boundary.decode import decode
        from bytecite.formats.html.nodes import html_nodes

        decoded = decode(sources, TextIngestPolicy.large(), recipe.encoding, True, {}).chain
        return html_nodes(*decoded.without(np.flatnonzero(normalized.texts.sizes == 0).tolist()), normalized)
    from bytecite.formats.parsers import parse

    texts = map(normalized.texts.document, range(normalized.texts.size))
    return [parse(recipe.format, text) if text else NO_NODES for text in texts]


def parse_document(document: "TextDocument") -> tuple[Parsed, str]:
    """One document's nodes, and their parser's release."""
    format = document.recipe.format
    if format == "text":
        return NO_NODES, ""
    if format == "html":
        from bytecite.maps.builder import Mapped

        normalized = Mapped(Texts.of([document.normalized]), document.offset_map.as_rows())
        (parsed,) = parse_batch(Texts.of([document.source]), normalized, document.recipe)
    else:
        from bytecite.formats.parsers import parse

        parsed = parse(format, document.normalized)
    return parsed, release_of_parser(format)

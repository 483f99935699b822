"""`bytecite inspect`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from bytecite.cli import options as flag
from bytecite.cli.output import print_json, print_table, safe
from bytecite.errors import Code, IngestError

if TYPE_CHECKING:
    from bytecite.document import TextDocument
    from bytecite.pipelines.settings import Settings

_ROWS_SHOWN = 20
_TEXT_SHOWN = 2000


def inspect(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A path or a gs:// object.")],
    format: flag.Format = None,
    encoding: flag.Encoding = None,
    clean: flag.Clean = None,
    large: flag.Large = None,
    language: flag.Language = None,
    candidates: flag.Candidates = None,
    extract: flag.Extract = None,
    chunk_tokens: flag.ChunkTokens = None,
    chunk_overlap: flag.ChunkOverlap = None,
    tokenizer: flag.Tokenizer = None,
    as_json: flag.AsJson = False,
) -> None:
    """Show one file's text, map and structure. It needs no corpus."""
    settings = flag.settings_of(flag.given_flags(locals()))
    document = _read(file, settings)
    head = {
        "source_sha256": document.source_sha256,
        "normalized_sha256": document.normalized_sha256,
        "recipe_id": document.recipe_id,
        "format": document.recipe.format,
        "encoding": document.recipe.encoding,
        **document.counts._asdict(),
    }
    sections = _sections(document, settings)
    if as_json:
        listed = {name: [_plain(item) for item in items] for name, items in sections.items()}
        print_json(head | {"text": document.text} | listed | {"warnings": list(document.warnings)})
        return
    print_table((), [*head.items(), *(("warning", warning) for warning in document.warnings)])
    print(
        "\n"
        + safe(document.text[:_TEXT_SHOWN], keep="\n\t").rstrip("\n")
        + "\n..." * (document.scalars > _TEXT_SHOWN)
    )
    for name, items in sections.items():
        if rows := [_plain(item) for item in items[:_ROWS_SHOWN]]:
            print(
                f"\n{name}: {len(items):,}"
                + f", the first {len(rows)} shown (--json has all)" * (len(items) > len(rows))
            )
            print_table([*rows[0]], [[str(cell)[:64] for cell in row.values()] for row in rows])


def _read(file: str, settings: "Settings") -> "TextDocument":
    from bytecite import ingest
    from bytecite.sources.files import describe
    from bytecite.sources.pieces import whole
    from bytecite.sources.uris import packing_of, uri_of
    from bytecite.sources.whole_files import read_source

    uri = uri_of(file)
    if packing_of(uri).container and settings.format == "auto":
        raise typer.BadParameter(
            f"{file} holds records. Ingest it, or see it as one text with --format text."
        )
    format = packing_of(uri).format if settings.format == "auto" else settings.format
    try:
        source = read_source(whole(describe(uri)), settings.policy)
    except OSError as error:
        raise IngestError(Code.UNREADABLE, f"{file}: {error.strerror or error}") from None
    if isinstance(source, IngestError):
        raise source
    return ingest(source, settings.policy, encoding=settings.encoding, format=format, clean=settings.clean)


def _sections(document: "TextDocument", settings: "Settings") -> dict[str, Any]:
    from bytecite import detect_languages

    sections: dict[str, Any] = {
        "segments": document.offset_map,
        "lines": document.lines,
        "blocks": document.blocks,
        "nodes": document.nodes,
    }
    if settings.language == "auto":
        document.observations.extend(detect_languages([document], settings.candidates or None)[0])
        sections["languages"] = document.language_observations
    if "sentences" in settings.extract:
        sections["sentences"] = document.sentences()
    if "security" in settings.extract:
        sections["security"] = document.security_observations()
    if settings.chunker:
        from bytecite.chunks.chunking import chunk_document

        sections["chunks"] = chunk_document(document, settings.chunker, document.language_observations)
    return sections


def _plain(item: Any) -> dict[str, Any]:
    """A named tuple or a dataclass, with spans as pairs."""
    names = getattr(item, "_fields", None) or item.__dataclass_fields__
    return {name: _plain_value(getattr(item, name)) for name in names}


def _plain_value(value: Any) -> Any:
    if isinstance(value, range):
        return [value[0], value[-1]]
    return list(value) if isinstance(value, tuple) else getattr(value, "tag", value)

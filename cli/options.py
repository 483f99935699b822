"""The arguments that several commands share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from bytecite.pipelines.settings import Settings
    from bytecite.store import Corpus, Key

AsJson = Annotated[bool, Option("--json", metavar="", help="Print one JSON value.")]
CorpusUrl = Annotated[str, Argument(metavar="CORPUS", help="A folder, or gs://bucket/prefix.")]
To = Annotated[str, Option("--to", metavar="CORPUS", help="The corpus: a folder, or gs://bucket/prefix.")]
Doc = Annotated[
    str, Argument(metavar="DOC", help="A digest, a unique prefix of one, a source's URI or URI#ID.")
]
RecipeId = Annotated[str | None, Option("--recipe", metavar="ID", help="A recipe's id or a prefix of it.")]

_TEXT, _LATER, _RECORDS, _FILES = "Text", "Later stages", "Records", "Files"


def _option(name: str, metavar: str | None, panel: str | None, help: str) -> Any:
    return Option(name, metavar=metavar or "", rich_help_panel=panel, help=help, show_default=False)


# A flag that is left out is None, so that `reprocess` can tell it from one that was given.
Format = Annotated[
    str | None, _option("--format", "NAME", _TEXT, "auto (the default), text, html, markdown or code:NAME.")
]
Encoding = Annotated[
    str | None, _option("--encoding", "LABEL", _TEXT, "An encoding other than UTF-8, or declared.")
]
Clean = Annotated[
    bool | None, _option("--clean/--no-clean", None, _TEXT, "Strip markup, and repair scanned prose.")
]
Large = Annotated[bool | None, _option("--large", None, _TEXT, "Accept sources of up to 256 MiB, not 8 MiB.")]
Language = Annotated[
    str | None, _option("--language", "auto|none", _LATER, "Tag languages by range (the default), or not.")
]
Candidates = Annotated[
    str | None, _option("--candidates", "en,fr", _LATER, "The only languages to choose from.")
]
Extract = Annotated[
    str | None, _option("--extract", "sentences,security", _LATER, "More structure to store.")
]
ChunkTokens = Annotated[
    int | None, _option("--chunk-tokens", "N", _LATER, "Store chunks of at most N tokens, or characters.")
]
ChunkOverlap = Annotated[
    int | None, _option("--chunk-overlap", "N", _LATER, "How much of a chunk the next repeats.")
]
Tokenizer = Annotated[
    str | None,
    _option("--tokenizer", "NAME", _LATER, "A tokenizer.json, a Hugging Face name or tiktoken:NAME."),
]
TextField = Annotated[
    str | None, _option("--text-field", "NAME", _RECORDS, "The field that holds the text (text).")
]
IdField = Annotated[
    str | None, _option("--id-field", "NAME", _RECORDS, "The field that names a record (id).")
]
KeepFields = Annotated[
    list[str] | None, _option("--keep-field", "NAME", _RECORDS, "A field to keep in sources.")
]

Include = Annotated[list[str] | None, _option("--include", "GLOB", _FILES, "Take only the files that match.")]
Exclude = Annotated[list[str] | None, _option("--exclude", "GLOB", _FILES, "Leave out the files that match.")]
Hidden = Annotated[bool, _option("--hidden", None, _FILES, "Take dot-names too.")]
FollowLinks = Annotated[bool, _option("--follow-links", None, _FILES, "Follow links that leave the input.")]
Sync = Annotated[bool, _option("--sync", None, _FILES, "Retire sources that have gone from these inputs.")]
Workers = Annotated[
    int | None, Option("--workers", metavar="N", min=1, help="Threads. The default is all cores.")
]
MaxRejects = Annotated[
    int | None, Option("--max-rejects", metavar="N", min=0, help="Stop, and exit 1, past N rejects.")
]


def given_flags(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of `Settings` that a command's arguments set. Pass its `locals()`."""
    from bytecite.pipelines.settings import Settings

    given = {
        field.name: arguments[field.name]
        for field in fields(Settings)
        if arguments.get(field.name) is not None
    }
    for name in given.keys() & {"candidates", "extract"}:
        given[name] = [part for part in given[name].split(",") if part.strip()]
    return given


def settings_of(flags: Mapping[str, Any]) -> "Settings":
    """Check the flags, and report a wrong one as wrong usage."""
    from bytecite.pipelines.settings import Settings

    with checking_flags():
        return Settings.amended({}, flags)


@contextmanager
def checking_flags() -> Iterator[None]:
    from bytecite.pipelines.settings import WrongFlag

    try:
        yield
    except WrongFlag as error:
        raise typer.BadParameter(str(error)) from None


def spellings(name: str) -> list[str]:
    """A DOC as it was typed, then as the URI of the file that it names from here."""
    from bytecite.sources.uris import uri_of

    if "://" in name and not name.startswith("file://"):
        return [name]
    path, mark, record = name.partition("#")
    return list(dict.fromkeys([name, uri_of(name), uri_of(path) + mark + record]))


def find_key(corpus: "Corpus", name: str, recipe: str | None, any_recipe: bool = False) -> "Key":
    """The document that DOC names."""
    from bytecite.store.naming import lookup

    return corpus.read(lambda snapshot: lookup(snapshot, spellings(name), recipe, any_recipe))

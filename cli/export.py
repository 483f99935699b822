"""`bytecite export`."""

import base64
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from bytecite.cli.options import AsJson, CorpusUrl, Doc, RecipeId, find_key
from bytecite.cli.output import print_json, safe


def export(
    corpus: CorpusUrl,
    doc: Doc,
    original: Annotated[
        bool, Option("--original", "--source", help="The source's bytes, not the text.")
    ] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to stdout.")
    ] = None,
    recipe: RecipeId = None,
    as_json: AsJson = False,
) -> None:
    """Write a document's text or its original bytes."""
    from bytecite.store import Corpus

    opened = Corpus.open(corpus)
    key = find_key(opened, doc, recipe, any_recipe=original)
    data = opened.source_bytes(*key) if original else opened.document(*key).normalized
    if output:
        output.write_bytes(data)
    if as_json:
        content = {"source_base64": base64.b64encode(data).decode()} if original else {"text": data.decode()}
        print_json(key._asdict() | {"bytes": len(data)} | ({"output": str(output)} if output else content))
    elif not output and sys.stdout.isatty():
        print(safe(data.decode(errors="backslashreplace"), keep="\n\t"))
    elif not output:
        sys.stdout.buffer.write(data)

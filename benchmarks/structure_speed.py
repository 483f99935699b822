"""What nodes cost over the bare parser, on real files from Debian packages. One file a call.

The bare Markdown parser yields each event with its range, and the bare code parser builds its tree.

usage: python -m benchmarks.structure_speed [BYTES]      how much of each format to read
"""

import gzip
import importlib
import shutil
import sys
from collections import deque

import pyromark
import tree_sitter

import bytecite
from benchmarks.make_corpora import unpack
from benchmarks.timing import WORK, best_seconds, report
from bytecite.formats.grammars import grammar_of
from bytecite.formats.parsers import parse

SOURCES = {
    "markdown": ("nodejs-doc", "*.md*"),
    "code:python": ("libpython3.11-stdlib", "*.py"),
    "code:javascript": ("node-lodash", "*.js"),
    "code:typescript": ("node-typescript", "lib.es*.ts"),
    "code:java": ("bsh-src", "*.java"),
    "code:go": ("golang-golang-x-net-dev", "*.go"),
    "code:rust": ("librust-regex-syntax-dev", "*.rs"),
}


def files_of(package, pattern, most_bytes):
    files, root = [], unpack(package, WORK)
    for archive in root.glob("usr/src/*/*.tar.gz"):
        shutil.unpack_archive(archive, archive.parent, filter="data")
    for path in sorted(root.rglob(pattern)):
        if (
            path.is_file()
            and not path.is_symlink()
            and path.stat().st_size
            and sum(map(len, files)) < most_bytes
        ):
            files.append(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())
    return files


def bare_parser(format):
    if format == "markdown":
        parser = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES)
        return lambda data: deque(parser.events_with_range(data.decode()), 0)
    grammar = grammar_of(format.removeprefix("code:"))
    language = getattr(importlib.import_module(grammar.module), grammar.entry)()
    return tree_sitter.Parser(tree_sitter.Language(language)).parse


def measure(format, files):
    def seconds(work):
        return best_seconds(lambda: deque(map(work, files), 0), runs=3)

    bare = seconds(bare_parser(format))
    return {
        "format": format,
        "files": len(files),
        "with warnings": sum(bool(parse(format, data).warnings) for data in files),
        "bare MB/s": sum(map(len, files)) / bare / 1e6,
        "node rows / bare": seconds(lambda data: parse(format, data)) / bare,
        "ingest and doc.nodes / bare": seconds(lambda data: bytecite.ingest(data, format=format).nodes)
        / bare,
    }


if __name__ == "__main__":
    most_bytes = int(sys.argv[1]) if sys.argv[1:] else 2_000_000
    report(
        "structure_speed", [measure(name, files_of(*found, most_bytes)) for name, found in SOURCES.items()]
    )

"""Transcoding with a map, against CPython's bare decode and encode."""

from benchmarks.make_corpora import gather
from benchmarks.timing import WORK, best_seconds, cut, report
from bytecite.columns.texts import Texts
from bytecite.encodings.decoding import decode_as

DOCUMENT_BYTES = 64_000

# The label, CPython's nearest codec, and the Debian package that the text comes from.
CASES = [
    ("utf-16le", "utf-16le", "python3.11-doc"),
    ("utf-16le", "utf-16le", "manpages-ru"),
    ("utf-16le", "utf-16le", "manpages-ja"),
    ("windows-1252", "cp1252", "manpages-de"),
    ("koi8-r", "koi8-r", "manpages-ru"),
    ("shift_jis", "cp932", "manpages-ja"),
    ("euc-kr", "cp949", "libreoffice-l10n-ko"),
    ("gb18030", "gb18030", "manpages-ja"),
]


def measure(label, codec, package, text):
    documents = [part.decode().encode(codec, "ignore") for part in cut(text.encode(), DOCUMENT_BYTES)]
    sources = [Texts.of([document]) for document in documents]

    def bare():
        for document in documents:
            document.decode(codec).encode()

    def mapped():
        for source in sources:
            decode_as(source, label, is_html=False)

    assert not any(decode_as(source, label, is_html=False)[2] for source in sources)
    megabytes = sum(map(len, documents)) / 1e6
    theirs, ours = megabytes / best_seconds(bare), megabytes / best_seconds(mapped)
    return {
        "encoding": label,
        "text": package,
        "CPython MB/s": theirs,
        "mapped MB/s": ours,
        "×": ours / theirs,
    }


if __name__ == "__main__":
    texts = {package: gather([package], WORK) for package in {package for _, _, package in CASES}}
    report("encodings_speed", [measure(*case, texts[case[2]]) for case in CASES])

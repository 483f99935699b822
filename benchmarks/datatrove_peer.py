"""datatrove_peer.py bare|full IN OUT: what a user would assemble today, on two worker processes.

bare: newlines and NFC only. full: also a digest, tokenizers' aligned NFC, and CLD2's ranges.
Neither stores a map or structure, so both do less than bytecite.
Needs datatrove, orjson, pyarrow, pycld2, regex and tokenizers<1.
"""

import hashlib
import sys
import unicodedata

import pycld2
import regex
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import ParquetWriter
from tokenizers import NormalizedString

REFUSED_BY_CLD2 = regex.compile(r"[\p{Cc}\p{Cn}--[\n\t\r]]", regex.V1)


def bare(documents, rank=0, world_size=1):
    for document in documents:
        text = document.text.replace("\r\n", "\n").replace("\r", "\n")
        document.text = unicodedata.normalize("NFC", text)
        yield document


def full(documents, rank=0, world_size=1):
    for document in documents:
        document.metadata["sha256"] = hashlib.sha256(document.text.encode()).hexdigest()
        aligned = NormalizedString(document.text)
        if "\r" in document.text:
            aligned.replace("\r\n", "\n")
        aligned.nfc()
        document.text = aligned.normalized
        try:
            ranges = pycld2.detect(document.text, returnVectors=True)[3]
        except pycld2.error:
            ranges = pycld2.detect(REFUSED_BY_CLD2.sub(" ", document.text), returnVectors=True)[3]
        document.metadata["languages"] = repr([(start, size, code) for start, size, _, code in ranges])
        yield document


if __name__ == "__main__":
    mode, source, out = sys.argv[1:]
    steps = [
        JsonlReader(source),
        {"bare": bare, "full": full}[mode],
        ParquetWriter(f"{out}/data", compression="zstd"),
    ]
    LocalPipelineExecutor(steps, tasks=2, workers=2, start_method="fork", logging_dir=f"{out}/logs").run()

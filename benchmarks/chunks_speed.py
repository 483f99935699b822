"""Chunking against tokenizing the text once, and against LangChain's recursive splitter, on one thread.

usage: python -m benchmarks.chunks_speed [BYTES]      the size of each of two documents of each kind
"""

import os
import sys
from collections import deque
from functools import partial

from langchain_text_splitters import RecursiveCharacterTextSplitter

import bytecite
from benchmarks.timing import best_seconds, cut, report, text_classes
from tests.core.chunks.models import size, tokenizer

DOCUMENT_BYTES = 50_000
TOKENIZERS = ("bert", "gpt2", "xlm-roberta", "tiktoken")
SETTINGS = ((64, 0), (256, 0), (256, 32), (512, 0))


def seconds(work, items):
    return best_seconds(lambda: deque(map(work, items), 0), runs=3)


def measure(docs, name, max_tokens, overlap):
    texts, special = [doc.text for doc in docs], size(name, "")
    splitter = RecursiveCharacterTextSplitter(
        chunk_size=max_tokens - special,
        chunk_overlap=overlap,
        length_function=lambda text: size(name, text) - special,
    )
    chunk = partial(
        bytecite.TextDocument.chunks, tokenizer=tokenizer(name), max_tokens=max_tokens, overlap=overlap
    )
    ours, theirs = [*map(chunk, docs)], [*map(splitter.split_text, texts)]
    taken = seconds(chunk, docs)
    return {
        "tokenizer": name,
        "size": max_tokens,
        "overlap": overlap,
        "cost / tokenizing once": taken / seconds(partial(size, name), texts),
        "speed / LangChain": seconds(splitter.split_text, texts) / taken,
        "chunks": sum(map(len, ours)),
        "LangChain's": sum(map(len, theirs)),
    }


if __name__ == "__main__":
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    document_bytes, classes = int(sys.argv[1]) if sys.argv[1:] else DOCUMENT_BYTES, text_classes()
    rows = []
    for kind in ("ascii_lf", "latin", "cyrillic_cjk"):
        pieces = cut(classes[kind], document_bytes)
        docs = [bytecite.ingest(pieces[len(pieces) * quarter // 4]) for quarter in (1, 3)]
        rows += [
            {"text": kind, **measure(docs, name, *setting)} for name in TOKENIZERS for setting in SETTINGS
        ]
    report("chunks_speed", rows)

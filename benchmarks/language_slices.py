"""Labelled text for fitting and judging the language detector.

News comes from NTREX-128 (BYTECITE_DATA/language/dev.jsonl), and interface messages from the gettext
catalogs under /usr/share/locale. Both are dealt into three parts that share no article and no program:
one chooses the detector's parameters, one calibrates its confidence, and one judges it.
"""

import ast
import gettext
import itertools
import json
import os
import random
import re
import string
import sysconfig
import unicodedata
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bytecite.language.detector import Detector

PARTS = TUNING, CALIBRATION, JUDGING = "tuning", "calibration", "judging"
KNOWN = frozenset(Detector.labels) - {"und"}

# The news that is filed under Northern Sotho is spelled as Southern Sotho, and all three detectors say so.
DOUBTFUL_LABEL = "nso"

UNKNOWN_RELATIVES = frozenset({"ast", "csb", "fur", "ia", "kg", "nds", "sc", "szl", "tn", "ts"})
"""Languages of catalogs that the model lacks, each close to one that it has. Nothing is fitted on them."""

SYSTEM_CATALOGS = Path("/usr/share/locale")
SHORT_CHARACTERS = 30
PARAGRAPH_SENTENCES = 3
MIN_MESSAGE_BYTES = 40
MESSAGES_PER_LANGUAGE = 100
MIN_DOCUMENTATION_CHARACTERS = 120
CODE_LINES = 8
CODE_SAMPLES_PER_MODULE = 10
MIXTURES = 1000
NOISES = 300
MAX_NAME_RATE = 0.35
OCR_ERROR_RATE = 0.05
OCR_CONFUSIONS = {"m": "rn", "l": "1", "i": "l", "o": "0", "e": "c", "h": "b", "s": "5", "n": "ri", " ": ""}
NOISE_ALPHABETS = (
    string.ascii_lowercase,
    string.ascii_letters + string.digits + "+/",
    string.digits + "abcdef",
    string.digits + string.punctuation,
    "".join(map(chr, range(ord("а"), ord("я") + 1))),
)


class Sample(NamedTuple):
    """A text as pieces, each with its true label."""

    pieces: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, text, label):
        return cls(((text, label),))

    @property
    def text(self):
        return "".join(text for text, _ in self.pieces)

    @property
    def label(self):
        return self.pieces[0][1]

    def label_at(self, offset):
        ends = itertools.accumulate(len(text.encode()) for text, _ in self.pieces)
        return next(label for (_, label), end in zip(self.pieces, ends, strict=True) if offset < end)


def slices(part, data_folder=None):
    """Every slice of one part, by name."""
    rng = random.Random(part)
    articles = news(part, Path(data_folder or os.environ["BYTECITE_DATA"]))
    everything = [Sample.of(line, label) for label, lines in articles for line in lines]
    sentences = [sample for sample in everything if sample.label in KNOWN]
    paragraphs = [
        Sample.of(" ".join(lines[at : at + PARAGRAPH_SENTENCES]), label)
        for label, lines in articles
        for at in range(0, len(lines) - PARAGRAPH_SENTENCES + 1, PARAGRAPH_SENTENCES)
    ]
    unknown_paragraphs = [sample for sample in paragraphs if sample.label not in KNOWN]
    paragraphs = [sample for sample in paragraphs if sample.label in KNOWN]
    manual, code = documentation(part), source_code(part, rng)
    names = [token for sample in code for token in sample.text.split() if re.search(r"\w[_.(]\w", token)]
    long_texts = [Sample.of("\n".join(lines), label) for label, lines in articles if label in KNOWN]
    return {
        "paragraphs": paragraphs,
        "sentences": sentences,
        "30 characters": [Sample.of(sample.text[:SHORT_CHARACTERS], sample.label) for sample in sentences],
        "OCR noise": [Sample.of(misread(sample.text, rng), sample.label) for sample in sentences],
        "change at a block": mixtures(paragraphs, rng, lambda first, second: (first + "\n\n", second)),
        "change at a sentence": mixtures(sentences, rng, lambda first, second: (first + " ", second)),
        "change mid-sentence": mixtures([s for s in sentences if s.text.count(" ") >= 12], rng, halves),
        "unknown sentences": [sample for sample in everything if sample.label not in KNOWN],
        "unknown paragraphs": unknown_paragraphs,
        "documentation": manual,
        "prose with code": [with_names(sample, names, rng) for sample in long_texts + manual * 2],
        "source code": code,
        "noise": [Sample.of(noise(rng), "und") for _ in range(NOISES)],
    }


def part_of(name):
    return PARTS[zlib.crc32(name.encode()) % len(PARTS)]


def news(part, data_folder):
    """The label and the sentences of each translation of each article."""
    articles = defaultdict(list)
    with (data_folder / "language" / "dev.jsonl").open(encoding="utf-8") as file:
        for row in map(json.loads, file):
            articles[row["label"], row["source"].split("/")[1]].append(row["text"])
    return [
        (label, lines)
        for (label, article), lines in articles.items()
        if part_of(article) == part and label != DOUBTFUL_LABEL
    ]


def messages(part, folder=SYSTEM_CATALOGS, labels=KNOWN):
    """Translated interface messages as they are shipped, with their placeholders and option names."""
    rng, found = random.Random(part), defaultdict(set)
    for path in sorted(folder.rglob("*/LC_MESSAGES/*.mo")):
        label = path.parts[-3].split("_")[0]
        # The iso-codes catalogs are lists of names, not messages.
        if label in labels and part_of(path.stem) == part and not path.stem.startswith("iso"):
            found[label].update(_translations(path))
    return [
        Sample.of(text, label)
        for label, texts in found.items()
        for text in rng.sample(sorted(texts), min(len(texts), MESSAGES_PER_LANGUAGE))
    ]


def _translations(path):
    with path.open("rb") as file, suppress(ValueError, IndexError):  # a catalog with a broken header
        for source, text in gettext.GNUTranslations(file)._catalog.items():
            if source and text != source and len(text.strip().encode()) >= MIN_MESSAGE_BYTES:
                yield unicodedata.normalize("NFC", text.strip())


def mixtures(samples, rng, join):
    pairs = (rng.sample(samples, 2) for _ in itertools.count())
    unlike = ((first, second) for first, second in pairs if first.label != second.label)
    return [
        Sample(tuple(zip(join(first.text, second.text), (first.label, second.label), strict=True)))
        for first, second in itertools.islice(unlike, MIXTURES)
    ]


def halves(first, second):
    head, tail = first.split(), second.split()
    return " ".join(head[: len(head) // 2]) + " ", " ".join(tail[len(tail) // 2 :])


def misread(text, rng):
    """Swap some characters for their look-alikes, and drop the accents from others."""
    return "".join(
        OCR_CONFUSIONS.get(letter, unicodedata.normalize("NFD", letter)[0])
        if rng.random() < OCR_ERROR_RATE
        else letter
        for letter in text
    )


def with_names(sample, names, rng):
    """Put names from programs between the words, as a manual does."""
    rate = rng.uniform(0, MAX_NAME_RATE)
    text = re.sub(" +", lambda _: f" {rng.choice(names)} " if rng.random() < rate else " ", sample.text)
    return Sample.of(text, sample.label)


def noise(rng):
    """Random words from one alphabet."""
    alphabet = rng.choice(NOISE_ALPHABETS)
    return " ".join("".join(rng.choices(alphabet, k=rng.randint(2, 12))) for _ in range(rng.randint(4, 40)))


def python_modules(part):
    """The source of some modules of Python's standard library."""
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return [path.read_text(encoding="utf-8") for path in paths if part_of(path.name) == part]


def documentation(part):
    """Technical English: the first paragraphs of longer docstrings, up to any example."""
    nodes = (node for module in python_modules(part) for node in ast.walk(ast.parse(module)))
    docstrings = (
        ast.get_docstring(node) or "" for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)
    )
    openings = ("\n\n".join(text.split(">>>")[0].split("\n\n")[:2]).strip() for text in docstrings)
    return [Sample.of(text, "en") for text in openings if len(text) >= MIN_DOCUMENTATION_CHARACTERS]


def source_code(part, rng):
    """A few lines at a time, without comments, docstrings and quoted prose."""
    samples = []
    for module in python_modules(part):
        code = re.sub(r"""(?s)"{3}.*?"{3}|#[^\n]*""", "", module)
        code = re.sub(r"""(["'])\w+ \w+ [^"'\n]*\1""", '""', code)
        lines = [line for line in code.splitlines() if line.strip()]
        starts = range(0, len(lines) - CODE_LINES, CODE_LINES)
        for start in rng.sample(starts, min(len(starts), CODE_SAMPLES_PER_MODULE)):
            samples.append(Sample.of("\n".join(lines[start : start + CODE_LINES]), "und"))
    return samples

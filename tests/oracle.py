"""The boundary as the spec words it, a scalar and a cluster at a time. The kernels must agree with it."""

from dataclasses import dataclass

import regex
import unicodedata2

FOREIGN_BOMS = (b"\x00\x00\xfe\xff", b"\xff\xfe\x00\x00", b"\xfe\xff", b"\xff\xfe")
CLUSTER = regex.compile(r"\X")
BLANK = regex.compile(r"\p{White_Space}*")


class Rejected(Exception):
    """Carries a code and an offset."""


@dataclass
class Expected:
    text: str
    clusters: list  # (normalized start, normalized end, source start, source end)
    counts: dict

    def cover(self, start, end):
        touched = [cluster for cluster in self.clusters if cluster[0] < end and start < cluster[1]]
        return touched[0][2], touched[-1][3]

    def lines(self):
        """(content start, content end, has a terminator, is blank)"""
        data, start = self.text.encode(), 0
        while start < len(data):
            end = data.find(b"\n", start) if b"\n" in data[start:] else len(data)
            yield start, end, end < len(data), bool(BLANK.fullmatch(data[start:end].decode()))
            start = end + 1

    def blocks(self):
        """[first line, last line, start, end]"""
        found = []
        for number, (start, end, _, is_blank) in enumerate(self.lines(), 1):
            if not is_blank and found and found[-1][1] == number - 1:
                found[-1][1], found[-1][3] = number, end
            elif not is_blank:
                found.append([number, number, start, end])
        return found


def decode(source):
    if source.startswith(FOREIGN_BOMS):
        raise Rejected("UnsupportedBom", 0)
    skip = 3 if source.startswith(b"\xef\xbb\xbf") else 0
    try:
        body = source[skip:].decode()
    except UnicodeDecodeError as error:
        raise Rejected("InvalidUtf8", skip + error.start) from None
    if not body:
        raise Rejected("EmptyText", None)
    if 0 in source:
        raise Rejected("DisallowedNul", source.index(0))
    return body, skip


def ingest(source):
    body, position = decode(source)
    counts = {
        "had_utf8_bom": position > 0,
        "decoded_bytes": len(body.encode()),
        "original_bytes": len(source),
    }
    units = []
    for unit in regex.findall(r"(?s)\r\n|.", body):
        units.append(("\n" if unit[0] == "\r" else unit, position, position := position + len(unit.encode())))
    intermediate = "".join(unit[0] for unit in units)
    pieces, clusters, index, written = [], [], 0, 0
    for cluster in CLUSTER.findall(intermediate):
        source_start, source_end = units[index][1], units[index + len(cluster) - 1][2]
        if len(cluster.encode()) > 4096:
            raise Rejected("ClusterTooLarge", source_start)
        pieces.append(unicodedata2.normalize("NFC", cluster))
        clusters.append((written, written := written + len(pieces[-1].encode()), source_start, source_end))
        index += len(cluster)
    text = "".join(pieces)
    if text != unicodedata2.normalize("NFC", intermediate):
        raise Rejected("MappingInvariant", None)
    counts |= {
        "normalized_bytes": written,
        "scalars": len(text),
        "graphemes": len(CLUSTER.findall(text)),
        "crlf_rewrites": body.count("\r\n"),
        "bare_cr_rewrites": body.count("\r") - body.count("\r\n"),
        "nfc_changed": text != intermediate,
    }
    return Expected(text, clusters, counts)


def check(source, outcome, rng, spans=8):
    """Assert that `outcome`, a document or an error, is what the spec asks for."""
    from bytecite import IngestError, NormalizedSpan

    try:
        expected = ingest(source)
    except Rejected as rejected:
        assert isinstance(outcome, IngestError), source
        assert (outcome.code, outcome.offset) == rejected.args, source
        return
    assert not isinstance(outcome, IngestError), (source, outcome)
    assert outcome.text == expected.text, source
    assert outcome.counts._asdict() == expected.counts, source
    lines = [(*line.content, bool(line.terminator), line.is_blank) for line in outcome.lines]
    assert lines == list(expected.lines()), source
    for line in outcome.lines:
        assert tuple(line.original_cover) == expected.cover(line.content.start, line.content.end + 1), source
    assert [[b.lines[0], b.lines[-1], *b.normalized] for b in outcome.blocks] == expected.blocks(), source
    for block in outcome.blocks:
        assert tuple(block.original_cover) == expected.cover(*block.normalized), source
    data = outcome.normalized
    edges = [at for at, byte in enumerate(data) if byte & 0xC0 != 0x80] + [len(data)]
    for _ in range(spans):
        start, end = sorted(rng.sample(edges, 2))
        cover = outcome.original_cover_for(NormalizedSpan(start, end))
        assert tuple(cover) == expected.cover(start, end), (source, start, end)

"""The second stage: from decoded text to normalized text, with a map to the source."""

from typing import NamedTuple

import numpy as np

from bytecite.boundary.clusters import GRAPHEMES, NONE, OVERSIZED, SCALARS, find_clusters
from bytecite.boundary.decode import empty_text
from bytecite.boundary.edits import BARE_CR_REWRITES, CRLF_REWRITES, NFC_REWRITES, TALLIES
from bytecite.boundary.nfc import rewrite_clusters
from bytecite.columns.texts import Int32s
from bytecite.errors import Code, Errors, IngestError
from bytecite.maps.builder import Mapped
from bytecite.maps.chain import Chain
from bytecite.policy import MAX_CLUSTER_BYTES, TextIngestPolicy


class Normalized(NamedTuple):
    """`errors` holds only the rows that this stage rejected."""

    mapped: Mapped
    clusters: Int32s
    rewrites: Int32s
    errors: Errors

    def counts(self) -> dict[str, Int32s]:
        """This stage's columns of `Counts`."""
        return {
            "normalized_bytes": self.mapped.texts.sizes.astype(np.int32),
            "scalars": self.clusters[SCALARS],
            "graphemes": self.clusters[GRAPHEMES],
            "crlf_rewrites": self.rewrites[CRLF_REWRITES],
            "bare_cr_rewrites": self.rewrites[BARE_CR_REWRITES],
            "nfc_changed": self.rewrites[NFC_REWRITES],
        }


def normalize(decoded: Chain, policy: TextIngestPolicy, is_html: bool, clean: bool) -> Normalized:
    """Take HTML's visible text, rewrite to LF and NFC, and clean, as asked. Empty rows stay empty."""
    chain: Chain = decoded
    errors: Errors = {}
    if is_html:
        from bytecite.formats.html.text import visible_text

        chain = chain.then(visible_text(chain.texts))
    chain, clusters, rewrites = _to_lf_and_nfc(chain, errors)
    if clean:
        from bytecite.cleaning import cleaner

        chain = chain.then(cleaner.clean(chain.texts, strip_markup=not is_html))
        chain, clusters, more_rewrites = _to_lf_and_nfc(chain, errors)
        rewrites += more_rewrites
    if (is_html or clean) and np.count_nonzero(chain.texts.sizes) < chain.texts.size:
        emptied = np.flatnonzero((chain.texts.sizes == 0) & (decoded.texts.sizes > 0)).tolist()
        errors = dict.fromkeys(emptied, empty_text()) | errors
    if len(chain.texts.data) > policy.max_output_bytes:
        oversized = np.flatnonzero(chain.texts.sizes > policy.max_output_bytes).tolist()
        errors |= dict.fromkeys(oversized, policy.exceeded(Code.OUTPUT_TOO_LARGE, "max_output_bytes"))
        chain = chain.without(oversized)
    return Normalized(chain.mapped(), clusters, rewrites, errors)


def _to_lf_and_nfc(chain: Chain, errors: Errors) -> tuple[Chain, Int32s, Int32s]:
    clusters = find_clusters(chain.texts)
    if clusters.has_oversized:
        errors |= _oversized_clusters(chain, clusters.tallies[OVERSIZED])
        chain = chain.without(errors)
        clusters = find_clusters(chain.texts)
    rewritten = rewrite_clusters(chain.texts, clusters)
    if rewritten is None:
        return chain, clusters.tallies, np.zeros((TALLIES, chain.texts.size), np.int32)
    return chain.then(rewritten.mapped), rewritten.clusters, rewritten.rewrites


def _oversized_clusters(chain: Chain, starts: Int32s) -> Errors:
    message = f"A grapheme cluster is longer than {MAX_CLUSTER_BYTES} bytes."
    return {
        row: IngestError(Code.CLUSTER_TOO_LARGE, message, chain.source_offset(row, starts.item(row)))
        for row in np.flatnonzero(starts != NONE).tolist()
    }

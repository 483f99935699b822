"""Draw the last results of benchmarks.boundary and benchmarks.pipeline.

usage: python -m benchmarks.plots [docs/images/headline.png]
"""

import json
import sys

import numpy as np
from matplotlib.figure import Figure

from benchmarks.timing import WORK


def draw(axes, results, name_column, peer_column, our_column, title):
    rows = json.loads((WORK / "results" / f"{results}.json").read_text())
    places = np.arange(len(rows))
    for shift, column, colour in ((-0.2, our_column, "#1f6fb2"), (0.2, peer_column, "#b0b0b0")):
        bars = axes.barh(places + shift, [row[column] for row in rows], 0.4, color=colour, label=column)
        axes.bar_label(bars, fmt="%.3g", padding=2, fontsize=8)
    axes.set_yticks(places, [row[name_column] for row in rows])
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set_title(title)
    axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.07), ncols=2)
    axes.spines[["top", "right"]].set_visible(False)


if __name__ == "__main__":
    figure = Figure((13, 4.5), layout="constrained")
    large, small, job = figure.subplots(1, 3)
    draw(large, "boundary_64kb", "class", "ICU4C MB/s", "bytecite MB/s", "The boundary, 64 KB documents")
    draw(small, "boundary_300b", "class", "ICU4C MB/s", "bytecite MB/s", "The boundary, 300 B documents")
    draw(job, "pipeline", "job", "datatrove s", "bytecite s", "1 GB of JSONL (shorter is faster)")
    figure.savefig(sys.argv[1] if sys.argv[1:] else WORK / "headline.png")

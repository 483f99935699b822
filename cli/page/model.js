// The document, and the lookups between its two sides. A span is [start, end) in bytes.

const data = JSON.parse(document.getElementById("data").textContent);

function bytesOf(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

const integersOf = (base64) => new Int32Array(bytesOf(base64).buffer);
const decodeUtf8 = (bytes) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

const about = JSON.parse(decodeUtf8(bytesOf(data.about)));
const clusterBits = bytesOf(data.clusters);
const [textStarts, textEnds, sourceStarts, sourceEnds, widths] = data.segments.map(integersOf);
const [textRows, sourceRows, pageRows] = data.rows.map(integersOf);
const [textLines, sourceLines] = data.lines.map(integersOf);
const [blockStarts, blockEnds] = data.blocks.map(integersOf);
const pageCount = pageRows.length - 1;

const WHOLE = 0; // the width of a segment that maps as a whole, as in offset_map.py

const TEXT = {
  name: "text",
  bytes: bytesOf(data.text),
  encoding: "utf-8",
  rows: textRows,
  lines: textLines,
  starts: textStarts,
  ends: textEnds,
};
const SOURCE = {
  name: "source",
  bytes: bytesOf(data.source),
  encoding: about.encoding,
  rows: sourceRows,
  lines: sourceLines,
  starts: sourceStarts,
  ends: sourceEnds,
};

/** How many items pass a test that all the earlier ones pass and all the later ones fail. */
function countLeading(items, passes) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The index of the last value that is at most `offset`, or -1. */
const lastAtMost = (sorted, offset) => countLeading(sorted, (value) => value <= offset) - 1;

function wholeClusters([start, end]) {
  const isEdge = (offset) => (clusterBits[offset >> 3] >> (offset & 7)) & 1;
  while (!isEdge(start)) start--;
  while (!isEdge(end)) end++;
  return [start, end];
}

/** Carries a span to the other side, or gives null if nothing there comes from it. */
function carry([start, end], from, to) {
  const first = lastAtMost(from.ends, start) + 1;
  const last = lastAtMost(from.starts, end - 1);
  if (first > last) return null;
  const through = (segment, offset, round) => {
    const size = (side) => side.ends[segment] - side.starts[segment];
    const units = widths[segment] === WHOLE ? 1 : size(TEXT) / Math.abs(widths[segment]);
    const unit = clamp(round(((offset - from.starts[segment]) * units) / size(from)), 0, units);
    return to.starts[segment] + (unit * size(to)) / units;
  };
  return [through(first, start, Math.floor), through(last, end, Math.ceil)];
}

/** Both sides of a selection that was made in one of them. */
function bothSides(side, span) {
  if (side === TEXT) return { text: span, source: carry(wholeClusters(span), TEXT, SOURCE) };
  const text = carry(span, SOURCE, TEXT);
  return { text: text && wholeClusters(text), source: span };
}

/** What became of the byte at `offset`: "rewritten", "dropped", or "" if it was copied or only transcoded. */
function fateOf(side, offset) {
  const segment = lastAtMost(side.starts, offset);
  if (segment < 0 || offset >= side.ends[segment]) return "dropped";
  return widths[segment] === WHOLE ? "rewritten" : "";
}

/** The nearest rewritten span after `offset` if `step` is 1, or before it if -1. */
function nextRewrite(side, offset, step) {
  let segment = step > 0 ? lastAtMost(side.starts, offset) + 1 : lastAtMost(side.starts, offset - 1);
  while (segment in widths && widths[segment] !== WHOLE) segment += step;
  return segment in widths ? [side.starts[segment], side.ends[segment]] : null;
}

/** The number of the block that holds a text offset, or 0. */
function blockAt(offset) {
  const block = lastAtMost(blockStarts, offset);
  return offset <= blockEnds[block] ? block + 1 : 0;
}

const languagesIn = ([start, end], among = about.languages) =>
  among.filter(({ span }) => span[0] < end && start < span[1]);

const rowAt = (side, offset) => Math.min(lastAtMost(side.rows, offset), side.rows.length - 2);

/** Each character from `start` to `end`, with its span. A decoder that is fed single bytes shows the edges. */
function* charactersOf(side, start, end) {
  if (side.encoding.startsWith("utf-32")) {
    const view = new DataView(side.bytes.buffer);
    for (; start < end; start += 4) {
      const character = String.fromCodePoint(view.getUint32(start, side.encoding.endsWith("le")));
      yield { character, start, end: start + 4 };
    }
    return;
  }
  const decoder = new TextDecoder(side.encoding, { ignoreBOM: true });
  for (let offset = start; offset < end; offset++) {
    const character = decoder.decode(side.bytes.subarray(offset, offset + 1), { stream: offset + 1 < end });
    if (character) {
      yield { character, start, end: offset + 1 };
      start = offset + 1;
    }
  }
}

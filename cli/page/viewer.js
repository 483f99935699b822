// The page on show and the selection, and what the header and footer say of them.

const MOST_BYTES_SHOWN = 48;
const MOST_LABELS_SHOWN = 12;

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const panes = { text: new Pane(TEXT), source: new Pane(SOURCE) };

let page = -1;
/** Null, or the side that it was made in, with its span there and in the other. */
let selection = null;

function showPage(number) {
  const wanted = clamp(Math.trunc(number) || 0, 0, pageCount - 1);
  byId("page").value = wanted + 1;
  if (wanted === page) return;
  page = wanted;
  const [first, stop] = [pageRows[page], pageRows[page + 1]];
  byId("scroller").style.setProperty("--rows", stop - first);
  for (const pane of Object.values(panes)) pane.draw(first, stop);
  byId("previous").disabled = page === 0;
  byId("next").disabled = page === pageCount - 1;
  byId("scroller").scrollTop = 0;
  highlight();
}

function highlight() {
  const ranges = Object.entries(panes).map(([name, pane]) => pane.rangeOf(selection?.[name]));
  CSS.highlights.set("selected", new Highlight(...ranges.filter(Boolean)));
}

function select(side, span) {
  selection = { side, ...bothSides(side, span) };
  highlight();
  describeSelection();
}

/** Leaves alone a caret in the search box. */
function dropNativeSelection() {
  if (byId("scroller").contains(getSelection().anchorNode)) getSelection().removeAllRanges();
}

function clearSelection(hint = "Select text on either side to see it on the other.") {
  selection = null;
  highlight();
  byId("hint").textContent = hint;
  byId("hint").hidden = false;
  byId("selection").hidden = true;
}

/** Turns to the page that holds an offset, scrolls to the character there, and returns that character. */
function reveal(side, offset, block = "nearest") {
  showPage(lastAtMost(pageRows, rowAt(side, offset)));
  const { characters, starts } = panes[side.name];
  const character = characters[lastAtMost(starts, offset)];
  character.node.parentElement.scrollIntoView({ block });
  return character;
}

/** Selects a span that came from outside the panes, if it is one. */
function goTo(side, [start, end]) {
  dropNativeSelection();
  const isInside = (offset) => side.encoding === "utf-8" && (side.bytes[offset] & 0xc0) === 0x80;
  if (!(start < end && end <= side.bytes.length)) {
    clearSelection(`[${start}, ${end}) is not a range within the ${count(side.bytes.length)} bytes of ${side.name}.`);
  } else if (isInside(start) || isInside(end)) {
    clearSelection(`[${start}, ${end}) starts or ends inside a character. Its unit is the byte.`);
  } else {
    select(side, [start, end]);
    reveal(side, start, "center");
  }
}

function describeSelection() {
  const { side, text, source } = selection;
  const bytes = SOURCE.bytes.subarray(...source);
  const hexadecimal = Array.from(bytes.subarray(0, MOST_BYTES_SHOWN), (byte) => byte.toString(16).padStart(2, "0"));
  const block = text && blockAt(text[0]);
  const languages = text ? languagesIn(text).slice(0, 2) : [];
  const link = `#${side === TEXT ? "span" : "source"}=${selection[side.name].join("-")}`;
  byId("text-span").textContent = text ? `[${text.join(", ")})` : "dropped";
  byId("source-span").textContent = `[${source.join(", ")})`;
  byId("where").textContent = [
    `source line ${lastAtMost(SOURCE.lines, source[0]) + 1}`,
    ...(block ? [`block ${block}`] : []),
    ...languages.map(({ label, confidence }) => `${label} ${Math.floor(confidence / 100)}%`),
  ].join(", ");
  byId("bytes").textContent = hexadecimal.join(" ") + (bytes.length > MOST_BYTES_SHOWN ? " …" : "");
  Object.assign(byId("link"), { href: link, textContent: link });
  byId("hint").hidden = true;
  byId("selection").hidden = false;
}

function describeDocument() {
  document.title = byId("name").textContent = byId("name").title = spelledOut(about.name);
  byId("facts").textContent = `sha256 ${about.digest.slice(0, 16)} · recipe ${about.recipe.slice(0, 12)} · ${about.format}`;
  byId("facts").title = `source_sha256 ${about.digest}\nrecipe_id ${about.recipe}`;
  byId("text-size").textContent = `${count(TEXT.bytes.length)} bytes of UTF-8, NFC`;
  byId("source-size").textContent = `${count(SOURCE.bytes.length)} bytes of ${about.encoding.toUpperCase()}`;
  byId("pages").textContent = `of ${count(pageCount)}`;
  byId("page").max = pageCount;
  byId("pager").hidden = pageCount === 1;
  const shown = labels.slice(0, MOST_LABELS_SHOWN);
  byId("languages").append(...shown.map((label) => element("span", `language ${colourOf(label)}`, label)));
}

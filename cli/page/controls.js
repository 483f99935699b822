// Mouse, keyboard, the search box and the URL.

/** The first and the latest character of a selection that is being made by keyboard. */
let anchor = null;
let cursor = null;
let wholeText = null;

function followMouse() {
  const native = getSelection();
  const pane = Object.values(panes).find(({ element }) => element.contains(native.anchorNode));
  const span = pane?.spanOf(native.getRangeAt(0));
  if (span) select(pane.side, span);
}

function followLink() {
  const [, name, start, end] = location.hash.match(/^#(span|source)=(\d+)-(\d+)$/) ?? [];
  if (name) goTo(name === "span" ? TEXT : SOURCE, [Number(start), Number(end)]);
  return Boolean(name);
}

/** Goes to the next place that has exactly the query's text. */
function find(query) {
  wholeText ??= decodeUtf8(TEXT.bytes);
  const wanted = query.normalize("NFC");
  const from = selection?.text ? decodeUtf8(TEXT.bytes.subarray(0, selection.text[0])).length + 1 : 0;
  const index = [from, 0].map((first) => wholeText.indexOf(wanted, first)).find((found) => found >= 0);
  const sizeOf = (text) => new TextEncoder().encode(text).length;
  if (index === undefined) return clearSelection("The text does not have that, letter for letter.");
  const offset = sizeOf(wholeText.slice(0, index));
  goTo(TEXT, [offset, offset + sizeOf(wanted)]);
}

/** The span of the cluster or source character at an offset, turning to its page. */
function characterAt(pane, offset) {
  const { start, end } = reveal(pane.side, clamp(offset, 0, pane.side.bytes.length - 1));
  return pane.side === TEXT ? wholeClusters([start, end]) : [start, end];
}

/** The offset that a key moves to from the character at [start, end), if it is a key that moves. */
function destination({ key, ctrlKey }, side, [start, end]) {
  const { rows } = side;
  const row = rowAt(side, start);
  const inRowAt = (offset) => {
    const other = rowAt(side, clamp(offset, 0, side.bytes.length - 1));
    return Math.min(rows[other] + start - rows[row], rows[other + 1] - 1);
  };
  return {
    ArrowLeft: start - 1,
    ArrowRight: end,
    ArrowUp: inRowAt(rows[row] - 1),
    ArrowDown: inRowAt(rows[row + 1]),
    Home: ctrlKey ? 0 : rows[row],
    End: (ctrlKey ? side.bytes.length : rows[row + 1]) - 1,
  }[key];
}

function moveSelection(pane, event) {
  const span = selection?.[pane.side.name];
  const isOurs = span && cursor && selection.side === pane.side && `${span}` === `${joined(anchor, cursor)}`;
  const isOnPage = span && span[0] < pane.span[1] && pane.span[0] < span[1];
  if (!isOurs) anchor = cursor = span;
  const offset = destination(event, pane.side, isOnPage ? cursor : [pane.span[0], pane.span[0]]);
  if (offset === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  dropNativeSelection();
  cursor = characterAt(pane, offset);
  if (!event.shiftKey || !anchor) anchor = cursor;
  select(pane.side, joined(anchor, cursor));
}

const joined = (one, other) => [Math.min(one[0], other[0]), Math.max(one[1], other[1])];

function goToRewrite(step) {
  const span = nextRewrite(TEXT, selection?.text?.[0] ?? panes.text.span[0] - 1, step);
  if (span) goTo(TEXT, span);
}

const SHORTCUTS = {
  "[": () => showPage(page - 1),
  "]": () => showPage(page + 1),
  n: () => goToRewrite(1),
  p: () => goToRewrite(-1),
  "/": () => byId("find").select(),
  Escape: () => {
    dropNativeSelection();
    clearSelection();
  },
};

function runShortcut(event) {
  const isModified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (isModified || event.target instanceof HTMLInputElement || !Object.hasOwn(SHORTCUTS, event.key)) return;
  event.preventDefault();
  SHORTCUTS[event.key]();
}

/** Copies the characters themselves, and not the labels that stand for some of them. */
function copySelection(event) {
  const pane = Object.values(panes).find(({ element }) => element === document.activeElement);
  const span = pane && selection?.[pane.side.name];
  if (!span) return;
  const characters = Array.from(charactersOf(pane.side, ...span), ({ character }) => character);
  event.clipboardData.setData("text/plain", characters.join(""));
  event.preventDefault();
}

function search({ key, target: { value } }) {
  if (key !== "Enter" || !value) return;
  find(value);
}

document.addEventListener("selectionchange", followMouse);
document.addEventListener("keydown", runShortcut);
document.addEventListener("copy", copySelection);
window.addEventListener("hashchange", followLink);
for (const pane of Object.values(panes)) pane.element.addEventListener("keydown", (event) => moveSelection(pane, event));
byId("find").addEventListener("keydown", search);
byId("previous").addEventListener("click", SHORTCUTS["["]);
byId("next").addEventListener("click", SHORTCUTS["]"]);
byId("page").addEventListener("change", ({ target }) => showPage(target.value - 1));

describeDocument();
showPage(0);
clearSelection();
if (!followLink() && about.span) goTo(TEXT, about.span);

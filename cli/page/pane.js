// Draws one side of one page. Document text only ever becomes text nodes.

const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}]|(?! )\p{Z}/u;
const JOINER = /[\u200c\u200d\p{Variation_Selector}]/u;
const LINE_ENDS = { "\n": "LF", "\r": "CR" };
const LANGUAGE_COLOURS = 6;

const labels = [...new Set(about.languages.map(({ label }) => label))];
const colourOf = (label) => `language-${labels.indexOf(label) % LANGUAGE_COLOURS}`;
const codeOf = (character) => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
const spelledOut = (text) => text.replace(new RegExp(INVISIBLE, "gu"), (hidden) => `<${codeOf(hidden)}>`);

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

class Pane {
  constructor(side) {
    this.side = side;
    this.element = document.getElementById(side.name);
    this.element.style.setProperty("--digits", String(side.lines.length).length);
  }

  /** Shows the rows from `first` up to `stop`. */
  draw(first, stop) {
    const { rows } = this.side;
    this.span = [rows[first], rows[stop]];
    this.languages = this.side === TEXT ? languagesIn(this.span) : [];
    this.characters = [...charactersOf(this.side, ...this.span)];
    this.starts = this.characters.map(({ start }) => start);
    const elements = [];
    for (let row = first; row < stop; row++) elements.push(this.#row(rows[row], rows[row + 1]));
    this.element.replaceChildren(...elements);
  }

  /** The characters that start within a span. */
  charactersIn([start, end]) {
    return this.characters.slice(lastAtMost(this.starts, start - 1) + 1, lastAtMost(this.starts, end - 1) + 1);
  }

  /** The DOM range of the part of a span that is on this page, or null. */
  rangeOf(span) {
    const characters = span ? this.charactersIn(span) : [];
    if (!characters.length) return null;
    const [first, last, range] = [characters[0], characters.at(-1), new Range()];
    range.setStart(first.node, first.index);
    range.setEnd(last.node, last.index + last.length);
    return range;
  }

  /** The span of the characters that a DOM range holds, or of the one after a caret. */
  spanOf(range) {
    const first = this.#countBefore(range.startContainer, range.startOffset);
    const stop = range.collapsed ? first + 1 : this.#countBefore(range.endContainer, range.endOffset);
    const held = this.characters.slice(first, stop);
    return held.length ? [held[0].start, held.at(-1).end] : null;
  }

  /** How many characters lie before a point of the DOM. A label counts once its middle is passed. */
  #countBefore(container, offset) {
    const point = new Range();
    point.setStart(container, offset);
    const isBefore = ({ node, index, length }) => point.comparePoint(node, index + (length >> 1)) < 0;
    return countLeading(this.characters, isBefore);
  }

  #row(start, end) {
    const row = element("div", "row");
    const line = lastAtMost(this.side.lines, start);
    const opensLine = this.side.lines[line] === start || start === this.span[0];
    if (start < end && opensLine) row.dataset.line = line + 1;
    const languages = languagesIn([start, end], this.languages);
    const beginning = languages.filter(({ span }) => Math.max(span[0], this.span[0]) >= start);
    if (beginning.length) {
      row.dataset.languages = [...new Set(beginning.map(({ label }) => label))].join(" ");
      row.classList.add(colourOf(beginning[0].label));
    }
    row.classList.toggle("block", this.side === TEXT && blockAt(start) > 0);
    let previous = "";
    for (const placed of this.charactersIn([start, end])) {
      const [shown, kind] = this.#appearance(placed.character, previous);
      const language = languagesIn([placed.start, placed.end], languages).at(-1);
      const classes = [kind, fateOf(this.side, placed.start), language && `language ${colourOf(language.label)}`];
      const className = classes.filter(Boolean).join(" ");
      if (previous === "\n") row.append(element("br", ""));
      if (kind === "invisible" || previous === "\n" || row.lastChild?.className !== className) {
        row.appendChild(element("span", className)).append("");
      }
      const node = row.lastChild.firstChild;
      Object.assign(placed, { node, index: node.length, length: shown.length });
      node.appendData(shown);
      previous = placed.character;
    }
    return row;
  }

  /** What stands for a character, and its class. A joiner stays in the text where it may shape a glyph. */
  #appearance(character, previous) {
    if (character in LINE_ENDS) return [LINE_ENDS[character], "line-end"];
    if (character === "\t" || !INVISIBLE.test(character)) return [character, ""];
    const mayShape = previous > "\x7f" && !(JOINER.test(previous) && character !== "\u200d");
    if (this.side === TEXT && JOINER.test(character) && mayShape) return [character, ""];
    return [codeOf(character), "invisible"];
  }
}

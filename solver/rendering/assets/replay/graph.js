// The review's graph of win probability by ply, with markers on the worst mistakes.

/** @import { Review } from "./review.js" */

const MARGIN = { left: 30, right: 10, top: 9 }; // pixels
const [BAND_HEIGHT, MARKER_RADIUS, TOUCH_RADIUS] = [13, 9, 22];

export class Graph {
  #svg;
  #review;
  #moveCount;
  #cursorPly = 0;

  /**
   * Draw the graph in `svg`. `onSeek` is called with the ply that the user taps or drags to, and
   * `onSelectMistake` with the index of a tapped marker's mistake.
   * @param {Element} svg
   * @param {Review} review
   * @param {number} moveCount
   * @param {(ply: number) => void} onSeek
   * @param {(mistakeIndex: number) => void} onSelectMistake
   */
  constructor(svg, review, moveCount, onSeek, onSelectMistake) {
    this.#svg = svg;
    this.#review = review;
    this.#moveCount = moveCount;
    new ResizeObserver(() => this.#draw()).observe(svg.parentElement ?? svg);
    this.#draw();
    // A touch may start a scroll of the panel, so only a tap or a horizontal drag seeks.
    let [pressEvent, isDragging] = [{ clientX: 0, clientY: 0 }, false];
    const element = /** @type {SVGElement} */ (svg);
    element.onpointerdown = (event) => {
      [pressEvent, isDragging] = [event, false];
    };
    element.onpointermove = (event) => {
      if (event.buttons !== 1) return;
      isDragging ||=
        Math.abs(event.clientX - pressEvent.clientX) >
        Math.max(TOUCH_RADIUS / 2, Math.abs(event.clientY - pressEvent.clientY));
      if (isDragging) onSeek(this.#findPlyAt(event));
    };
    element.onclick = (event) => {
      if (isDragging) return;
      const mistakeIndex = this.#findNearestMarkerIndex(event);
      if (mistakeIndex === undefined) onSeek(this.#findPlyAt(event));
      else onSelectMistake(mistakeIndex);
    };
  }

  /** @param {number} ply */
  showCursor(ply) {
    this.#cursorPly = ply;
    for (const end of ["x1", "x2"])
      this.#svg.querySelector("#cursor")?.setAttribute(end, `${this.#getX(ply)}`);
  }

  /** @param {number} ply */
  #getX(ply) {
    const width = this.#svg.getBoundingClientRect().width - MARGIN.left - MARGIN.right;
    return MARGIN.left + (ply / this.#moveCount) * width;
  }

  /** @param {MouseEvent} event */
  #findPlyAt({ clientX }) {
    const x = clientX - this.#svg.getBoundingClientRect().left;
    return Math.round(
      ((x - this.#getX(0)) / (this.#getX(this.#moveCount) - this.#getX(0))) * this.#moveCount,
    );
  }

  /**
   * Return the index of the nearest marker within `TOUCH_RADIUS` of the event, or undefined.
   * @param {MouseEvent} event
   */
  #findNearestMarkerIndex({ clientX, clientY }) {
    const markers = [...this.#svg.querySelectorAll(".mark")].map((marker, index) => {
      const { x, y, width, height } = marker.getBoundingClientRect();
      const distance = Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
      return { distance, index };
    });
    return markers
      .sort((left, right) => left.distance - right.distance)
      .find((marker) => marker.distance <= TOUCH_RADIUS)?.index;
  }

  #draw() {
    const { width, height } = this.#svg.getBoundingClientRect();
    if (!width) return; // The review panel is hidden.
    const baseline = height - (this.#review.hindsight ? BAND_HEIGHT + 6 : 6);
    /** @param {number} probability */
    const getY = (probability) => baseline - probability * (baseline - MARGIN.top);
    /** @param {Segment} segment */
    const renderLine = ([kind, fromPly, fromValue, toPly, toValue]) =>
      `<line class="${kind}" x1="${this.#getX(fromPly)}" y1="${getY(fromValue)}" x2="${this.#getX(toPly)}" y2="${getY(toValue)}"/>`;
    const grid = [0, 0.5, 1].map(
      (probability) =>
        `${renderLine(["grid", 0, probability, this.#moveCount, probability])}<text x="0" y="${getY(probability) + 3}">${100 * probability}%</text>`,
    );
    const segments = buildSegments(this.#review);
    const corners = segments.map(
      ([, fromPly, fromValue, toPly, toValue]) =>
        `${this.#getX(fromPly)},${getY(fromValue)} ${this.#getX(toPly)},${getY(toValue)}`,
    );
    const area = `<polygon class="area" points="${this.#getX(0)},${baseline} ${corners.join(" ")} ${this.#getX(this.#moveCount)},${baseline}"/>`;
    const cursor = `<line id="cursor" y1="0" y2="${height}"/>`;
    this.#svg.innerHTML = [
      ...grid,
      area,
      ...segments.map(renderLine),
      ...this.#renderBands(baseline + 6),
      cursor,
      ...this.#renderMarkers(getY, width),
    ].join("");
    this.showCursor(this.#cursorPly);
  }

  /**
   * Return SVG for each mistake's marker. Worse mistakes are placed first; later markers shift to avoid
   * overlap.
   * @param {(probability: number) => number} getY
   * @param {number} width
   */
  #renderMarkers(getY, width) {
    /** @type {{x: number, y: number}[]} */
    const placed = [];
    return this.#review.mistakes.map(({ fork, chance: probability }, index) => {
      const [preferredX, y] = [this.#getX(fork), Math.max(getY(probability) - 11, MARKER_RADIUS + 1)];
      const candidateXs = Array.from({ length: width }, (_, x) => x).slice(MARKER_RADIUS, -MARKER_RADIUS);
      const freeXs = candidateXs.filter((x) =>
        placed.every((other) => Math.hypot(other.x - x, other.y - y) > 2 * MARKER_RADIUS),
      );
      const [x = preferredX] = freeXs.sort(
        (left, right) => Math.abs(left - preferredX) - Math.abs(right - preferredX),
      );
      placed.push({ x, y });
      const label = `<text x="${x}" y="${y + 3.5}">${index + 1}</text>`;
      return `<g class="mark"><circle cx="${x}" cy="${y}" r="${MARKER_RADIUS}"/>${label}</g>`;
    });
  }

  /**
   * Return SVG for the bands, at y = `top`, that show which plies were winnable with every card known.
   * @param {number} top
   */
  #renderBands(top) {
    const { hindsight } = this.#review;
    if (!hindsight) return [];
    /** @param {number} ply */
    const clampToX = (ply) => this.#getX(Math.min(Math.max(ply, 0), this.#moveCount));
    const [winnableEnd, unwinnableStart] = [
      clampToX((hindsight.won ?? -1) + 0.5),
      clampToX((hindsight.lost ?? Infinity) - 0.5),
    ];
    const spans = [
      { kind: "winnable", text: "could be won", left: clampToX(0), right: winnableEnd },
      { kind: "undecided", text: "not known", left: winnableEnd, right: unwinnableStart },
      { kind: "unwinnable", text: "proved lost", left: unwinnableStart, right: clampToX(Infinity) },
    ];
    return spans.map(({ kind, text, left, right }) => {
      const label = `<text class="band" x="${(left + right) / 2}" y="${top + 10}">${text}</text>`;
      const band = `<rect class="${kind}" x="${left}" y="${top}" width="${right - left}" height="${BAND_HEIGHT}"><title>${text}</title></rect>`;
      return right - left > 6 * text.length ? band + label : band;
    });
  }
}

/** @typedef {[kind: string, fromPly: number, fromValue: number, toPly: number, toValue: number]} Segment */

/**
 * Split each review step into line segments: best play, the mistake, the rest of the line, and luck.
 * @param {Review} review
 * @returns {Segment[]}
 */
function buildSegments({ steps }) {
  return steps.flatMap(({ start, fork, end, best, played, luck }) => {
    const mistakePly = Math.min(fork + 1, end);
    return [
      ["", start, best, fork, best],
      [best - played >= 0.005 ? "by-mistake" : "", fork, best, mistakePly, played],
      ["", mistakePly, played, end, played],
      [Math.abs(luck) >= 0.005 ? "by-luck" : "", end, played, end, played + luck],
    ];
  });
}

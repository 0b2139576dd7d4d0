// Draws a scene with highlights, and hit-tests points. It depends on no game, page or server.

import { appendElement } from "../dom.js";
import { EMPTY_SLOT, formatLongName, isRed, renderFace, UNKNOWN } from "./cards.js";
import { BOTTOM_MARGIN, computeCardOffsets, computeGeometry, PILE_PITCH, TOP_MARGIN } from "./geometry.js";

/** @import { Gesture, CardSlice, Layout, Scene } from "../types.js" */
/** @import { Geometry } from "./geometry.js" */

/**
 * @typedef {object} DrawOptions
 * @property {Scene} [previousScene] differences from this scene are highlighted as the last move
 * @property {boolean} [isUndone] whether that move was undone
 * @property {boolean} [reveal] whether known face-down cards show their faces
 * @property {Scene[]} [sizingScenes] the card size is chosen to fit all of these scenes
 * @property {Record<string, number[]>} [classes] card ids by the CSS class to give them
 * @property {Record<number, string>} [badges] a short text on the top card of a pile, by pile index
 * @property {number} [scrollToCardId] the card to scroll to instead of the last move
 */

/** @typedef {{left: number, top: number, height: number}} Bounds relative to the table, and one card wide */

const MOVED_Z_INDEX = 1000; // Cards that have just moved are drawn above the rest.

export class Table {
  /** @type {Layout} */
  layout = { cards: [], piles: [], exit: [0, 0] };
  /** @type {Scene} */
  scene = { piles: [], move: "", description: "", note: "", removed: [] };
  /** @type {DrawOptions} */
  #options = {};
  /** @type {Geometry} */
  #geometry = { width: 0, height: 0, isSmall: false, tableWidth: 0, maxBottom: 0, origins: [] };
  /** @type {number[][]} y offsets from the pile's origin, by pile and card */
  #offsets = [];
  /** @type {Map<string, CardSlice[]>} */
  #highlights = new Map();
  /** @type {Gesture | null} */
  #arrowMove = null;
  /** @type {HTMLElement[]} by card id */
  #cardElements = [];
  #container;
  #labelLayer;
  #slotLayer;
  #highlightLayer;

  /**
   * Create a table that fills the empty element `container` and tracks its size.
   * @param {HTMLElement} container
   */
  constructor(container) {
    this.#container = container;
    container.classList.add("felt");
    this.element = appendElement(container, "div", { className: "table" });
    this.#labelLayer = appendElement(this.element, "div", { className: "numbers" });
    this.#slotLayer = appendElement(this.element, "div");
    this.#highlightLayer = appendElement(this.element, "div");
    container.addEventListener("scroll", () =>
      container.classList.toggle("scrolled", container.scrollTop > 0),
    );
    new ResizeObserver(() => this.#handleResize()).observe(container, { box: "border-box" });
  }

  get cardWidth() {
    return this.#geometry.width;
  }

  /**
   * Draw `scene` and scroll to the last move, or to `options.scrollToCardId`.
   * @param {Layout} layout
   * @param {Scene} scene
   * @param {DrawOptions} [options]
   */
  draw(layout, scene, options = {}) {
    this.layout = layout;
    this.scene = scene;
    this.#options = options;
    const lastMoveBottom = this.#paint();
    const pileIndex = scene.piles.findIndex(({ cardIds }) => cardIds.includes(options.scrollToCardId ?? -1));
    const cardIndex = scene.piles[pileIndex]?.cardIds.indexOf(options.scrollToCardId ?? -1);
    const targetBottom =
      pileIndex < 0
        ? lastMoveBottom
        : this.#geometry.origins[pileIndex].top + this.#offsets[pileIndex][cardIndex] + this.#geometry.height;
    // Keep a move at the end of a tall column visible.
    this.#container.scrollTop = targetBottom + BOTTOM_MARGIN - this.#container.clientHeight;
  }

  /**
   * Outline `slices` with the CSS class `kind`, replacing the previous highlights of that kind.
   * @param {string} kind
   * @param {CardSlice[]} slices
   */
  setHighlights(kind, slices) {
    this.#highlights.set(kind, slices);
    this.#paintHighlights();
  }

  /**
   * Draw `gesture` as an arrow until the next call. Null or undefined clears it.
   * @param {Gesture | null | undefined} gesture
   */
  setMoveArrow(gesture) {
    this.#arrowMove = gesture ?? null;
    this.#paintHighlights();
  }

  /** @param {number} pileIndex */
  countFaceUp(pileIndex) {
    const { cardIds, faceDownCount } = this.scene.piles[pileIndex];
    return cardIds.length - faceDownCount;
  }

  /**
   * Return the elements of the face-up cards in `slice`.
   * @param {CardSlice} slice
   */
  getCardElements({ source, count }) {
    const { cardIds, faceDownCount } = this.scene.piles[source];
    return cardIds
      .slice(Math.max(cardIds.length - count, faceDownCount))
      .map((cardId) => this.#cardElements[cardId]);
  }

  /**
   * Return the slice that starts at the card under a viewport point, or null. Later piles take precedence,
   * and a column's hit area extends to the bottom of the table.
   * @param {number} clientX
   * @param {number} clientY
   * @returns {CardSlice | null}
   */
  findSliceAt(clientX, clientY) {
    if (!this.containsPoint(clientX, clientY)) return null;
    const tableRect = this.element.getBoundingClientRect();
    const [x, y] = [clientX - tableRect.left, clientY - tableRect.top];
    const { width, height, origins } = this.#geometry;
    const source = this.layout.piles.findLastIndex(({ kind }, index) => {
      const { left, top } = origins[index];
      const isPresent = kind !== "place" || this.scene.piles[index].cardIds.length;
      const isWithinWidth = Math.abs(x - left - width / 2) <= (PILE_PITCH * width) / 2;
      return isPresent && isWithinWidth && y >= top && (kind === "column" || y <= top + height);
    });
    if (source < 0) return null;
    const coveringCount = this.#offsets[source].filter((offset) => origins[source].top + offset > y).length;
    return { source, count: coveringCount + 1 };
  }

  /**
   * Return the pile index and the card's height in it at a viewport point, or null. `height` is null below
   * the last card of a column.
   * @param {number} clientX
   * @param {number} clientY
   */
  findCardAt(clientX, clientY) {
    const slice = this.findSliceAt(clientX, clientY);
    if (!slice) return null;
    const { top, height } = this.#getBounds(slice);
    const isOnCard = clientY - this.element.getBoundingClientRect().top <= top + height;
    return {
      pile: slice.source,
      height: isOnCard ? this.scene.piles[slice.source].cardIds.length - slice.count : null,
    };
  }

  /**
   * Return whether a viewport point is inside the table's container.
   * @param {number} clientX
   * @param {number} clientY
   */
  containsPoint(clientX, clientY) {
    const { left, right, top, bottom } = this.#container.getBoundingClientRect();
    return left <= clientX && clientX <= right && top <= clientY && clientY <= bottom;
  }

  /** Repaint without transitions, since no move was made. */
  #handleResize() {
    if (!this.layout.piles.length) return;
    this.element.classList.add("still");
    this.#paint();
    this.element.getBoundingClientRect(); // Force a reflow while transitions are disabled.
    this.element.classList.remove("still");
  }

  /**
   * Paint the scene, and return the y of the bottom of the lowest pile that the last move changed.
   * @returns {number}
   */
  #paint() {
    const { layout, scene } = this;
    const { previousScene = scene, isUndone = false, reveal = false, sizingScenes = [scene] } = this.#options;
    const viewport = { width: this.#container.clientWidth, height: this.#container.clientHeight };
    this.#geometry = computeGeometry(layout, sizingScenes, viewport, reveal);
    const { width, height, isSmall, tableWidth, maxBottom, origins } = this.#geometry;
    this.#offsets = scene.piles.map(({ cardIds, faceDownCount }, index) => {
      const cards = cardIds.map((cardId) => layout.cards[cardId]);
      const isFanned = layout.piles[index].kind === "column";
      return isFanned
        ? computeCardOffsets(this.#geometry, index, cards, faceDownCount, reveal)
        : cardIds.map(() => 0);
    });
    while (this.#cardElements.length < layout.cards.length)
      this.#cardElements.push(appendElement(this.element, "div", { role: "img" }));
    const removed = isUndone ? [] : scene.removed;
    const visibleIds = new Set([...scene.piles.flatMap((pile) => pile.cardIds), ...removed]);
    for (const [cardId, card] of this.#cardElements.entries()) card.hidden = !visibleIds.has(cardId);
    this.#slotLayer.replaceChildren();
    this.#labelLayer.replaceChildren();
    const changedPiles = layout.piles.filter((_, index) =>
      this.#paintPile(index, previousScene.piles[index].cardIds),
    );
    removed.forEach((cardId, index) => {
      const [x, y] = layout.exit;
      this.#paintCard(
        cardId,
        (x + index) * PILE_PITCH * width,
        TOP_MARGIN + y * height,
        MOVED_Z_INDEX + index,
        {
          removed: true,
        },
      );
    });
    this.#paintHighlights();
    const pileBottoms = origins.map(({ top }, index) => top + (this.#offsets[index].at(-1) ?? 0) + height);
    const bottom = Math.floor(Math.max(maxBottom, ...pileBottoms) + BOTTOM_MARGIN + 0.01);
    this.element.style.cssText = `--card:${width}px;width:${tableWidth}px;height:${bottom}px`;
    this.element.classList.toggle("small", isSmall);
    this.element.classList.toggle("undone", isUndone);
    this.element.classList.toggle("tall", bottom > viewport.height);
    return Math.max(0, ...changedPiles.map((pile) => pileBottoms[layout.piles.indexOf(pile)]));
  }

  /**
   * Paint the pile at `pileIndex`, and return whether it is highlighted as changed from `previousIds`. Added
   * cards get a solid outline, and a column that lost cards gets a dashed one. An undo thus shows the
   * reversed move, and a completed run highlights each column that it came from.
   * @param {number} pileIndex
   * @param {number[]} previousIds
   * @returns {boolean}
   */
  #paintPile(pileIndex, previousIds) {
    const { kind, label } = this.layout.piles[pileIndex];
    const { cardIds, faceDownCount } = this.scene.piles[pileIndex];
    const { width, height, maxBottom, origins } = this.#geometry;
    const { left, top } = origins[pileIndex];
    const unchangedCount = [...cardIds, null].findIndex((cardId, index) => cardId !== previousIds[index]);
    const isColumn = kind === "column";
    const [hasGained, hasLost] = [
      unchangedCount < cardIds.length,
      isColumn && unchangedCount < previousIds.length,
    ];
    if (kind !== "place")
      setPosition(appendElement(this.#slotLayer, "div", { className: "slot" }), left, top);
    if (isColumn) {
      const className = `label${hasGained || hasLost ? " changed" : ""}`;
      setPosition(appendElement(this.#labelLayer, "span", { className, textContent: label }), left, 0);
      this.#labelLayer.style.marginTop = `${top - 20}px`;
    } else if (label)
      setPosition(
        appendElement(this.#slotLayer, "span", { className: "label", textContent: label }),
        left,
        top,
      );
    const badge = kind === "stack" ? `${cardIds.length}` : this.#options.badges?.[pileIndex];
    if (badge) {
      const countLabel = appendElement(this.#slotLayer, "span", { className: "count", textContent: badge });
      setPosition(countLabel, left + width / 2, top + (this.#offsets[pileIndex].at(-1) ?? 0) + height);
    }
    const zIndexBase = countCardsBeforePile(this.scene, pileIndex);
    cardIds.forEach((cardId, index) => {
      const buried = !isColumn && index < cardIds.length - 1;
      const moved = !buried && index >= unchangedCount;
      // A "place" pile may be overlapped by another.
      const zIndex = 1 + zIndexBase + index + (moved && kind !== "place" ? MOVED_Z_INDEX : 0);
      const stateClasses = { down: index < faceDownCount, buried, moved, [`in-${kind}`]: true };
      this.#paintCard(cardId, left, top + this.#offsets[pileIndex][index], zIndex, stateClasses);
    });
    if (hasGained)
      drawOutline(
        this.#slotLayer,
        "ring last",
        this.#getBounds({ source: pileIndex, count: cardIds.length - unchangedCount }),
      );
    else if (hasLost) {
      const lastCardTop = this.#getBounds({ source: pileIndex, count: 1 }).top;
      const vacatedTop = cardIds.length
        ? Math.max(Math.min(lastCardTop + 0.3 * height, maxBottom - height), lastCardTop + BOTTOM_MARGIN)
        : lastCardTop;
      drawOutline(this.#slotLayer, "vacated", { left, top: vacatedTop, height });
    }
    return hasGained || hasLost;
  }

  /**
   * Update and position the element of one card. `stateClasses` says which CSS classes are set.
   * @param {number} cardId
   * @param {number} left
   * @param {number} top
   * @param {number} zIndex
   * @param {Record<string, boolean>} stateClasses
   */
  #paintCard(cardId, left, top, zIndex, stateClasses) {
    const [card, element] = [this.layout.cards[cardId], this.#cardElements[cardId]];
    if (element.dataset.card !== `${card}`) element.innerHTML = renderFace(card);
    element.dataset.card = `${card}`;
    const shown = Boolean(this.#options.reveal) && card !== UNKNOWN;
    const customClasses = Object.entries(this.#options.classes ?? {}).map(([name, cardIds]) => [
      name,
      cardIds.includes(cardId),
    ]);
    const cardClasses = {
      card: true,
      red: isRed(card),
      unknown: card === UNKNOWN,
      gap: card === EMPTY_SLOT,
      shown,
    };
    const classes = { ...cardClasses, ...stateClasses, ...Object.fromEntries(customClasses) };
    element.className = Object.entries(classes)
      .flatMap(([name, isSet]) => (isSet ? [name] : []))
      .join(" ");
    element.style.zIndex = `${zIndex}`;
    const name = stateClasses.down
      ? `face down${shown ? `, ${formatLongName(card)}` : ""}`
      : formatLongName(card);
    element.setAttribute("aria-label", name);
    setPosition(element, left, top);
  }

  #paintHighlights() {
    this.#highlightLayer.replaceChildren();
    /** @param {string} kind @param {CardSlice} slice */
    const outlineSlice = (kind, slice) =>
      slice.source < this.#offsets.length &&
      drawOutline(this.#highlightLayer, `ring ${kind}`, this.#getBounds(slice));
    for (const [kind, slices] of this.#highlights) for (const slice of slices) outlineSlice(kind, slice);
    if (!this.#arrowMove || !outlineSlice("advised", this.#arrowMove) || this.#arrowMove.target === null)
      return;
    const target = { source: this.#arrowMove.target, count: 1 };
    outlineSlice("advised", target);
    const { width, height } = this.#geometry;
    const [from, to] = [this.#getBounds(this.#arrowMove), this.#getBounds(target)];
    const [deltaX, deltaY] = [to.left - from.left, to.top - from.top];
    const arrow = appendElement(this.#highlightLayer, "div", { className: "arrow" });
    setPosition(arrow, from.left + width / 2, from.top + 0.6 * height);
    arrow.style.transform += ` rotate(${Math.atan2(deltaY, deltaX)}rad)`;
    arrow.style.width = `${Math.hypot(deltaX, deltaY)}px`;
  }

  /**
   * Return the bounds of `slice`, or those of the pile's slot if the pile is empty.
   * @param {CardSlice} slice
   * @returns {Bounds}
   */
  #getBounds({ source, count }) {
    const offsets = this.#offsets[source];
    const firstOffset = offsets.at(-Math.min(count, offsets.length)) ?? 0;
    const { left, top } = this.#geometry.origins[source];
    return {
      left,
      top: top + firstOffset,
      height: (offsets.at(-1) ?? 0) - firstOffset + this.#geometry.height,
    };
  }
}

/**
 * Count the cards in the piles that precede `pileIndex`.
 * @param {Scene} scene
 * @param {number} pileIndex
 */
const countCardsBeforePile = (scene, pileIndex) =>
  scene.piles.slice(0, pileIndex).reduce((sum, pile) => sum + pile.cardIds.length, 0);

/** @param {HTMLElement} element @param {number} left @param {number} top */
function setPosition(element, left, top) {
  element.style.transform = `translate(${left}px, ${top}px)`;
}

/** @param {HTMLElement} parent @param {string} className @param {Bounds} box */
function drawOutline(parent, className, { left, top, height }) {
  const element = appendElement(parent, "div", { className });
  element.style.height = `${height}px`;
  setPosition(element, left, top);
  return element;
}

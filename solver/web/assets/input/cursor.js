// Keyboard selection and movement of cards. Keys act on the cursor only while it is visible.

import { enqueueAction } from "../client.js";

/** @import { Table } from "../../../rendering/assets/table/table.js" */
/** @import { CardSlice } from "../../../rendering/assets/types.js" */
/** @import { SelectionController, InputListener } from "./selection.js" */

export class KeyboardCursor {
  /** @type {CardSlice | null} */
  #slice = null;
  #table;
  #selection;
  #listener;

  /** @param {Table} table @param {SelectionController} selection @param {InputListener} listener */
  constructor(table, selection, listener) {
    this.#table = table;
    this.#selection = selection;
    this.#listener = listener;
  }

  /**
   * Return the handlers by `event.key`.
   * @returns {Record<string, (event: KeyboardEvent) => unknown>}
   */
  get keyBindings() {
    /** @param {(timeStamp: number) => unknown} action */
    const createHandler = (action) => (/** @type {KeyboardEvent} */ event) => {
      this.#table.element.focus({ preventScroll: true }); // So that Enter does not activate a focused button.
      enqueueAction(() => action(event.timeStamp));
    };
    const columnBindings = [..."1234567890"].map((digit, index) => [
      digit,
      createHandler((timeStamp) => this.#tapColumn(index + 1, timeStamp)),
    ]);
    return {
      ...Object.fromEntries(columnBindings),
      ArrowLeft: createHandler(() => this.#moveCursor(-1)),
      ArrowRight: createHandler(() => this.#moveCursor(1)),
      ArrowUp: createHandler(() => this.#resizeSlice(1)),
      ArrowDown: createHandler(() => this.#resizeSlice(-1)),
      Enter: createHandler((timeStamp) =>
        this.#slice ? this.#selection.tap(this.#slice, timeStamp) : this.#moveCursor(0),
      ),
      " ": createHandler((timeStamp) => {
        const slice = this.#selection.selected ?? this.#slice;
        return slice ? this.#selection.playAutoMove(slice, timeStamp) : this.#moveCursor(0);
      }),
    };
  }

  get isVisible() {
    return this.#slice !== null;
  }

  hide() {
    this.#setSlice(null);
  }

  /** Fit the cursor to the cards after the position has changed. */
  refresh() {
    if (this.#slice)
      this.#setSlice(
        this.#slice.source < this.#table.layout.piles.length
          ? this.#findLongestRun(this.#slice.source)
          : null,
      );
  }

  /** @param {number} columnNumber @param {number} timeStamp */
  #tapColumn(columnNumber, timeStamp) {
    const source = this.#table.layout.piles.findIndex(
      (pile) => pile.kind === "column" && pile.label === `${columnNumber}`,
    );
    if (source < 0) return;
    const slice = this.#findLongestRun(source);
    this.#setSlice(slice);
    return this.#selection.tap(slice, timeStamp);
  }

  /**
   * Move to the next (1) or previous (-1) usable pile, wrapping around. A hidden cursor starts at the
   * selection; `direction` 0 only shows it.
   * @param {number} direction
   */
  #moveCursor(direction) {
    const { piles } = this.#table.layout;
    const usableIndexes = piles.map((_, index) => index).filter((index) => this.#isUsable(index));
    const currentIndex = (this.#slice ?? this.#selection.selected)?.source;
    let next = usableIndexes.find((index) => piles[index].kind !== "stack") ?? usableIndexes[0];
    if (currentIndex !== undefined && direction > 0)
      next = usableIndexes.find((index) => index > currentIndex) ?? usableIndexes[0];
    else if (currentIndex !== undefined && direction < 0)
      next =
        usableIndexes.findLast((index) => index < currentIndex) ?? usableIndexes[usableIndexes.length - 1];
    this.#announceSlice(
      direction || !this.#selection.selected ? this.#findLongestRun(next) : this.#selection.selected,
    );
  }

  /**
   * Change the number of cards under the cursor by `delta`.
   * @param {number} delta
   */
  #resizeSlice(delta) {
    const slice = this.#slice ?? this.#selection.selected;
    if (!slice) return this.#moveCursor(0);
    const maxCount =
      this.#table.layout.piles[slice.source].kind === "column" ? this.#table.countFaceUp(slice.source) : 1;
    const resized = { ...slice, count: Math.max(1, Math.min(slice.count + delta, maxCount)) };
    if (this.#selection.selected?.source === slice.source) this.#selection.select(resized);
    this.#announceSlice(resized);
  }

  /**
   * Return whether the cursor can stop on a pile: never a foundation, and a covered card only if a move uses
   * it.
   * @param {number} pileIndex
   */
  #isUsable(pileIndex) {
    const { piles } = this.#table.layout;
    const { kind, x, y } = piles[pileIndex];
    if (kind !== "place") return kind !== "home";
    const isCovered = piles.some(
      (other, index) =>
        other.y > y && other.y < y + 1 && Math.abs(other.x - x) < 1 && this.#table.countFaceUp(index),
    );
    const isInPlay = this.#selection.actions.gestures.some(
      ({ source, target }) => source === pileIndex || target === pileIndex,
    );
    return this.#table.countFaceUp(pileIndex) > 0 && (!isCovered || isInPlay);
  }

  /**
   * Return the longest slice of pile `source` that has a legal move, or else its top card.
   * @param {number} source
   */
  #findLongestRun(source) {
    const counts = this.#selection.actions.gestures
      .filter((gesture) => gesture.source === source)
      .map((gesture) => gesture.count);
    return { source, count: Math.max(1, ...counts) };
  }

  /**
   * Move the cursor to `slice` and describe it for screen readers.
   * @param {CardSlice} slice
   */
  #announceSlice(slice) {
    this.#setSlice(slice);
    const names = this.#table.getCardElements(slice).map((card) => card.getAttribute("aria-label"));
    const { kind, label } = this.#table.layout.piles[slice.source];
    const prefix = kind === "column" ? `Column ${label}: ` : label && `The ${label}: `;
    this.#listener.onMessage(`${prefix}${names.join(", ") || "no card face up"}.`, false);
  }

  /** @param {CardSlice | null} slice */
  #setSlice(slice) {
    this.#slice = slice;
    this.#table.setHighlights("cursor", slice ? [slice] : []);
  }
}

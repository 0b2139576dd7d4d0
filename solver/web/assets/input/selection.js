// Tracks the selected cards, and resolves a tap, a drop or a press of the stock into a move.

import { dropQueuedActions } from "../client.js";

/** @import { Table } from "../../../rendering/assets/table/table.js" */
/** @import { Gesture, CardSlice, MoveInput, AvailableActions } from "../../../rendering/assets/types.js" */

/**
 * @typedef {object} InputListener
 * @property {(moveInput: MoveInput) => Promise<unknown>} onMove settles once the table shows the result
 * @property {(message: string, isError: boolean) => void} onMessage
 */

const STOCK_DEBOUNCE_MS = 500; // A second press of the stock within this time counts as part of the first.
const DRAW_DEBOUNCE_MS = 300; // The same between two draws by pointer, so that quick separate taps still draw.

export class SelectionController {
  isEnabled = false;
  /** @type {AvailableActions} */
  actions = { gestures: [], stockAction: null };
  /** @type {CardSlice | null} */
  selected = null;
  /** @type {{source: number, hasMoved: boolean, hasPressedStock: boolean} | null} */
  #lastTap = null;
  #lastStockPress = { timeStamp: -Infinity, turnsOneCard: false };
  #table;
  #listener;

  /** @param {Table} table @param {InputListener} listener */
  constructor(table, listener) {
    this.#table = table;
    this.#listener = listener;
  }

  /**
   * Return the face-up part of `slice`, or null if it cannot be moved.
   * @param {CardSlice} slice
   */
  getMovableSlice({ source, count }) {
    const faceUpCount =
      this.#table.layout.piles[source].kind === "home" ? 0 : this.#table.countFaceUp(source);
    return faceUpCount ? { source, count: Math.min(count, faceUpCount) } : null;
  }

  /**
   * Select `slice`, or nothing if it is null, and highlight its legal targets.
   * @param {CardSlice | null} slice
   */
  select(slice) {
    this.selected = slice;
    const targets = this.#listGestures(slice).flatMap(({ target }) => (target === null ? [] : [target]));
    this.#table.setHighlights("picked", slice ? [slice] : []);
    this.#table.setHighlights(
      "welcome",
      targets.map((source) => ({ source, count: 1 })),
    );
  }

  /**
   * Select `tapped`, or move the current selection onto it. The stock and a Pyramid king need no target.
   * `timeStamp` is that of the event, and `isSecondTap` marks the second tap of a double tap.
   * @param {CardSlice} tapped
   * @param {number} timeStamp
   * @param {boolean} [isSecondTap]
   */
  async tap(tapped, timeStamp, isSecondTap = false) {
    const [selected, firstTap] = [this.selected, isSecondTap ? this.#lastTap : null];
    const [movable, { kind }] = [this.getMovableSlice(tapped), this.#table.layout.piles[tapped.source]];
    const tapGesture = this.#listGestures(movable).find((gesture) => gesture.target === null);
    this.#lastTap = { source: tapped.source, hasMoved: true, hasPressedStock: false };
    this.select(null);
    // If the first tap removed the last stock card, the second must not start another pass.
    if (this.#isStock(tapped) && !movable && (!firstTap?.hasMoved || firstTap.hasPressedStock)) {
      this.#lastTap.hasPressedStock = true;
      return this.pressStock(timeStamp, isSecondTap);
    }
    if (firstTap?.hasMoved && !(this.#isStock(tapped) && movable && !tapGesture)) return;
    if (firstTap && !firstTap.hasMoved && firstTap.source === tapped.source && movable)
      return this.playAutoMove(movable, timeStamp);
    if (selected && selected.source !== tapped.source && kind !== "home") {
      // Taps are imprecise: if only another part of the run fits the target, move that part.
      const candidates = this.actions.gestures.filter(
        (gesture) => gesture.source === selected.source && gesture.target === tapped.source,
      );
      const intended = candidates.find((gesture) => gesture.count === selected.count) ?? candidates.at(-1);
      // Two tapped cards ask for a pair. Only a drag, or a tap on an empty waste, means a draw.
      const isUnintendedDraw = movable && intended && intended.move === this.actions.stockAction?.move;
      if (isUnintendedDraw && !tapGesture) return this.#reject("These two cards cannot be paired.");
      if (!isUnintendedDraw && (intended || !tapGesture))
        return this.#submitMove(intended ?? { ...selected, target: tapped.source });
    }
    if (tapGesture) return this.#submitMove(tapGesture);
    this.#lastTap.hasMoved = false;
    if (selected?.source !== movable?.source || selected?.count !== movable?.count) this.select(movable);
  }

  /**
   * Move the selection to the column of `tapped` if it is in another pile, and otherwise clear it. This
   * handles a tap on the empty area below that column, which selects no card.
   * @param {CardSlice} tapped
   * @param {number} timeStamp
   */
  async tapBelowColumn(tapped, timeStamp) {
    if (this.selected && this.selected.source !== tapped.source) return this.tap(tapped, timeStamp);
    this.#lastTap = null;
    this.select(null);
  }

  /**
   * Move `slice` to the pile with index `target`. An illegal move is submitted too, for its error message.
   * @param {CardSlice} slice
   * @param {number} target
   */
  drop(slice, target) {
    this.#lastTap = null;
    return this.#submitMove(
      this.#listGestures(slice).find((gesture) => gesture.target === target) ?? { ...slice, target },
    );
  }

  /**
   * Play the best-ranked move of `slice`, or else of a part of it.
   * @param {CardSlice} slice
   * @param {number} timeStamp
   */
  async playAutoMove(slice, timeStamp) {
    const partialGestures = this.actions.gestures.filter(
      (gesture) => gesture.source === slice.source && gesture.count < slice.count,
    );
    const [best] = [...this.#listGestures(slice), ...partialGestures];
    this.select(null);
    if (best && best.move !== this.actions.stockAction?.move) return this.#submitMove(best);
    if (this.#isStock(slice)) return this.pressStock(timeStamp);
    this.#reject("These cards have no move now.");
  }

  /**
   * Play the stock action. Rapid presses never deal a second row or start another pass. They each draw a
   * card, except for a second tap (`isSecondTap`) within `DRAW_DEBOUNCE_MS` of the last draw.
   * @param {number} timeStamp
   * @param {boolean} [isSecondTap]
   */
  async pressStock(timeStamp, isSecondTap = false) {
    const [{ stockAction }, lastPress] = [this.actions, this.#lastStockPress];
    if (!stockAction) return;
    const intervalMs = timeStamp - lastPress.timeStamp;
    const isRepeatedDraw = lastPress.turnsOneCard && stockAction.turnsOneCard;
    if (isRepeatedDraw && isSecondTap && intervalMs < DRAW_DEBOUNCE_MS) return;
    this.#lastStockPress = { timeStamp, turnsOneCard: stockAction.turnsOneCard };
    if (intervalMs >= STOCK_DEBOUNCE_MS || isRepeatedDraw)
      return stockAction.illegalReason
        ? this.#reject(stockAction.illegalReason)
        : this.#submitMove(stockAction);
    if (lastPress.turnsOneCard)
      this.#listener.onMessage(
        stockAction.illegalReason ?? `The stock is empty. Press again to ${stockAction.move}.`,
        false,
      );
  }

  /**
   * Show `message` as an error, and drop the input that is queued behind the rejected action.
   * @param {string} message
   */
  #reject(message) {
    dropQueuedActions();
    this.#listener.onMessage(message, true);
  }

  /** @param {CardSlice} slice */
  #isStock({ source }) {
    return source === 0 && this.actions.stockAction !== null;
  }

  /** @param {CardSlice | null} slice @returns {Gesture[]} */
  #listGestures(slice) {
    return this.actions.gestures.filter(
      (gesture) => gesture.source === slice?.source && gesture.count === slice.count,
    );
  }

  /** @param {MoveInput} moveInput */
  #submitMove(moveInput) {
    this.select(null);
    return this.#listener.onMove("move" in moveInput ? { move: moveInput.move } : moveInput);
  }
}

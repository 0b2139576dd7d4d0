// Converts pointer and keyboard events on a table into moves, and reports them in order.

import { bindButton, bindKeys, isDoublePress } from "../../../rendering/assets/controls.js";
import { enqueueAction } from "../client.js";
import { KeyboardCursor } from "./cursor.js";
import { PointerInput } from "./pointer.js";
import { SelectionController } from "./selection.js";

/** @import { Table } from "../../../rendering/assets/table/table.js" */
/** @import { AvailableActions } from "../../../rendering/assets/types.js" */
/** @import { InputListener } from "./selection.js" */

/** Rows for `showHelp`. */
export const MOVE_HELP_ROWS = [
  [
    "Move or pair cards",
    "Drag them. Or tap them, and then where they go.",
    "← → choose a pile, ↑ ↓ how many cards. Enter picks up and puts down. Or type two column numbers, with 0 for 10.",
  ],
  ["The obvious move", "Double tap", "Space"],
  ["Put cards back", "Tap them again, or drop them off the table.", "Escape"],
  ["Deal or draw", "The button, or tap a face-down stock.", "D"],
];

export class TableInput {
  #selection;
  #pointer;
  #cursor;
  #stockButton;
  #table;

  /**
   * Bind input to `table`. `stockButton` shows Deal, Draw or Recycle, and is hidden in a game with no stock.
   * With `sharesArrowKeys`, the page gets the left and right arrow keys while the cursor is hidden.
   * @param {Table} table
   * @param {HTMLElement} stockButton
   * @param {InputListener} listener
   * @param {{sharesArrowKeys?: boolean}} [options]
   */
  constructor(table, stockButton, listener, { sharesArrowKeys = false } = {}) {
    this.#table = table;
    this.#selection = new SelectionController(table, listener);
    this.#pointer = new PointerInput(table, this.#selection);
    this.#cursor = new KeyboardCursor(table, this.#selection, listener);
    this.#stockButton = stockButton;
    Object.assign(table.element, { tabIndex: 0, role: "application" });
    table.element.setAttribute(
      "aria-label",
      "The table. Arrow keys choose cards, and Enter picks them up or puts them down.",
    );
    table.element.addEventListener("pointerdown", () => this.#cursor.hide());
    /** @param {UIEvent} event */
    const pressStock = (event) => {
      const isSecondTap = event.detail > 0 && isDoublePress(); // `detail` is 0 for a key.
      enqueueAction(() => this.#selection.pressStock(event.timeStamp, isSecondTap));
    };
    const cancelSelection = () => {
      if (sharesArrowKeys && !this.#selection.selected) this.#cursor.hide();
      this.#pointer.cancelPress();
      this.#selection.select(null);
    };
    bindButton(stockButton, pressStock, { isRepeatable: true });
    const { ArrowLeft, ArrowRight, ...otherBindings } = this.#cursor.keyBindings;
    bindKeys({ ...otherBindings, d: pressStock, Escape: cancelSelection }, () => this.#selection.isEnabled);
    bindKeys(
      { ArrowLeft, ArrowRight },
      () => this.#selection.isEnabled && (!sharesArrowKeys || this.hasCursor),
    );
  }

  get hasCursor() {
    return this.#cursor.isVisible;
  }

  /**
   * Set the legal `actions`; call this after drawing each new position. Null disables input and releases the
   * keys.
   * @param {AvailableActions | null} actions
   */
  setActions(actions) {
    this.#selection.isEnabled = actions !== null;
    this.#selection.actions = actions ?? { gestures: [], stockAction: null };
    this.#table.element.classList.toggle("playable", actions !== null);
    this.#pointer.cancelDrag();
    this.#selection.select(null);
    if (actions) this.#cursor.refresh();
    else this.#cursor.hide();
    const { stockAction } = this.#selection.actions;
    Object.assign(this.#stockButton, {
      hidden: !stockAction,
      textContent: stockAction?.move,
      title: stockAction?.illegalReason ?? "",
    });
    // Still clickable, to show the reason.
    this.#stockButton.setAttribute("aria-disabled", `${Boolean(stockAction?.illegalReason)}`);
  }
}

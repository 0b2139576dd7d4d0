// Mouse, touch and pen input on the table. A press ends as a tap, a drop, or nothing.

import { isDoublePress } from "../../../rendering/assets/controls.js";
import { PILE_PITCH } from "../../../rendering/assets/table/geometry.js";
import { enqueueAction, isIdle } from "../client.js";

/** @import { Table } from "../../../rendering/assets/table/table.js" */
/** @import { CardSlice } from "../../../rendering/assets/types.js" */
/** @import { SelectionController } from "./selection.js" */

const DRAG_START_DISTANCE = 4; // In pixels. Beyond it, cards follow the pointer.
const MAX_TAP_DISTANCE = 14; // In pixels. A press that stays within it is a tap.

/**
 * @typedef {object} Press
 * @property {PointerEvent} startEvent
 * @property {CardSlice} slice
 * @property {boolean} isBelowColumn whether it is on the empty area below the last card of `slice`
 * @property {boolean} isSecondTap
 * @property {number} maxDistance from `startEvent`, in pixels
 * @property {CardSlice | null} dragged
 */

export class PointerInput {
  /** @type {Press | null} */
  #press = null;
  #table;
  #selection;

  /** @param {Table} table @param {SelectionController} selection */
  constructor(table, selection) {
    this.#table = table;
    this.#selection = selection;
    const { element } = table;
    element.addEventListener("pointerdown", (event) => this.#handlePointerDown(event));
    element.addEventListener("pointermove", (event) => this.#handlePointerMove(event));
    element.addEventListener("pointerup", (event) => this.#handlePointerUp(event));
    element.addEventListener("pointercancel", () => this.cancelPress());
    element.addEventListener("contextmenu", (event) => {
      if (this.#press) event.preventDefault();
      // A long touch also fires this event, and may still become a drag.
      if (event.button === 2) this.cancelPress();
    });
  }

  /** Abandon the current press. */
  cancelPress() {
    if (this.#press?.dragged) this.#selection.select(null);
    this.#press = null;
    this.#releaseCards();
  }

  /**
   * Abandon a drag because the position has changed. A press that has dragged nothing may still become a tap.
   */
  cancelDrag() {
    if (this.#press?.dragged) this.#press = null;
    this.#releaseCards();
  }

  /** @param {PointerEvent} event */
  #handlePointerDown(event) {
    if (event.button || !event.isPrimary || !this.#selection.isEnabled) return;
    const slice = this.#table.findSliceAt(event.clientX, event.clientY);
    if (!slice) return this.#selection.select(null);
    // A near miss still counts as a press on the last card.
    const isBelowColumn =
      this.#table.findCardAt(event.clientX, event.clientY - MAX_TAP_DISTANCE)?.height === null;
    this.#press = {
      startEvent: event,
      slice,
      isBelowColumn,
      isSecondTap: isDoublePress(),
      maxDistance: 0,
      dragged: null,
    };
    this.#table.element.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  #handlePointerMove(event) {
    const press = this.#press;
    if (!press || !event.isPrimary) return;
    const [deltaX, deltaY] = [
      event.clientX - press.startEvent.clientX,
      event.clientY - press.startEvent.clientY,
    ];
    press.maxDistance = Math.max(press.maxDistance, Math.hypot(deltaX, deltaY));
    if (press.maxDistance < DRAG_START_DISTANCE || press.isBelowColumn || !isIdle()) return;
    press.dragged ??= this.#selection.getMovableSlice(press.slice);
    if (!press.dragged) return;
    if (press.maxDistance > MAX_TAP_DISTANCE && this.#selection.selected !== press.dragged)
      this.#selection.select(press.dragged);
    for (const card of this.#table.getCardElements(press.dragged)) {
      card.classList.add("held");
      card.style.translate = `${deltaX}px ${deltaY}px`;
    }
  }

  /** @param {PointerEvent} event */
  #handlePointerUp(event) {
    if (!this.#press || !event.isPrimary) return;
    this.#handlePointerMove(event);
    const { startEvent, slice, dragged, maxDistance, isBelowColumn, isSecondTap } = this.#press;
    const target =
      dragged && maxDistance > MAX_TAP_DISTANCE ? this.#findDropTarget(dragged, startEvent, event) : null;
    this.#press = null;
    if (dragged && target !== null) {
      enqueueAction(() => this.#selection.drop(dragged, target).finally(() => this.#releaseCards()));
      return;
    }
    this.#releaseCards();
    if (maxDistance <= MAX_TAP_DISTANCE)
      enqueueAction(() =>
        isBelowColumn
          ? this.#selection.tapBelowColumn(slice, event.timeStamp)
          : this.#selection.tap(slice, event.timeStamp, isSecondTap),
      );
    // A shorter drag keeps the selection.
    else if (maxDistance > this.#table.cardWidth) this.#selection.select(null);
  }

  /**
   * Return the index of the pile under the first card of the dragged `slice`. Return null if that card is
   * still nearer to its origin than an adjacent pile would be, or if the pointer has left the table.
   * @param {CardSlice} slice
   * @param {PointerEvent} startEvent
   * @param {PointerEvent} endEvent
   */
  #findDropTarget(slice, startEvent, { clientX, clientY }) {
    const distance = Math.hypot(clientX - startEvent.clientX, clientY - startEvent.clientY);
    if (distance <= (PILE_PITCH * this.#table.cardWidth) / 2 || !this.#table.containsPoint(clientX, clientY))
      return null;
    const { x, y, width, height } = this.#table.getCardElements(slice)[0].getBoundingClientRect();
    // Test the card's center and then its bottom edge, since the center may be just above a column.
    const hit = [y + height / 2, y + height]
      .map((cardY) => this.#table.findSliceAt(x + width / 2, cardY))
      .find((candidate) => candidate && this.#table.layout.piles[candidate.source].kind !== "home");
    return hit && hit.source !== slice.source ? hit.source : null;
  }

  /** Clear the drag offsets, so that cards animate to their positions. */
  #releaseCards() {
    for (const card of this.#table.element.querySelectorAll(".card")) {
      card.classList.remove("held");
      /** @type {HTMLElement} */ (card).style.translate = "";
    }
  }
}

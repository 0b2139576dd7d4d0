// The position editor: card selection, the counters of a game in progress, and the cards of a stack.

import { bindButton, bindKeys } from "../../../rendering/assets/controls.js";
import { appendElement, getElement, setText } from "../../../rendering/assets/dom.js";
import { formatLongName, formatShortName, isRed } from "../../../rendering/assets/table/cards.js";

/** @import { Table } from "../../../rendering/assets/table/table.js" */
/** @import { DispatchAction, Counter, State } from "./types.js" */

const MAX_SELECT_RANGE = 30; // A counter with a wider range is a number input instead of a select.

export class Editor {
  #isEnabled = false;
  #table;
  #dispatch;
  /** @type {HTMLElement[]} */
  #faceDownButtons = [];

  /** @param {Table} table @param {DispatchAction} dispatch */
  constructor(table, dispatch) {
    this.#table = table;
    this.#dispatch = dispatch;
    table.element.addEventListener("click", (event) => this.#selectCardAt(event));
    for (const action of ["insert", "under-way", "finish"])
      bindButton(getElement(action), () => dispatch(action));
    bindButton(getElement("remove"), () => dispatch("remove"), { isRepeatable: true });
    const createStepHandler = (/** @type {number} */ direction) => () =>
      dispatch("step", { step: direction });
    bindButton(getElement("next-column"), createStepHandler(1), { isRepeatable: true });
    const keyBindings = {
      ArrowLeft: createStepHandler(-1),
      ArrowRight: createStepHandler(1),
      ArrowUp: () => dispatch("climb", { step: -1 }),
      ArrowDown: () => dispatch("climb", { step: 1 }),
      Delete: () => dispatch("remove"),
      "-": () => dispatch("remove"),
      Insert: () => dispatch("insert"),
      Enter: () => dispatch("finish"),
    };
    bindKeys(keyBindings, () => this.#isEnabled);
  }

  /** @param {State} state */
  show({ isEditing, pileEditor, keypad, ply, layout, cursorCardId }) {
    this.#isEnabled = isEditing;
    const hasColumns = layout.piles.some((pile) => pile.kind === "column");
    getElement("editing").hidden = !isEditing;
    getElement("shaping").hidden = !pileEditor;
    setText(getElement("remove"), !pileEditor ? "Clear" : hasColumns ? "Remove" : "Gone");
    getElement("insert").hidden = getElement("next-column").hidden = !(pileEditor && hasColumns);
    setText(getElement("under-way"), pileEditor ? "" : ply ? "Correct the counts" : "Game under way?");
    getElement("down").hidden = !pileEditor?.maxFaceDown || keypad?.stackIndex !== null;
    if (pileEditor) {
      this.#drawCounters(pileEditor.counts);
      this.#drawFaceDownButtons(pileEditor.faceDownCount, pileEditor.maxFaceDown);
    }
    this.#drawStack(keypad?.stackIndex ?? null, cursorCardId);
  }

  /** @param {MouseEvent} event */
  #selectCardAt(event) {
    if (!this.#isEnabled) return;
    const card = this.#table.findCardAt(event.clientX, event.clientY);
    if (card) this.#dispatch("select", card);
  }

  /**
   * Update the counter fields. They are rebuilt only if their names or ranges change, to preserve the focus.
   * @param {Counter[]} counters
   */
  #drawCounters(counters) {
    const container = getElement("counts");
    const signature = JSON.stringify(counters.map(({ name, range }) => [name, range]));
    if (container.dataset.form !== signature) {
      container.dataset.form = signature;
      container.replaceChildren();
      for (const counter of counters) this.#addCounter(container, counter);
    }
    for (const [index, field] of container.querySelectorAll("select, input").entries()) {
      /** @type {HTMLInputElement} */ (field).value = `${counters[index].value}`;
    }
  }

  /** @param {HTMLElement} container @param {Counter} counter */
  #addCounter(container, { name, label, range: [min, max] }) {
    const labelElement = appendElement(container, "label");
    appendElement(labelElement, "span", { textContent: label });
    const isNumberInput = max - min > MAX_SELECT_RANGE;
    const field = isNumberInput
      ? appendElement(labelElement, "input", { name, type: "number", min: `${min}`, max: `${max}` })
      : appendElement(labelElement, "select", { name });
    for (let value = min; !isNumberInput && value <= max; value++)
      appendElement(field, "option", { textContent: `${value}` });
    field.onchange = () => {
      this.#dispatch("count", { name, value: Math.trunc(Number(field.value)) });
      if (!isNumberInput && !field.matches(":focus-visible")) field.blur();
    };
  }

  /** @param {number | null} faceDownCount @param {number} max */
  #drawFaceDownButtons(faceDownCount, max) {
    for (let count = this.#faceDownButtons.length; count <= max; count++) {
      this.#faceDownButtons.push(appendElement(getElement("down"), "button", { textContent: `${count}` }));
      bindButton(this.#faceDownButtons[count], () => this.#dispatch("down", { count }), {
        isRepeatable: true,
      });
    }
    for (const [count, button] of this.#faceDownButtons.entries())
      button.setAttribute("aria-pressed", `${count === faceDownCount}`);
  }

  /**
   * List the cards of the stack with index `pile` as buttons, top first. Null hides the list.
   * @param {number | null} pile
   * @param {number | null} cursorCardId
   */
  #drawStack(pile, cursorCardId) {
    const container = getElement("stack");
    container.hidden = pile === null;
    container.replaceChildren();
    if (pile === null) return;
    const { cardIds } = this.#table.scene.piles[pile];
    for (const [height, cardId] of [...cardIds.entries()].reverse()) {
      const card = this.#table.layout.cards[cardId];
      const button = appendElement(container, "button", {
        textContent: formatShortName(card),
        className: isRed(card) ? "red" : "",
      });
      button.setAttribute("aria-label", formatLongName(card));
      button.setAttribute("aria-pressed", `${cardId === cursorCardId}`);
      button.onclick = () => this.#dispatch("select", { pile, height });
    }
    container.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest", inline: "center" });
  }
}

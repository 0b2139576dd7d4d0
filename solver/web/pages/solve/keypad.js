// Card entry by on-screen keypad or keyboard: first the rank, then the suit if it is relevant.
// A game with two suits has a key for each card instead.

import { bindButton, bindKeys } from "../../../rendering/assets/controls.js";
import { appendElement, getElement } from "../../../rendering/assets/dom.js";
import { formatLongName, isRed, RANKS, SUITLESS, SUITS } from "../../../rendering/assets/table/cards.js";

/** @import { DispatchAction, KeypadState } from "./types.js" */

const RANK_KEYS = { ...Object.fromEntries([..."a23456789tjqk"].map((key, rank) => [key, rank])), 0: 9 };
const SUIT_KEYS = "shdc";
const SUIT_KEY_WINDOW_MS = 1500; // A suit key within this time belongs to the preceding rank key.

export class Keypad {
  /** @type {KeypadState | null} */
  #state = null;
  /** @type {number | null} entered, but still without a suit */
  #pendingRank = null;
  #rankKeyTime = -Infinity;
  #dispatch;
  #rankButtons;
  #suitButtons;
  #cardButtons;
  #undoButton;

  /** @param {DispatchAction} dispatch */
  constructor(dispatch) {
    this.#dispatch = dispatch;
    /** @param {string} id @param {string} caption @param {() => unknown} action */
    const addButton = (id, caption, action) => {
      const button = appendElement(getElement(id), "button");
      appendElement(button, "b", { textContent: caption });
      appendElement(button, "small");
      bindButton(button, action, { isRepeatable: true });
      return button;
    };
    this.#rankButtons = RANKS.map((caption, rank) =>
      addButton("ranks", caption, () => this.#chooseRank(rank)),
    );
    this.#suitButtons = SUITS.map((_, suit) => addButton("suits", "", () => this.#chooseSuit(suit)));
    this.#cardButtons = [...RANKS, ...RANKS].map((_, index) =>
      addButton("card-keys", "", () => {
        this.#dispatch("put", { card: this.#getKeyCard(index) });
        this.#setPendingRank(null);
      }),
    );
    this.#undoButton = Object.assign(
      addButton("ranks", "⌫", () => this.#undo()),
      { id: "undo", title: "Undo (Backspace)" },
    );
    this.#undoButton.setAttribute("aria-label", "Undo");
    this.#bindKeyboard();
  }

  /**
   * Draw `state`, or hide the keypad if it is null. The pending rank is kept, since typing can outpace the
   * server.
   * @param {KeypadState | null} state
   */
  show(state) {
    this.#state = state;
    if (!state?.suits.length) this.#pendingRank = null;
    getElement("keypad").hidden = !state;
    this.#draw();
  }

  #bindKeyboard() {
    const rankBindings = Object.entries(RANK_KEYS).map(([key, rank]) => [
      key,
      (/** @type {KeyboardEvent} */ event) => {
        this.#rankKeyTime = event.timeStamp;
        this.#chooseRank(rank);
      },
    ]);
    const suitBindings = [...SUIT_KEYS].map((key, suit) => [key, () => this.#chooseSuit(suit)]);
    const otherBindings = { Backspace: () => this.#undo(), Escape: () => this.#setPendingRank(null) };
    bindKeys(
      { ...Object.fromEntries([...rankBindings, ...suitBindings]), ...otherBindings },
      () => this.#state !== null,
    );
    // If a rank suffices, the keypad may close before the D of "7D" is typed. That D must not draw a card.
    const suppressSuitKey = (/** @type {KeyboardEvent} */ event) => {
      const isSuit =
        SUIT_KEYS.includes(event.key.toLowerCase()) &&
        event.timeStamp - this.#rankKeyTime < SUIT_KEY_WINDOW_MS;
      if (!isSuit) return;
      this.#rankKeyTime = -Infinity;
      if (!this.#state) event.stopImmediatePropagation();
    };
    addEventListener("keydown", suppressSuitKey, true);
  }

  /** @param {number} rank */
  #chooseRank(rank) {
    if (this.#state?.suits.length) this.#setPendingRank(rank);
    else this.#dispatch("put", { card: SUITLESS + rank });
  }

  /** @param {number} suit */
  #chooseSuit(suit) {
    if (!this.#state?.suits.length) return;
    // With no rank, the server continues the run, since only it knows the last card entered.
    if (this.#pendingRank === null) this.#dispatch("run", { suit });
    else this.#dispatch("put", { card: 13 * suit + this.#pendingRank });
    this.#setPendingRank(null);
  }

  /**
   * Return the card of the card key at `index`, from 0 to 25.
   * @param {number} index
   */
  #getKeyCard(index) {
    return 13 * (this.#state?.suits[Math.floor(index / 13)] ?? 0) + (index % 13);
  }

  #undo() {
    if (this.#pendingRank === null) this.#dispatch("undo");
    else this.#setPendingRank(null);
  }

  /** @param {number | null} rank */
  #setPendingRank(rank) {
    this.#pendingRank = rank;
    this.#draw();
  }

  #draw() {
    if (!this.#state) return;
    const { availableCounts, suits, hasCardKeys, nextInRun, isEnabled } = this.#state;
    /**
     * Show that `count` copies of the card `name` remain. A disabled button can still be pressed, to locate
     * them.
     * @param {HTMLElement} button
     * @param {string} name
     * @param {number | null} count
     */
    const updateButton = (button, name, count) => {
      button.children[1].textContent = `${count ?? ""}`;
      button.setAttribute("aria-label", count === null ? name : `${name}, ${count} left`);
      button.setAttribute("aria-disabled", `${!(isEnabled && count)}`);
    };
    getElement("ranks").hidden = hasCardKeys;
    getElement("card-keys").hidden = !hasCardKeys;
    const undoParent = getElement(hasCardKeys ? "card-keys" : "ranks");
    if (this.#undoButton.parentElement !== undoParent) undoParent.append(this.#undoButton);
    this.#cardButtons.forEach((button, index) => {
      const card = this.#getKeyCard(index);
      button.className = isRed(card) ? "red" : "";
      button.children[0].textContent = `${RANKS[card % 13]}${SUITS[Math.floor(card / 13)]}\ufe0e`;
      updateButton(button, formatLongName(card), availableCounts[card]);
      button.setAttribute("aria-pressed", `${card % 13 === this.#pendingRank}`);
    });
    this.#rankButtons.forEach((button, rank) => {
      updateButton(
        button,
        RANKS[rank],
        availableCounts[rank] +
          availableCounts[13 + rank] +
          availableCounts[26 + rank] +
          availableCounts[39 + rank],
      );
      button.setAttribute("aria-pressed", `${rank === this.#pendingRank}`);
    });
    const rank = this.#pendingRank ?? nextInRun;
    getElement("suits").hidden = !suits.length || hasCardKeys;
    this.#suitButtons.forEach((button, suit) => {
      const card = 13 * suit + (rank ?? 0);
      Object.assign(button, { hidden: !suits.includes(suit), className: isRed(card) ? "red" : "" });
      button.children[0].textContent = `${rank === null ? "" : RANKS[rank]}${SUITS[suit]}\ufe0e`;
      updateButton(
        button,
        rank === null ? SUITS[suit] : formatLongName(card),
        rank === null ? null : availableCounts[card],
      );
    });
  }
}

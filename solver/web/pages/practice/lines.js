// Steps through the lines compared after an attempt: the attempt, the better line and the original game's.

import { bindButton } from "../../../rendering/assets/controls.js";
import { appendElement, getElement } from "../../../rendering/assets/dom.js";
import { unpackScenes } from "../../../rendering/assets/table/scenes.js";

/** @import { Gesture, PackedScene, Scene } from "../../../rendering/assets/types.js" */

/**
 * @typedef {object} Line
 * @property {string} name
 * @property {string} label
 * @property {string} probabilityText
 * @property {PackedScene[]} scenes
 * @property {(Gesture | null)[]} gestures one for each move
 * @property {string[]} instructions one for each move
 * @property {string} endingText
 */

/** @typedef {{text: string, kind: string, lines: Line[], initialCursor: {line: string, ply: number}}} Verdict */

/** @typedef {{scene: Scene, previousScene?: Scene, scenes: Scene[], nextGesture: Gesture | null, text: string}} LineStep */

export class LineBrowser {
  /** @type {Line[]} */
  #lines = [];
  #lineIndex = 0;
  #ply = 0;
  #onShow;

  /** @param {(step: LineStep) => void} onShow */
  constructor(onShow) {
    this.#onShow = onShow;
    bindButton(getElement("back"), () => this.movePly(-1), { isRepeatable: true });
    bindButton(getElement("on"), () => this.movePly(1), { isRepeatable: true });
  }

  /** @param {Verdict} verdict */
  open({ lines, initialCursor }) {
    this.#lines = lines;
    getElement("lines").replaceChildren();
    lines.forEach(({ name, label, probabilityText }, index) => {
      const button = appendElement(getElement("lines"), "button", { id: name, textContent: label });
      appendElement(button, "b", { textContent: probabilityText });
      bindButton(button, () => this.#showPosition(index, 0));
    });
    this.#showPosition(
      lines.findIndex(({ name }) => name === initialCursor.line),
      initialCursor.ply,
    );
  }

  /**
   * Move `delta` plies along the current line.
   * @param {number} delta
   */
  movePly(delta) {
    this.#showPosition(this.#lineIndex, this.#ply + delta);
  }

  /**
   * Show the start of the line `delta` entries away, wrapping around.
   * @param {number} delta
   */
  switchLine(delta) {
    this.#showPosition((this.#lineIndex + delta + this.#lines.length) % this.#lines.length, 0);
  }

  /**
   * Show line `lineIndex` at `requestedPly`, clamped to its length. The arrow and text describe the next
   * move.
   * @param {number} lineIndex
   * @param {number} requestedPly
   */
  #showPosition(lineIndex, requestedPly) {
    const { gestures, instructions, endingText } = this.#lines[lineIndex];
    const [scenes, ply] = [
      unpackScenes(this.#lines[lineIndex].scenes),
      Math.max(0, Math.min(requestedPly, gestures.length)),
    ];
    [this.#lineIndex, this.#ply] = [lineIndex, ply];
    for (const [index, button] of [...getElement("lines").children].entries())
      button.setAttribute("aria-pressed", `${index === lineIndex}`);
    getElement("back").setAttribute("aria-disabled", `${ply === 0}`);
    getElement("on").setAttribute("aria-disabled", `${ply === gestures.length}`);
    const isAtEnd = ply === gestures.length;
    const lastMoveText = ply ? `${scenes[ply].description}. ` : "";
    const text = isAtEnd
      ? lastMoveText + (endingText || "The line ends here.")
      : `${ply + 1} of ${gestures.length}: ${instructions[ply]}.`;
    this.#onShow({
      scene: scenes[ply],
      previousScene: scenes[ply - 1],
      scenes,
      nextGesture: gestures[ply] ?? null,
      text,
    });
  }
}

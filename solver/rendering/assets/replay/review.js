// The review panel of a replay: the worst mistakes, the graph, and winnability with every card known.

import { appendElement, getElement, setText } from "../dom.js";
import { unpackScenes } from "../table/scenes.js";
import { Graph } from "./graph.js";

/** @import { EndingText, PackedScene, Scene } from "../types.js" */

/** @typedef {{fork: number, moves: string[], scenes: PackedScene[], won: boolean, chance: string}} Branch */

/**
 * Built by `solver/rendering/replay_page.py`. Plies are counted from the start of the game.
 * @typedef {object} Review
 * @property {{start: number, fork: number, end: number, best: number, played: number, luck: number,
 *   labels: {best: string, played: string, after: string}}[]} steps
 * @property {string} summary
 * @property {{heading: string, fork: number, end: number, chance: number, better: Branch, played: Branch}[]} mistakes
 * @property {string} noMistakeText
 * @property {{won: number | null, lost: number | null, win: Branch | null} | null} hindsight
 * @property {string} hindsightText
 */

/**
 * A move sequence that the page can step through: the game, or a line that forks from it.
 * @typedef {object} Line
 * @property {string} name used in the URL; empty for the game
 * @property {number} fork
 * @property {Scene[]} scenes
 * @property {EndingText | null} ending
 * @property {string[]} [moves] from the fork, in notation
 * @property {number} [mistakeIndex] of the mistake that the line belongs to
 * @property {number} [returnPly] the ply of the game that shows that mistake
 * @property {string} [title]
 * @property {string} [label]
 * @property {Line[]} [comparedLines] the played and the better line, if this is one of them
 */

/**
 * Return the first ply that shows `mistake`: the one after its first move, or the last for a resignation.
 * @param {{fork: number, end: number}} mistake
 */
const getMistakePly = ({ fork, end }) => Math.min(fork + 1, end);

export class ReviewPanel {
  /** @type {Map<string, Line>} by name */
  lines = new Map();
  #selectedMistakeIndex = -1; // Takes precedence at a ply that two mistakes cover.
  #review;
  #graph;
  #playLine;

  /**
   * Fill the panel. `onSeek` shows a ply of the game, and `playLine` starts playback of a line.
   * @param {Review} review
   * @param {number} moveCount
   * @param {(ply: number) => void} onSeek
   * @param {(line: Line) => void} playLine
   */
  constructor(review, moveCount, onSeek, playLine) {
    this.#review = review;
    this.#playLine = playLine;
    document.body.classList.add("reviewed");
    getElement("review").hidden = getElement("reviewing").hidden = false;
    setText(getElement("summary"), `${review.summary} ${review.noMistakeText}`);
    /** @param {number} index */
    const selectMistake = (index) => {
      this.#selectedMistakeIndex = index;
      onSeek(getMistakePly(review.mistakes[index]));
    };
    review.mistakes.forEach((mistake, index) => {
      this.#registerComparison(mistake, index + 1);
      const ply = getMistakePly(mistake);
      const button = appendElement(appendElement(getElement("mistakes"), "li"), "button", {
        onclick: () => selectMistake(index),
      });
      appendElement(button, "b", { textContent: `${index + 1}` });
      appendElement(button, "span", { className: "long", textContent: mistake.heading });
      appendElement(button, "span", {
        className: "short",
        textContent: ply > mistake.fork ? `Move ${ply}` : "Giving up",
      });
    });
    setText(getElement("hindsight-words"), review.hindsightText);
    getElement("hindsight").children[0].toggleAttribute("hidden", !review.hindsight);
    if (review.hindsight?.win) {
      const ending = { outcome: "won", text: "This line wins." };
      const win = this.#registerLine("win", review.hindsight.win, { title: "A win in hindsight", ending });
      appendElement(getElement("hindsight"), "button", {
        textContent: "Play the win",
        onclick: () => playLine(win),
      });
    }
    this.#graph = new Graph(getElement("graph"), review, moveCount, onSeek, selectMistake);
  }

  /**
   * Update the panel for `ply` of `line`.
   * @param {Line} line
   * @param {number} ply
   */
  show(line, ply) {
    const probabilityText = line.name ? null : this.#getProbabilityText(ply);
    getElement("chance").textContent = probabilityText === null ? "" : `chance ${probabilityText}`;
    this.#graph.showCursor(line.name ? line.fork : ply);
    this.#selectedMistakeIndex = line.mistakeIndex ?? this.#selectedMistakeIndex;
    this.#showMistakeAt(line.name ? -1 : ply);
    this.#drawComparison(line, ply - line.fork);
  }

  /**
   * Unpack `branch` into a line, store it in `lines` under `name`, and return it.
   * @param {string} name
   * @param {Branch} branch
   * @param {Omit<Line, "name" | "fork" | "scenes">} details
   */
  #registerLine(name, { fork, moves, scenes }, details) {
    const line = { name, fork, moves, scenes: unpackScenes(scenes), ...details };
    this.lines.set(name, line);
    return line;
  }

  /**
   * Register the played and the better line of `mistake`. `mistakeNumber` starts at 1.
   * @param {Review["mistakes"][number]} mistake
   * @param {number} mistakeNumber
   */
  #registerComparison({ fork, end, played, better }, mistakeNumber) {
    const text = better.won
      ? `The better line wins. The chance after the line played: ${played.chance}.`
      : `The chance after the better line: ${better.chance}. After the line played: ${played.chance}.`;
    /** @type {Line[]} */
    const comparedLines = [];
    const shared = {
      title: `Mistake ${mistakeNumber}, at move ${fork + 1}`,
      ending: { outcome: "compared", text },
      comparedLines,
      mistakeIndex: mistakeNumber - 1,
      returnPly: getMistakePly({ fork, end }),
    };
    comparedLines.push(
      this.#registerLine(`played${mistakeNumber}`, played, { ...shared, label: `Played: ${played.chance}` }),
    );
    comparedLines.push(
      this.#registerLine(`better${mistakeNumber}`, better, { ...shared, label: `Better: ${better.chance}` }),
    );
  }

  /**
   * Return the formatted win probability at `ply`, or null if it was not evaluated. It drops by a mistake at
   * the move that leaves the best line, and changes by luck at a reveal.
   * @param {number} ply
   */
  #getProbabilityText(ply) {
    const step = this.#review.steps.findLast((candidate) => candidate.start <= ply);
    if (!step || ply > step.end) return null; // The review timed out before this ply.
    if (ply === step.end) return step.labels.after;
    return ply > step.fork ? step.labels.played : step.labels.best;
  }

  /**
   * Describe the mistake that covers `ply` beside the controls, where it is visible in any viewport.
   * @param {number} ply
   */
  #showMistakeAt(ply) {
    const { mistakes } = this.#review;
    const coverage = mistakes.map((mistake) => getMistakePly(mistake) <= ply && ply <= mistake.end);
    const mistakeIndex = coverage[this.#selectedMistakeIndex]
      ? this.#selectedMistakeIndex
      : coverage.indexOf(true);
    for (const [index, button] of getElement("mistakes").querySelectorAll("button").entries()) {
      button.setAttribute("aria-current", `${index === mistakeIndex}`);
    }
    const better = this.lines.get(`better${mistakeIndex + 1}`);
    getElement("named").hidden = !better;
    document.body.classList.toggle("naming", Boolean(better));
    if (!better) return;
    setText(getElement("named-number"), `${mistakeIndex + 1}`);
    setText(getElement("named-words"), mistakes[mistakeIndex].heading);
    getElement("better").onclick = () => this.#playLine(better);
  }

  /**
   * Draw the played and the better line from their fork, and highlight move `playedCount` of `line`.
   * @param {Line} line
   * @param {number} playedCount
   */
  #drawComparison(line, playedCount) {
    const container = getElement("sides");
    // Reuse the buttons during playback: replacing one during a press would lose the click.
    while (container.children.length < 2) appendElement(container, "button");
    container.hidden = !line.comparedLines;
    line.comparedLines?.forEach((comparedLine, index) => {
      const button = /** @type {HTMLElement} */ (container.children[index]);
      button.replaceChildren();
      button.onclick = () => this.#playLine(comparedLine);
      button.setAttribute("aria-pressed", `${comparedLine === line}`);
      appendElement(button, "b", { textContent: comparedLine.label });
      const currentIndex = comparedLine === line ? playedCount : 0;
      const moveList = appendElement(button, "code", {
        textContent: comparedLine.scenes.length > 1 ? "" : "gave up",
      });
      if (currentIndex > 2) moveList.append("… ");
      comparedLine.scenes.forEach(({ move }, index) => {
        if (index >= Math.max(1, currentIndex - 1))
          moveList.append(
            index === currentIndex ? appendElement(moveList, "mark", { textContent: move }) : move,
            " ",
          );
      });
    });
  }
}

// The analysis panel: the verdict, the recommended move, the candidate lines and the move history.

import { bindButton } from "../../../rendering/assets/controls.js";
import { appendElement, getElement, setText, showProgress } from "../../../rendering/assets/dom.js";

/** @import { Table } from "../../../rendering/assets/table/table.js" */
/** @import { DispatchAction, Line, State } from "./types.js" */

export class AnswerPanel {
  /** @type {State | null} */
  #state = null;
  #drawnListsJson = "";
  /** @type {Pick<State, "moves" | "ply">} */
  #drawnHistory = { moves: [], ply: 0 };
  #refinedRevision = -1; // The last revision whose answer was provisional.
  #table;
  #dispatch;

  /** @param {Table} table @param {DispatchAction} dispatch */
  constructor(table, dispatch) {
    this.#table = table;
    this.#dispatch = dispatch;
    for (const action of ["next-board", "shorter-win", "edit-stock"])
      bindButton(getElement(action), () => dispatch(action));
    bindButton(
      getElement("search-longer"),
      () => this.#state?.answer?.canSearchLonger && dispatch("search-longer"),
    );
    bindButton(getElement("go-back"), () =>
      dispatch("go", { ply: (this.#state?.ply ?? 0) - (this.#state?.answer?.undoCount ?? 0) }),
    );
    bindButton(getElement("looser"), () =>
      dispatch("rules", { rules: this.#state?.answer?.relaxedRule?.rules, keepsOtherRules: true }),
    );
  }

  /** @param {State} state */
  show(state) {
    this.#state = state;
    const { answer, ending, progress, keypad } = state;
    const [bestLine] = answer?.lines ?? [];
    this.#drawVerdict(state);
    setText(getElement("ending"), ending?.text);
    getElement("ending").className = `banner ${ending?.outcome}`;
    getElement("advice").hidden = Boolean(keypad || ending);
    setText(getElement("advice-words"), bestLine ? `${bestLine.firstMoveText}.` : "");
    setText(getElement("prospect"), bestLine?.label ?? answer?.noLineText);
    if (progress) {
      showProgress(getElement("prospect"), progress);
      getElement("prospect").hidden = false;
    }
    this.#drawMove(bestLine);
    const moveCount = bestLine?.moves.length ?? 1;
    setText(getElement("follow"), moveCount > 1 ? `Play ${moveCount} moves` : "Play it");
    getElement("follow").setAttribute("aria-disabled", `${!bestLine}`);
    setText(
      getElement("go-back"),
      answer?.undoCount ? `Go back ${answer.undoCount} move${answer.undoCount > 1 ? "s" : ""}` : "",
    );
    setText(getElement("looser"), answer?.relaxedRule?.label);
    getElement("shorter-win").hidden = !answer?.canShorten || Boolean(progress);
    this.#drawSearchButton(state);
    getElement("edit-stock").hidden = !state.canEnterStock;
    getElement("next-board").hidden = !state.hasNextBoard || Boolean(keypad);
    getElement("next-board").classList.toggle("main", Boolean(ending));
    setText(getElement("details"), answer?.details.join(" "));
    // A refinement changes the state many times a second, and a redraw would replace a button during a press.
    const listsJson = JSON.stringify([state.revision, answer?.lines]);
    if (listsJson === this.#drawnListsJson) return;
    this.#drawnListsJson = listsJson;
    this.#drawLines(answer?.lines ?? []);
    this.#drawHistory(state);
    this.#drawPlayedSteps(state.playedSteps);
  }

  /** @param {string[]} steps */
  #drawPlayedSteps(steps) {
    const container = getElement("played");
    container.hidden = !steps.length;
    container.replaceChildren();
    appendElement(container, "b", { textContent: "Played" });
    for (const textContent of steps) appendElement(container, "span", { textContent });
  }

  /**
   * Draw the verdict. It keeps its size while the analysis runs, to avoid a layout shift.
   * @param {State} state
   */
  #drawVerdict({ answer, keypad, ending }) {
    getElement("verdict").hidden = Boolean(keypad || ending);
    getElement("verdict").dataset.outcome = answer?.outcome ?? "";
    getElement("verdict").classList.toggle("refining", Boolean(answer?.isRefining));
    setText(getElement("question-asked"), answer?.question ?? "Can it still be won?");
    setText(getElement("headline"), answer?.headline ?? "…");
    const [isWon, isLost] = [answer?.outcome === "won", answer?.outcome === "unwinnable"];
    const counts = answer?.sampleCounts ?? [isWon, !isWon && !isLost, isLost].map(Number);
    for (const [index, part] of getElement("samples").querySelectorAll("i").entries())
      part.style.flexGrow = `${counts[index]}`;
    const tooltip = `Of the samples, ${counts[0]} were won, ${counts[1]} undecided and ${counts[2]} lost`;
    getElement("samples").title = answer?.sampleCounts ? tooltip : "";
  }

  /**
   * Draw the state of the refinement. The button stays after it ends, so that the moves below do not shift.
   * @param {State} state
   */
  #drawSearchButton({ answer, revision }) {
    if (answer?.isRefining) this.#refinedRevision = revision;
    let label = this.#refinedRevision === revision ? "Search finished" : "";
    if (answer?.isRefining) label = "Searching…";
    if (answer?.canSearchLonger) label = "Search longer";
    setText(getElement("search-longer"), label);
    getElement("search-longer").setAttribute("aria-disabled", `${!answer?.canSearchLonger}`);
  }

  /** @param {Line | undefined} line */
  #drawMove(line) {
    const actions = this.#state?.actions;
    const isStockMove = line && line.moves[0] === actions?.stockAction?.move;
    const stockGesture = { source: 0, count: 1, target: null, move: "" };
    this.#table.setMoveArrow(
      isStockMove ? stockGesture : actions?.gestures.find((gesture) => gesture.move === line?.moves[0]),
    );
  }

  /**
   * Draw the candidate `lines`. Pressing a move plays its line up to that move.
   * @param {Line[]} lines
   */
  #drawLines(lines) {
    getElement("lines").replaceChildren();
    for (const line of lines) {
      const container = appendElement(getElement("lines"), "p", { className: "moves" });
      appendElement(container, "b", { textContent: line.shortLabel });
      for (const { text, moveCount } of line.steps) {
        bindButton(appendElement(container, "button", { textContent: text }), () =>
          this.#dispatch("follow", { moves: line.moves.slice(0, moveCount) }),
        );
      }
      container.onpointerenter = (event) => event.pointerType === "mouse" && this.#drawMove(line);
      container.onpointerleave = () => this.#drawMove(lines[0]);
    }
  }

  /** @param {State} state */
  #drawHistory({ moves, ply, variations, isEditing }) {
    const [container, variationList] = [getElement("moves"), getElement("other-lines")];
    getElement("history").hidden = isEditing || !moves.length;
    // A game has up to 2,000 moves, so only the buttons that change are touched.
    const drawn = this.#drawnHistory;
    let keptCount = 0;
    while (keptCount < moves.length && moves[keptCount] === drawn.moves[keptCount]) keptCount += 1;
    for (let index = drawn.moves.length; index > keptCount; index -= 1) container.lastChild?.remove();
    for (let index = keptCount; index < moves.length; index += 1) {
      const properties = { textContent: moves[index], title: `Move ${index + 1}` };
      bindButton(appendElement(container, "button", properties), () =>
        this.#dispatch("go", { ply: index + 1 }),
      );
    }
    const firstIndex = Math.max(Math.min(keptCount, drawn.ply - 1, ply - 1), 0);
    const endIndex =
      keptCount < moves.length ? moves.length : Math.min(Math.max(drawn.ply, ply), moves.length);
    for (let index = firstIndex; index < endIndex; index += 1) {
      container.children[index].className = index < ply ? "" : "later";
      container.children[index].setAttribute("aria-current", `${index + 1 === ply}`);
    }
    this.#drawnHistory = { moves, ply };
    const currentButton = /** @type {HTMLElement | undefined} */ (container.children[ply - 1]);
    container.scrollTop = (currentButton?.offsetTop ?? 0) - container.clientHeight / 2;
    container.scrollLeft = (currentButton?.offsetLeft ?? 0) - container.clientWidth / 2;
    variationList.replaceChildren();
    variations.forEach((textContent, index) => {
      bindButton(appendElement(variationList, "button", { textContent }), () =>
        this.#dispatch("other-line", { index }),
      );
    });
  }
}

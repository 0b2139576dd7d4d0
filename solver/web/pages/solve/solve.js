// The Solve page. It renders the server's state of one study and sends the player's actions.

import { bindButton, bindKeys } from "../../../rendering/assets/controls.js";
import { appendElement, getElement, readPageData, setText } from "../../../rendering/assets/dom.js";
import { unpackScenes } from "../../../rendering/assets/table/scenes.js";
import { Table } from "../../../rendering/assets/table/table.js";
import { buildUrl, enqueueAction } from "../../assets/client.js";
import { TableInput } from "../../assets/input/input.js";
import { StateSync } from "../../assets/state-sync.js";
import { AnswerPanel } from "./answer.js";
import { openHelp, openRulesDialog, openSaveDialog } from "./dialogs.js";
import { Editor } from "./editor.js";
import { Keypad } from "./keypad.js";

/** @import { RequestError } from "../../assets/client.js" */
/** @import { DispatchAction, State, SwapOffer } from "./types.js" */

// The id of the study and, for a position of a recorded game, the parameters that rebuild it.
const query = Object.fromEntries(new URLSearchParams(location.search));

/** @type {StateSync<State>} */
const stateSync = new StateSync(
  "solve",
  readPageData().state,
  { onState: draw, onError, isPending: (state) => state.progress || state.answer?.isRefining },
  query,
);
/** @type {DispatchAction} */
const dispatch = (action, fields) => enqueueAction(() => stateSync.send(action, fields));
/**
 * Queue an action whose `fields` refer to the state on display. It is dropped if an earlier action in the
 * queue changes that state.
 * @type {DispatchAction}
 */
function dispatchForCurrentState(action, fields) {
  const { revision } = stateSync.state;
  return enqueueAction(() => stateSync.state.revision === revision && stateSync.send(action, fields));
}

const table = new Table(getElement("felt"));
const listener = {
  onMove: (/** @type {object} */ moveInput) => stateSync.send("move", { moveInput }),
  onMessage: showMessage,
};
const input = new TableInput(table, getElement("turn"), listener, { sharesArrowKeys: true });
const [keypad, editor, answerPanel] = [
  new Keypad(dispatch),
  new Editor(table, dispatch),
  new AnswerPanel(table, dispatchForCurrentState),
];

/** @param {string} message @param {boolean} isError */
function showMessage(message, isError) {
  setText(getElement("message"), message);
  getElement("message").classList.toggle("refused", isError);
  getElement("swaps").replaceChildren();
}

/** @param {RequestError | null} error */
function onError(error) {
  showMessage(error?.message ?? "", true);
  if (error?.payload.invalidCardIds) drawTable(stateSync.state, error.payload.invalidCardIds);
  for (const { label, ...location } of /** @type {SwapOffer[]} */ (error?.payload.swapOffers ?? [])) {
    const button = appendElement(getElement("swaps"), "button", { textContent: label });
    button.ariaLabel = `Swap with ${label}`;
    bindButton(button, () => dispatchForCurrentState("swap", location));
  }
}

/**
 * Draw the position. `invalidCardIds` are the ids of the cards to flag as invalid.
 * @param {State} state
 * @param {number[]} [invalidCardIds]
 */
function drawTable({ layout, scenes, cursorCardId, showsFaceDownCards, pileEditor }, invalidCardIds = []) {
  const [previousScene, scene = previousScene] = unpackScenes(scenes);
  const cursorIds = cursorCardId === null ? [] : [cursorCardId];
  table.draw(layout, scene, {
    previousScene,
    reveal: showsFaceDownCards,
    classes: { asked: cursorIds, faulty: invalidCardIds },
    badges: pileEditor?.columnCounts,
    scrollToCardId: invalidCardIds[0] ?? cursorIds[0],
  });
}

/** @param {State} state @param {boolean} isNewRevision */
function draw(state, isNewRevision) {
  document.body.classList.toggle("entering", state.keypad !== null);
  document.body.classList.toggle("editing", state.isEditing);
  document.body.classList.toggle("shaping", state.pileEditor !== null);
  getElement("title").children[1].textContent = state.subtitle;
  setText(getElement("prompt"), state.keypad?.prompt);
  if (isNewRevision || state.notes.length) showMessage(state.notes.join(" "), false);
  getElement("controls").hidden = state.isEditing;
  getElement("edit").hidden = getElement("save").hidden = state.isEditing;
  const canAdvance = state.ply < state.moves.length || state.answer?.lines.length;
  const disabledById = { first: !state.ply, back: !state.ply, forward: !canAdvance };
  for (const [id, isDisabled] of Object.entries(disabledById))
    getElement(id).setAttribute("aria-disabled", `${isDisabled}`);
  keypad.show(state.keypad);
  if (isNewRevision) {
    drawTable(state);
    input.setActions(state.actions);
    editor.show(state);
  }
  answerPanel.show(state);
}

/** Play the first move of the best line at the time the queue reaches this action. */
function playAdvisedMove() {
  const moves = stateSync.state.answer?.lines[0]?.moves;
  return moves && stateSync.send("follow", { moves: moves.slice(0, 1) });
}

function playAdvisedLine() {
  const moves = stateSync.state.answer?.lines[0]?.moves;
  if (moves) dispatchForCurrentState("follow", { moves });
}

const canRedo = () => stateSync.state.ply < stateSync.state.moves.length;
const navigation = {
  first: () => dispatch("go", { ply: 0 }),
  back: () => dispatch("back"),
  forward: () => enqueueAction(() => (canRedo() ? stateSync.send("forward") : playAdvisedMove())),
};
for (const [id, handler] of Object.entries(navigation))
  bindButton(getElement(id), handler, { isRepeatable: true });
bindButton(getElement("follow"), playAdvisedLine);
const goToEnd = () => dispatch("go", { ply: stateSync.state.moves.length });
bindKeys(
  { Home: navigation.first, ArrowLeft: navigation.back, ArrowRight: navigation.forward, End: goToEnd },
  () => !stateSync.state.isEditing && !input.hasCursor,
);
bindKeys(
  {
    l: playAdvisedLine,
    n: () => enqueueAction(playAdvisedMove),
    u: navigation.back,
    e: () => dispatch("edit"),
  },
  () => !stateSync.state.isEditing,
);
bindKeys({ Backspace: () => dispatch("undo") }, () => !stateSync.state.keypad);
bindKeys({ "?": openHelp });

/** @param {() => Promise<unknown>} open */
const createDialogHandler = (open) => () => enqueueAction(() => open().catch(onError));
bindButton(getElement("edit"), () => dispatch("edit"));
bindButton(
  getElement("rules"),
  createDialogHandler(() => openRulesDialog(query, stateSync.state.revision, dispatch)),
);
bindButton(
  getElement("save"),
  createDialogHandler(() => openSaveDialog(query)),
);
bindButton(getElement("show-help"), openHelp);
getElement("new").setAttribute("href", buildUrl("solve/new"));
document.addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text/plain");
  const isFieldTarget = event.target instanceof Element && event.target.matches("input, textarea");
  if (text?.trim() && !isFieldTarget && !document.querySelector("dialog[open]")) dispatch("paste", { text });
});

draw(stateSync.state, true);

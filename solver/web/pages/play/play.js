// The Play page. It renders the server's state and sends the player's actions.

import { bindButton, bindKeys } from "../../../rendering/assets/controls.js";
import { getElement, readPageData, setText } from "../../../rendering/assets/dom.js";
import { unpackScenes } from "../../../rendering/assets/table/scenes.js";
import { Table } from "../../../rendering/assets/table/table.js";
import { enqueueAction } from "../../assets/client.js";
import { showHelp } from "../../assets/dialogs.js";
import { MOVE_HELP_ROWS, TableInput } from "../../assets/input/input.js";
import { StateSync } from "../../assets/state-sync.js";
import { openNewGameDialog } from "./new-game.js";

/** @import { EndingText, Layout, AvailableActions, PackedScene } from "../../../rendering/assets/types.js" */

/**
 * @typedef {object} State
 * @property {number} revision
 * @property {Layout} layout
 * @property {PackedScene[]} scenes the scene before the last move, if any, and the current one
 * @property {AvailableActions} actions
 * @property {number} ply the number of moves played
 * @property {string} statusText whether the game counts
 * @property {string} recordText
 * @property {EndingText | null} ending
 * @property {string | null} undoNotice reports that an undo was used
 * @property {{text: string, move: string | null, isPending: boolean} | null} hint
 * @property {string | null} reviewUrl set once the game is recorded
 * @property {boolean} isCounted
 * @property {boolean} isOver
 * @property {boolean} hasNextDeal
 * @property {string[]} notices warnings about corrupt files
 */

const INITIAL_MESSAGE =
  "Drag cards, or tap them and then where they go. A double tap makes the obvious move.";
const PAGE_HELP_ROWS = [
  ["Take a move back", "Undo. It is free until you see a new card.", "U"],
  ["Ask the expert", "Hint. The game then counts as lost.", "H"],
  ["See every card", "Open in Solve. The game then counts as lost.", ""],
  ["Another deal", "Next deal. New game changes the game, rules or name.", "N"],
];

const table = new Table(getElement("felt"));
const input = new TableInput(table, getElement("turn"), {
  onMove: (moveInput) => stateSync.send("move", moveInput),
  onMessage: showMessage,
});

/** @type {State} */
let state = readPageData().state;
const stateSync = new StateSync("play", state, {
  onState: draw,
  onError: (error) => (error ? showMessage(error.message, true) : showLastMove()),
  isPending: ({ hint }) => hint?.isPending,
});

/** @param {string} message @param {boolean} isError */
function showMessage(message, isError) {
  setText(getElement("message"), message);
  getElement("message").classList.toggle("refused", isError);
}

function drawPosition() {
  const [previousScene, scene = previousScene] = unpackScenes(state.scenes);
  table.draw(state.layout, scene, { previousScene });
  input.setActions(state.actions);
  setText(getElement("note"), `Move ${state.ply}, ${scene.note}`);
  showLastMove();
}

function showLastMove() {
  const lastMoveText = state.ply ? `${table.scene.description}.` : INITIAL_MESSAGE;
  showMessage(state.ending || state.hint ? "" : (state.undoNotice ?? lastMoveText), false);
}

function drawPanel() {
  const { ending, hint, reviewUrl } = state;
  table.setMoveArrow(state.actions.gestures.find((gesture) => gesture.move === hint?.move));
  setText(getElement("hint"), hint?.text);
  setText(getElement("ending"), ending?.text);
  getElement("ending").className = `banner ${ending?.outcome}`;
  setText(getElement("standing"), state.statusText);
  setText(getElement("tally"), state.recordText);
  getElement("notices").hidden = !state.notices.length;
  getElement("notices").children[0].textContent = state.notices.join(" ");
  getElement("resign").hidden = !state.isCounted;
  Object.assign(getElement("review"), { hidden: reviewUrl === null, href: reviewUrl ?? "" });
  getElement("next").classList.toggle("main", Boolean(ending && !state.isCounted && state.hasNextDeal));
  const disabledById = {
    undo: !state.ply,
    restart: !state.ply,
    "ask-hint": state.isOver,
    next: !state.hasNextDeal,
  };
  for (const [id, isDisabled] of Object.entries(disabledById))
    getElement(id).setAttribute("aria-disabled", `${isDisabled}`);
}

/** @param {State} nextState @param {boolean} isNewRevision */
function draw(nextState, isNewRevision) {
  state = nextState;
  if (isNewRevision) drawPosition();
  drawPanel();
}

/** @param {string} action */
const createActionHandler = (action) => () => enqueueAction(() => stateSync.send(action));
const openHelp = () => showHelp([...MOVE_HELP_ROWS, ...PAGE_HELP_ROWS]);

for (const action of ["restart", "resign", "next", "noticed", "solve"])
  bindButton(getElement(action), createActionHandler(action));
bindButton(getElement("undo"), createActionHandler("undo"), { isRepeatable: true });
bindButton(getElement("ask-hint"), createActionHandler("hint"));
bindButton(getElement("show-help"), openHelp);
bindButton(getElement("new-game"), () =>
  enqueueAction(() => openNewGameDialog(stateSync).catch((error) => showMessage(error.message, true))),
);
bindKeys({
  u: createActionHandler("undo"),
  h: createActionHandler("hint"),
  n: createActionHandler("next"),
  "?": openHelp,
});

draw(state, true);

// The Practice page: the player retries a position in which a mistake was made, then compares the lines.

import { bindButton, bindKeys } from "../../../rendering/assets/controls.js";
import { getElement, setText, showProgress } from "../../../rendering/assets/dom.js";
import { unpackScenes } from "../../../rendering/assets/table/scenes.js";
import { renderStacks } from "../../../rendering/assets/table/stacks.js";
import { Table } from "../../../rendering/assets/table/table.js";
import { enqueueAction, isIdle, pollUntilReady, postJson, RequestError } from "../../assets/client.js";
import { showHelp } from "../../assets/dialogs.js";
import { MOVE_HELP_ROWS, TableInput } from "../../assets/input/input.js";
import { LineBrowser } from "./lines.js";

/** @import { Layout, AvailableActions, PackedScene, Progress } from "../../../rendering/assets/types.js" */
/** @import { LineStep, Verdict } from "./lines.js" */

/**
 * @typedef {object} State
 * @property {number} revision
 * @property {Layout} layout
 * @property {PackedScene[]} scenes the scene before the last move, if any, and the current one
 * @property {AvailableActions | null} actions null once the attempt has ended
 * @property {number} ply the number of moves played
 * @property {string} task
 * @property {string} context the message before the first move
 * @property {string} source
 * @property {string | null} date of the player's own game
 * @property {boolean} isRepetition whether it was missed or skipped before
 * @property {string} summary
 * @property {{text: string, move: string | null} | null} hint
 * @property {string | null} scoringStatus set while the attempt is being scored
 * @property {Verdict | null} verdict
 */

const POLL_INTERVAL_MS = { whileScoring: 200, afterError: 2000 };
const PAGE_HELP_ROWS = [
  ["Take a move back", "Undo", "U"],
  ["See the next move", "Hint. The position then comes back later.", "H"],
  ["Compare the lines", "After your try, tap a line and step through it.", "↑ ↓ choose a line, ← → step"],
  ["Another position", "Next, or Skip to put this one off until tomorrow.", "N, after your try"],
];

const table = new Table(getElement("felt"));
const input = new TableInput(table, getElement("turn"), {
  onMove: (moveInput) => sendAction("move", moveInput),
  onMessage: showMessage,
});
const lineBrowser = new LineBrowser(drawStep);

/** @type {State | null} */
let state = null;
let requestCount = 0; // Detects a poll response that a later request made stale.

/** @param {string} text @param {boolean} isError */
function showMessage(text, isError) {
  setText(getElement("message"), text);
  getElement("message").className = isError ? "refused" : text === state?.hint?.text ? "advice" : "";
}

/** @param {LineStep} step */
function drawStep({ scene, previousScene, scenes, nextGesture, text }) {
  if (!state) return;
  table.draw(state.layout, scene, { previousScene, sizingScenes: scenes });
  table.setMoveArrow(nextGesture);
  renderStacks(getElement("stacks"), state.layout, scene, true);
  setText(getElement("note"), scene.note);
  showMessage(text, false);
}

/** @param {State} state */
function draw({
  scenes,
  actions,
  ply,
  task,
  context,
  source,
  date,
  isRepetition,
  summary,
  hint,
  scoringStatus,
  verdict,
}) {
  const dateSuffix = date ? `, ${new Date(date).toLocaleDateString(undefined, { dateStyle: "medium" })}` : "";
  setText(getElement("task"), verdict ? "" : `${isRepetition ? "Once more. " : ""}${task}`);
  setText(getElement("source"), source + dateSuffix);
  setText(getElement("tally"), summary);
  setText(getElement("verdict"), verdict?.text);
  getElement("verdict").className = verdict?.kind ?? "";
  getElement("trying").hidden = verdict !== null;
  getElement("comparing").hidden = verdict === null;
  const disabledById = { undo: !(ply && actions), hint: !actions, show: !actions };
  for (const [id, isDisabled] of Object.entries(disabledById))
    getElement(id).setAttribute("aria-disabled", `${isDisabled}`);
  if (verdict) lineBrowser.open(verdict);
  else {
    const [previousScene, scene = previousScene] = unpackScenes(scenes);
    const nextGesture = actions?.gestures.find((gesture) => gesture.move === hint?.move) ?? null;
    const text = scoringStatus ?? hint?.text ?? (ply ? `${scene.description}.` : context);
    drawStep({ scene, previousScene, scenes: [scene], nextGesture, text });
  }
  input.setActions(actions);
}

/**
 * Hide the table and show a message or a progress bar instead.
 * @param {Progress | string} content
 */
function showPlaceholder(content) {
  state = null;
  input.setActions(null);
  for (const id of ["trying", "comparing", "verdict", "message", "stacks", "source", "note"])
    getElement(id).hidden = true;
  table.element.hidden = true;
  getElement("task").hidden = false;
  if (typeof content === "string") setText(getElement("task"), content);
  else showProgress(getElement("task"), content);
}

/** @param {{state?: State, progress?: Progress, noExerciseMessage?: string}} payload */
function applyResponse(payload) {
  if (!payload.state) {
    showPlaceholder(payload.progress ?? payload.noExerciseMessage ?? "");
    if (payload.progress) poll();
    return;
  }
  const hasChanged = JSON.stringify(payload.state) !== JSON.stringify(state);
  state = payload.state;
  table.element.hidden = false;
  if (hasChanged) draw(state);
  if (state.scoringStatus) schedulePoll(POLL_INTERVAL_MS.whileScoring);
}

/**
 * Poll after `delayMs`, unless another request is sent first.
 * @param {number} delayMs
 */
function schedulePoll(delayMs) {
  const requestCountAtStart = requestCount;
  setTimeout(() => requestCount === requestCountAtStart && poll(), delayMs);
}

async function poll() {
  const requestId = ++requestCount;
  try {
    const payload = await pollUntilReady("practice", showPlaceholder, {
      shouldContinue: () => requestCount === requestId,
    });
    if (payload) applyResponse(payload);
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    showPlaceholder(error.message);
    schedulePoll(POLL_INTERVAL_MS.afterError);
  }
}

/** @param {string} action @param {object} [fields] */
async function sendAction(action, fields = {}) {
  if (!state) return;
  requestCount += 1;
  try {
    applyResponse(await postJson(`practice/${action}`, { ...fields, revision: state.revision }));
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    await poll(); // Another tab may have advanced the exercise.
    if (state) showMessage(error.message, true);
  }
}

/** @param {string} action */
const createActionHandler = (action) => () => enqueueAction(() => sendAction(action));
const openHelp = () => showHelp([...MOVE_HELP_ROWS, ...PAGE_HELP_ROWS]);

for (const action of ["hint", "show", "again", "next"])
  bindButton(getElement(action), createActionHandler(action));
bindButton(getElement("undo"), createActionHandler("undo"), { isRepeatable: true });
bindButton(getElement("skip"), createActionHandler("next"));
bindButton(getElement("show-help"), openHelp);
bindKeys({ "?": openHelp });
bindKeys({ u: createActionHandler("undo"), h: createActionHandler("hint") }, () => Boolean(state?.actions));
bindKeys(
  {
    n: createActionHandler("next"),
    ArrowLeft: () => lineBrowser.movePly(-1),
    ArrowRight: () => lineBrowser.movePly(1),
    ArrowUp: () => lineBrowser.switchLine(-1),
    ArrowDown: () => lineBrowser.switchLine(1),
  },
  () => Boolean(state?.verdict),
);
document.addEventListener("visibilitychange", () => !document.hidden && isIdle() && poll());

poll();

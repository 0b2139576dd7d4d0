// The replay page. It shows the game, or a review's line that forks from it, and needs no server.

import { bindKeys } from "../controls.js";
import { getElement, readPageData, setText } from "../dom.js";
import { unpackScenes } from "../table/scenes.js";
import { renderStacks } from "../table/stacks.js";
import { Table } from "../table/table.js";
import { ReviewPanel } from "./review.js";

/** @import { EndingText, Layout, PackedScene, Scene } from "../types.js" */
/** @import { Line, Review } from "./review.js" */

/** @type {{layout: Layout, scenes: PackedScene[], ending: EndingText | null, initialPly: number, reveal: boolean, review: Review | null, solve?: string}} */
const data = readPageData();
const [slider, revealCheckbox, speedSelect, reviewCheckbox] = /** @type {HTMLInputElement[]} */ (
  ["slider", "reveal", "pace", "show-review"].map(getElement)
);
const table = new Table(getElement("felt"));

/** @type {Line} */
const gameLine = { name: "", fork: 0, scenes: unpackScenes(data.scenes), ending: data.ending };
const review =
  data.review &&
  new ReviewPanel(data.review, gameLine.scenes.length - 1, (ply) => navigateTo(ply, gameLine), playLine);

let line = gameLine;
let currentPly = 0; // Counted from the start of the game, also in a forked line.
let lastGamePly = 0; // The ply of the game that was shown last.
let isUndone = false;
let timer = 0;

const getLastPly = () => line.fork + line.scenes.length - 1;
/** @param {number} ply */
const getScene = (ply) => line.scenes[ply - line.fork];

function draw() {
  const scene = getScene(currentPly);
  const captionScene = isUndone ? getScene(currentPly + 1) : currentPly > line.fork ? scene : null;
  setText(getElement("move"), captionScene?.move);
  setText(
    getElement("words"),
    captionScene ? `${isUndone ? "Taken back: " : ""}${captionScene.description}.` : getStartCaption(),
  );
  getElement("caption").classList.toggle("undone", isUndone);
  getElement("count").textContent = getLastPly() ? `Move ${currentPly} of ${getLastPly()}` : "";
  getElement("note").textContent = scene.note;
  for (const id of ["first", "back"]) getElement(id).toggleAttribute("disabled", currentPly === line.fork);
  for (const id of ["next", "last"]) getElement(id).toggleAttribute("disabled", currentPly === getLastPly());
  Object.assign(slider, { min: line.fork, max: getLastPly(), value: currentPly });
  setText(getElement("outcome"), currentPly === getLastPly() ? line.ending?.text : "");
  getElement("outcome").className = `banner ${line.ending?.outcome}`;
  getElement("branch").hidden = line === gameLine;
  setText(getElement("branch-title"), line.title);
  document.body.classList.toggle("branching", line !== gameLine);
  review?.show(line, currentPly);
  updateSolveLink();
  renderStacks(getElement("stacks"), data.layout, scene);
  getElement("stacks").hidden ||= !revealCheckbox.checked;
  const previousScene = getScene(isUndone ? currentPly + 1 : currentPly - 1);
  table.draw(data.layout, scene, {
    previousScene,
    isUndone,
    reveal: revealCheckbox.checked,
    sizingScenes: [...gameLine.scenes, ...line.scenes],
  });
}

/** Point the "Open in Solve" link at the current position. Only a page from the server has the link. */
function updateSolveLink() {
  const moves = line.moves?.slice(0, currentPly - line.fork).join(" ");
  const query = new URLSearchParams(
    moves ? { move: `${line.fork}`, line: moves } : { move: `${currentPly}` },
  );
  Object.assign(getElement("solve"), { hidden: !data.solve, href: `${data.solve}&${query}` });
}

function getStartCaption() {
  if (line === gameLine) return "The start. Step with the buttons or the arrow keys.";
  return line.comparedLines ? "Here the two lines part." : "The line begins here.";
}

/**
 * Stop playback and draw `targetLine` at `ply`, clamped to the line's range.
 * @param {number} ply
 * @param {Line} targetLine
 * @param {boolean} isUndo
 */
function showPly(ply, targetLine, isUndo) {
  setPlaying(false);
  line = targetLine;
  currentPly = Math.min(Math.max(ply, line.fork), getLastPly());
  if (line === gameLine) lastGamePly = currentPly;
  isUndone = isUndo;
  draw();
}

/**
 * Show `ply` and store it in the URL. Entering a forked line pushes a history entry, so Back returns to the
 * game.
 * @param {number} ply
 */
function navigateTo(ply, targetLine = line, isUndo = false) {
  const isBranching = line === gameLine && targetLine !== gameLine;
  showPly(ply, targetLine, isUndo);
  try {
    history[isBranching ? "pushState" : "replaceState"](
      null,
      "",
      `#${line.name && `line=${line.name}&`}move=${currentPly}`,
    );
  } catch {} // A notebook's iframe has no URL to update.
}

/** Show the line and ply that the URL fragment names. */
function restoreFromUrl() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const ply = Number.parseInt(parameters.get("move") ?? "", 10);
  showPly(
    Number.isNaN(ply) ? data.initialPly : ply,
    review?.lines.get(parameters.get("line") ?? "") ?? gameLine,
    false,
  );
}

/** @param {boolean} isPlaying */
function setPlaying(isPlaying) {
  clearTimeout(timer);
  timer = isPlaying ? setTimeout(advancePlayback, Number(speedSelect.value)) : 0;
  setText(getElement("play"), isPlaying ? "Pause" : "Play");
}

/** Show the next ply, or restart from the end, and schedule the following step. */
function advancePlayback() {
  navigateTo(currentPly === getLastPly() ? 0 : currentPly + 1);
  setPlaying(currentPly < getLastPly());
}

/** @param {Line} targetLine */
function playLine(targetLine) {
  navigateTo(targetLine.fork, targetLine);
  setPlaying(targetLine.scenes.length > 1);
}

const actions = {
  first: () => navigateTo(0),
  back: () => currentPly > line.fork && navigateTo(currentPly - 1, line, true),
  play: () => (timer ? setPlaying(false) : advancePlayback()),
  next: () => navigateTo(currentPly + 1),
  last: () => navigateTo(getLastPly()),
  leave: () => line !== gameLine && navigateTo(line.returnPly ?? lastGamePly, gameLine),
};
for (const [id, action] of Object.entries(actions)) getElement(id).addEventListener("click", action);
const { first, back, play, next, last, leave } = actions;
bindKeys({ Home: first, ArrowLeft: back, " ": play, ArrowRight: next, End: last, Escape: leave });
slider.oninput = () => navigateTo(slider.valueAsNumber);
revealCheckbox.onchange = draw;
reviewCheckbox.onchange = () => getElement("review").toggleAttribute("hidden", !reviewCheckbox.checked);
addEventListener("hashchange", restoreFromUrl);
addEventListener("pageshow", (event) => event.persisted && restoreFromUrl());

revealCheckbox.checked = data.reveal;
for (const id of ["controls", "caption", "pace"]) getElement(id).hidden = gameLine.scenes.length === 1;
restoreFromUrl();

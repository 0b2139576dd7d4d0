// The Record page: a player's runs, and the win rate, mistakes and games of the selected run.

import {
  appendElement,
  getElement,
  readPageData,
  setText,
  showProgress,
} from "../../../rendering/assets/dom.js";
import { pollUntilReady } from "../../assets/client.js";
import { computeSum, drawBars, drawRates, drawStages } from "./charts.js";

/** @import { Progress } from "../../../rendering/assets/types.js" */
/** @import { RateEstimate } from "./charts.js" */

/** @typedef {{answer: string, rates: RateEstimate[], claimedRate: number | null, notes: string[]}} RatesResponse */
/** @typedef {{seed: string, lostPoints: number[]}[]} GameMistakes */
/** @typedef {{seed: string, date: string | null, isWon: boolean, outcomeText: string, moveCount: number, reviewUrl: string}} GameSummary */
/** @typedef {{label: string, recordText: string, date: string | null, url: string, isCurrent: boolean}} RunLink */

/**
 * @typedef {object} PageData
 * @property {RunLink[]} runs
 * @property {{name: string, url: string}[]} otherPlayers
 * @property {GameSummary[]} games newest first
 * @property {string} question
 * @property {RatesResponse} initialRates those that need no background task
 * @property {string | null} playUrl null for imported games
 * @property {string} practiceUrl
 * @property {string} directory
 * @property {string[]} notices
 */

const INITIAL_GAME_COUNT = 20; // Listed until the player asks for all.

/** @type {PageData} */
const data = readPageData();
const gamesBySeed = new Map(data.games.map((game) => [game.seed, game]));
/** @type {Map<string, HTMLElement>} the table cell for each game's lost points, by seed */
const lostPointsCells = new Map();

/**
 * Format an ISO `date`, omitting the current year.
 * @param {string | null | undefined} date
 */
function formatDate(date) {
  if (!date) return "no date";
  const year = new Date(date).getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return new Date(date).toLocaleDateString(undefined, { year, month: "short", day: "numeric" });
}

function renderRuns() {
  for (const { label, recordText, date, url, isCurrent } of data.runs) {
    const link = appendElement(getElement("runs"), "a", {
      href: url,
      textContent: label,
      ariaCurrent: isCurrent ? "true" : null,
    });
    appendElement(link, "small", { className: "soft", textContent: recordText });
    if (date) appendElement(link, "small", { className: "soft", textContent: formatDate(date) });
  }
  getElement("runs").hidden = data.runs.length < 2;
  for (const { name, url } of data.otherPlayers)
    appendElement(getElement("others"), "a", { href: url, textContent: name });
  getElement("others").hidden = !data.otherPlayers.length;
}

function renderGames() {
  const rows = data.games.map(({ seed, date, isWon, outcomeText, moveCount, reviewUrl }, index) => {
    const row = appendElement(getElement("games"), "tr", { hidden: index >= INITIAL_GAME_COUNT });
    const time = date ? ` ${new Date(date).toLocaleTimeString(undefined, { timeStyle: "short" })}` : "";
    appendElement(appendElement(row, "td", { textContent: formatDate(date) }), "span", {
      className: "time soft",
      textContent: time,
    });
    appendElement(row, "td", { className: "deal", textContent: seed });
    appendElement(row, "td", { className: isWon ? "won" : "", textContent: outcomeText });
    appendElement(row, "td", { className: "number", textContent: `${moveCount}` });
    lostPointsCells.set(seed, appendElement(row, "td", { className: "number" }));
    appendElement(appendElement(row, "td"), "a", { href: reviewUrl, textContent: "Review" });
    return row;
  });
  setText(
    getElement("more"),
    rows.length > INITIAL_GAME_COUNT ? `Show all ${rows.length.toLocaleString()} games` : "",
  );
  getElement("more").onclick = () => {
    for (const row of rows) row.hidden = false;
    getElement("more").hidden = true;
  };
}

/** @param {RatesResponse} response */
function showRates({ answer, rates, claimedRate, notes }) {
  setText(getElement("answer"), answer);
  drawRates(getElement("rates"), rates, claimedRate);
  setText(
    getElement("claim"),
    claimedRate ? `The white line is the ${100 * claimedRate}% that a guide to the game claims.` : "",
  );
  setText(getElement("notes"), notes.join(" "));
}

/**
 * Draw the bars of `reviewedGames`, oldest first, and fill in the game list's lost points.
 * @param {GameMistakes} reviewedGames
 */
function showBars(reviewedGames) {
  const bars = reviewedGames.flatMap(({ seed, lostPoints }) => {
    const [game, points] = [gamesBySeed.get(seed), `${Math.round(computeSum(lostPoints))}`];
    if (!game) return []; // The game ended after this page was rendered.
    lostPointsCells.get(seed)?.replaceChildren(points);
    return [
      {
        lostPoints,
        date: game.date,
        label: `${formatDate(game.date)}, ${game.outcomeText}: ${points}`,
        url: game.reviewUrl,
      },
    ];
  });
  drawBars(getElement("levels"), getElement("bars"), bars);
  const [firstLabel, lastLabel] = getElement("span").children;
  firstLabel.textContent = `${bars[0]?.date ? "oldest: " : ""}${formatDate(bars[0]?.date)}`;
  lastLabel.textContent = bars.at(-1)?.date ? `latest: ${formatDate(bars.at(-1)?.date)}` : "";
  getElement("reviewed").hidden = !bars.length;
}

async function loadRates() {
  /** @param {Progress} progress */
  const onProgress = (progress) => {
    getElement("notes").hidden = false;
    showProgress(getElement("notes"), progress);
  };
  showRates(await pollUntilReady("record/rates", onProgress));
}

async function loadMistakes() {
  /** @param {Progress & {games?: GameMistakes}} progress */
  const onProgress = (progress) => {
    showProgress(getElement("trend"), progress);
    showBars(progress.games ?? []);
  };
  const { games, answer, stages, worstStageText, notes } = await pollUntilReady(
    "record/mistakes",
    onProgress,
  );
  showBars(games);
  drawStages(getElement("stages"), stages);
  setText(getElement("trend"), answer);
  setText(getElement("worst"), worstStageText);
  setText(getElement("stage-notes"), notes.join(" "));
}

setText(getElement("notices"), data.notices.join(" "));
setText(getElement("question"), data.question);
setText(
  getElement("folder"),
  `These games are kept in ${data.directory}, which solve report and the other commands read.`,
);
Object.assign(getElement("play"), { hidden: !data.playUrl, href: data.playUrl ?? "" });
Object.assign(getElement("practise"), { href: data.practiceUrl });
renderRuns();
renderGames();
for (const id of gamesBySeed.size ? ["rate", "progress", "list"] : ["empty"]) getElement(id).hidden = false;
if (gamesBySeed.size) {
  showRates(data.initialRates);
  loadMistakes().catch((error) => setText(getElement("trend"), error.message));
  loadRates().catch((error) => setText(getElement("notes"), error.message));
}

// The form that creates a study for the Solve page, and the list of saved studies.

import { appendElement, getElement, readPageData, setText } from "../../../rendering/assets/dom.js";
import { RANKS } from "../../../rendering/assets/table/cards.js";
import {
  enqueueAction,
  MAX_REQUEST_BYTES,
  postJson,
  REQUEST_TOO_LARGE_MESSAGE,
  RequestError,
} from "../../assets/client.js";
import { addField, addLabel, addRuleFields, setFieldsVisible } from "../../assets/rules-form.js";

/** @import { GameForm } from "../../assets/rules-form.js" */
/** @typedef {{url: string, title: string, subtitle: string, date: string}} StudySummary */
/** @typedef {{name: string, description: string, amountLabel: string, defaultAmount: number, maxAmount: number, needsRank: boolean}} ChallengeKind */
/** @typedef {{game: GameForm, summary: string, kinds: ChallengeKind[]}} ChallengeForm */

/** @type {{games: GameForm[], selectedGame: string, challenges: ChallengeForm[], studies: StudySummary[]}} */
const data = readPageData();
const textArea = /** @type {HTMLTextAreaElement} */ (getElement("text"));

const forms = [...data.games.map((game) => ({ game, summary: "", kinds: [] })), ...data.challenges];
const gameOptions = forms.map((form) => {
  const { game } = form;
  const isChallenge = form.kinds.length > 0;
  const label = appendElement(getElement("games"), "label", {
    className: "button",
    textContent: isChallenge ? "Daily challenge" : game.title,
  });
  const checked = !isChallenge && game.name === data.selectedGame;
  const radio = appendElement(label, "input", {
    type: "radio",
    name: "game",
    className: "unseen",
    checked,
    autocomplete: "off",
  });
  const container = appendElement(getElement("rules"), "div");
  const readGoal = isChallenge ? addGoalFields(container, form) : () => undefined;
  const readRules = addRuleFields(
    container,
    isChallenge ? { ...game, rules: game.rules.map((rule) => ({ ...rule, isCollapsed: true })) } : game,
  );
  return { radio, container, read: () => ({ game: game.name, rules: readRules(), challenge: readGoal() }) };
});

function showSelectedForm() {
  for (const { radio, container } of gameOptions) setFieldsVisible(container, radio.checked);
}

/**
 * Append the fields of a daily challenge's goal. Return a function that reads them.
 * @param {HTMLElement} container
 * @param {ChallengeForm} form
 */
function addGoalFields(container, { summary, kinds }) {
  appendElement(container, "p", { className: "soft", textContent: summary });
  const kindChoices = kinds.map(({ name, description }) => ({ value: name, label: description }));
  const kindContainer = appendElement(container, "div");
  const readKind = addField(kindContainer, {
    name: "kind",
    label: "The goal",
    value: kinds[0].name,
    choices: kindChoices,
  });
  const label = addLabel(container, "");
  const amountInput = appendElement(label, "input", {
    name: "amount",
    type: "number",
    min: "1",
    required: true,
  });
  const rankContainer = appendElement(container, "div");
  const ranks = RANKS.map((rankName) => ({ value: rankName.replace("10", "T"), label: rankName }));
  const readRank = addField(rankContainer, {
    name: "rank",
    label: "Of the rank",
    value: "A",
    choices: ranks,
  });
  const showKind = () => {
    const selected = kinds.find(({ name }) => name === readKind()) ?? kinds[0];
    label.children[0].textContent = selected.amountLabel;
    Object.assign(amountInput, { value: selected.defaultAmount, max: selected.maxAmount });
    rankContainer.hidden = !selected.needsRank;
  };
  kindContainer.onchange = showKind;
  showKind();
  return () => ({ kind: readKind(), amount: amountInput.value, rank: readRank() });
}

/**
 * Post the form as submitted by `buttonId`, and open the new study or show the error.
 * @param {string} buttonId
 */
async function createStudy(buttonId) {
  const [isText, selected] = [buttonId === "open", gameOptions.find(({ radio }) => radio.checked)?.read()];
  for (const id of ["refusal", "text-refusal"]) setText(getElement(id), "");
  try {
    const source = isText ? { text: textArea.value } : { isUnderWay: buttonId === "under-way" };
    location.assign((await postJson("solve-new", { ...selected, ...source })).url);
  } catch (error) {
    if (!(error instanceof RequestError)) throw error;
    const errorElement = getElement(isText ? "text-refusal" : "refusal");
    setText(errorElement, error.message);
    if (isText) selectLine(error.payload.lineNumber);
    errorElement.scrollIntoView({ block: "nearest" });
  }
}

/**
 * Select line `lineNumber` (from 1) of the text area, if it is set.
 * @param {number | null | undefined} lineNumber
 */
function selectLine(lineNumber) {
  if (!lineNumber) return;
  const lines = textArea.value.split("\n");
  const end = lines.slice(0, lineNumber).join("\n").length;
  textArea.focus();
  textArea.scrollTop = ((lineNumber - 2) / lines.length) * textArea.scrollHeight;
  textArea.setSelectionRange(end - (lines[lineNumber - 1]?.length ?? 0), end);
}

/** @param {string} text */
function openText(text) {
  getElement("pasting").toggleAttribute("open", true);
  textArea.value = text;
  enqueueAction(() => createStudy("open"));
}

getElement("games").onchange = showSelectedForm;
getElement("form").onsubmit = (event) => {
  event.preventDefault();
  const buttonId = event.submitter?.id ?? "fresh";
  enqueueAction(() => createStudy(buttonId));
};
getElement("file").onchange = async (event) => {
  const input = /** @type {HTMLInputElement} */ (event.target);
  const file = input.files?.[0];
  if (file && file.size > MAX_REQUEST_BYTES) setText(getElement("text-refusal"), REQUEST_TOO_LARGE_MESSAGE);
  else if (file) openText(decodeText(new Uint8Array(await file.arrayBuffer())));
  input.value = "";
};
document.addEventListener("paste", (event) => {
  if (event.target instanceof Element && event.target.matches("input[type=number], textarea")) return;
  openText(event.clipboardData?.getData("text/plain") ?? "");
});

/**
 * Decode `bytes` as UTF-8, or as UTF-16 if they start with its byte order mark, as PowerShell's files do.
 * @param {Uint8Array} bytes
 */
const decodeText = (bytes) =>
  new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);

for (const { url, title, subtitle, date } of data.studies) {
  const link = appendElement(getElement("earlier"), "a", { href: url });
  appendElement(link, "b", { textContent: title });
  appendElement(link, "span", { className: "soft", textContent: subtitle });
  appendElement(link, "time", {
    textContent: new Date(date).toLocaleDateString([], { dateStyle: "medium" }),
  });
}
getElement("earlier").hidden = !data.studies.length;
showSelectedForm();

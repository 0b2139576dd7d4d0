// The Solve page's dialogs: rules, saving as text, and help.

import { appendElement } from "../../../rendering/assets/dom.js";
import { getJson } from "../../assets/client.js";
import { openDialog, showHelp } from "../../assets/dialogs.js";
import { MOVE_HELP_ROWS } from "../../assets/input/input.js";
import { addRuleFields } from "../../assets/rules-form.js";

/** @import { DispatchAction } from "./types.js" */

const SAVE_INSTRUCTIONS =
  "To go on with it, paste it here or give it to solve play --deal. The other commands read it too.";
const PAGE_HELP_ROWS = [
  [
    "Name a card",
    "Its rank, then its suit. The small numbers say how many are left.",
    "Type QH or 10S. Or paste cards, or a whole deal.",
  ],
  [
    "Correct a card",
    "⌫ takes back the last. For any other, press Correct and tap it.",
    "Backspace. Or E, and then the arrows.",
  ],
  ["Play the advised line", "Play. Its moves stay in view while you name the next card.", "L"],
  ["Play part of a line", "› for one move. Or tap a move, to play up to it.", "N"],
  [
    "Go back and on",
    "‹ and ›, or tap one of your moves. Cards that you have named stay known.",
    "← → Home End",
  ],
  ["Choose cards by keys", "", "Enter shows the cursor, and Escape hides it."],
];

export const openHelp = () => showHelp([...PAGE_HELP_ROWS, ...MOVE_HELP_ROWS]);

/**
 * Open the rules of the study at `revision`. The server rejects them if the study has changed since.
 * @param {Record<string, string>} query
 * @param {number} revision
 * @param {DispatchAction} dispatch
 */
export async function openRulesDialog(query, revision, dispatch) {
  const game = await getJson("solve/rules", query);
  const dialog = openDialog("choosing");
  const form = appendElement(dialog, "form", { method: "dialog" });
  const fields = appendElement(form, "div", { className: "scrolling" });
  appendElement(fields, "h2", { textContent: `Rules of ${game.title}` });
  const readRules = addRuleFields(fields, game);
  appendElement(fields, "p", {
    className: "soft",
    textContent: game.rules.length ? "Your cards and moves stay." : "It has no options.",
  });
  const buttons = appendElement(form, "div", { className: "buttons" });
  appendElement(buttons, "button", { type: "button", textContent: "Cancel", onclick: () => dialog.close() });
  appendElement(buttons, "button", { className: "main", textContent: "Use these rules" });
  form.onsubmit = () => dispatch("rules", { rules: readRules(), revision });
}

/** @param {Record<string, string>} query */
export async function openSaveDialog(query) {
  const { text, fileName } = await getJson("solve/text", query);
  const dialog = openDialog("saving");
  appendElement(dialog, "h2", { textContent: "The game as text" });
  const textArea = appendElement(dialog, "textarea", {
    value: text,
    readOnly: true,
    rows: 12,
    ariaLabel: "The game as text",
  });
  appendElement(dialog, "p", { className: "soft", textContent: SAVE_INSTRUCTIONS });
  const buttons = appendElement(dialog, "div", { className: "buttons" });
  appendElement(buttons, "button", { textContent: "Close", onclick: () => dialog.close() });
  const copyButton = appendElement(buttons, "button", { textContent: "Copy" });
  copyButton.onclick = () => {
    textArea.select();
    // The Clipboard API is unavailable over plain HTTP.
    if (document.execCommand("copy")) copyButton.textContent = "Copied";
  };
  const href = `data:text/plain;charset=utf-8,${encodeURIComponent(text)}`;
  appendElement(buttons, "a", {
    className: "button main",
    textContent: "Download",
    href,
    download: fileName,
    autofocus: true,
  });
}

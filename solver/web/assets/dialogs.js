// Modal dialogs. Each is created when it opens and removed when it closes.

import { appendElement } from "../../rendering/assets/dom.js";

/** @param {string} id */
export function openDialog(id) {
  const dialog = appendElement(document.body, "dialog", { id });
  dialog.addEventListener("close", () => dialog.remove());
  // Deferred until the caller has filled it, so that autofocus works.
  queueMicrotask(() => dialog.showModal());
  return dialog;
}

/**
 * Open a confirmation dialog, and resolve to whether the player accepts. Enter and Escape both decline.
 * @param {{message: string, confirmLabel: string}} confirmation
 * @returns {Promise<boolean>}
 */
export function askConfirmation({ message, confirmLabel }) {
  const dialog = openDialog("question");
  appendElement(dialog, "p", { textContent: message });
  const buttons = appendElement(dialog, "div", { className: "buttons" });
  appendElement(buttons, "button", {
    textContent: "Keep playing",
    autofocus: true,
    onclick: () => dialog.close(),
  });
  appendElement(buttons, "button", {
    textContent: confirmLabel,
    className: "grave",
    onclick: () => dialog.close("yes"),
  });
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")),
  );
}

/**
 * Open the help dialog. Each of `rows` is [action, pointer gesture, keys].
 * @param {string[][]} rows
 */
export function showHelp(rows) {
  const dialog = openDialog("help");
  const table = appendElement(
    appendElement(dialog, "div", { className: "scrolling", tabIndex: -1 }),
    "table",
  );
  [["", "Mouse or finger", "Keys"], ...rows].forEach((cells, rowIndex) => {
    const row = appendElement(table, "tr");
    for (const [columnIndex, textContent] of cells.entries())
      appendElement(row, rowIndex && columnIndex ? "td" : "th", { textContent });
  });
  const buttons = appendElement(dialog, "div", { className: "buttons" });
  appendElement(buttons, "button", { textContent: "Close", autofocus: true, onclick: () => dialog.close() });
}

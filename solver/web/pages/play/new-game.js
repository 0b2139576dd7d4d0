// The dialog that selects a game, its rules and a player name.

import { appendElement, setText } from "../../../rendering/assets/dom.js";
import { dropQueuedActions, enqueueAction, getJson } from "../../assets/client.js";
import { openDialog } from "../../assets/dialogs.js";
import { addField, addGameFields, addLabel } from "../../assets/rules-form.js";

/** @import { FormField, GameForm } from "../../assets/rules-form.js" */
/** @import { StateSync } from "../../assets/state-sync.js" */

const RECORD_NOTE = "Each name and set of rules has its own record, and its unfinished game waits for you.";

/** @param {StateSync<any>} stateSync of the active game, which a new deal under the same rules forfeits */
export async function openNewGameDialog(stateSync) {
  dropQueuedActions();
  /** @type {{games: GameForm[], game: string, playerName: string, undos: FormField}} */
  const options = await getJson("new-game");
  const dialog = openDialog("choosing");
  const form = appendElement(dialog, "form");
  const fields = appendElement(form, "div", { className: "scrolling" });
  appendElement(fields, "h2", { textContent: "New game" });
  const readGame = addGameFields(fields, options.games, options.game);
  const readUndoLimit = addField(fields, options.undos);
  const nameInput = appendElement(addLabel(fields, "Your name"), "input", {
    name: "name",
    value: options.playerName,
    required: true,
  });
  appendElement(fields, "p", { className: "soft", textContent: RECORD_NOTE });
  const errorText = appendElement(form, "p", { className: "refused", role: "alert", hidden: true });
  const buttons = appendElement(form, "div", { className: "buttons" });
  appendElement(buttons, "button", { type: "button", textContent: "Cancel", onclick: () => dialog.close() });
  const playButton = appendElement(buttons, "button", { className: "main", textContent: "Play" });

  async function submitForm() {
    if (playButton.disabled) return;
    playButton.disabled = true;
    try {
      const payload = await stateSync.post("new-game", {
        ...readGame(),
        undos: readUndoLimit(),
        playerName: nameInput.value,
      });
      if (payload) return location.assign(payload.url);
      dialog.close();
    } catch (error) {
      setText(errorText, /** @type {Error} */ (error).message);
      playButton.disabled = false;
    }
  }

  form.onsubmit = (event) => {
    event.preventDefault();
    enqueueAction(submitForm);
  };
  addEventListener("pagehide", () => dialog.close(), { once: true }); // Otherwise Back would restore it open.
}

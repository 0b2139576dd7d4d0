// Shows an error, or the progress of a background task until the requested page is ready.

import { getElement, readPageData, showProgress } from "../../../rendering/assets/dom.js";
import { pollUntilReady } from "../../assets/client.js";

/** @type {{message: string, pollPath?: string}} */
const { message, pollPath } = readPageData();

getElement("words").textContent = message;
if (pollPath) {
  pollUntilReady(pollPath, (progress) => showProgress(getElement("words"), progress)).then(
    () => location.reload(),
    (error) => getElement("words").replaceChildren(error.message),
  );
}

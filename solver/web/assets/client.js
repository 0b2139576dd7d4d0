// The HTTP client of all pages. Every request names the run that the page was rendered for.

import { getElement, readPageData } from "../../rendering/assets/dom.js";
import { askConfirmation } from "./dialogs.js";

/** @import { Progress } from "../../rendering/assets/types.js" */

const BUSY_DELAY_MS = 600; // After this delay the page shows a waiting notice and ignores input.
const REQUEST_TIMEOUT_MS = 30_000;
const POLL_INTERVAL_MS = 400;
export const MAX_REQUEST_BYTES = 64 * 1024; // Must match `solver/web/server.py`.
export const REQUEST_TOO_LARGE_MESSAGE = "That is more than the limit of 64 KB.";
const NO_RESPONSE_MESSAGE =
  "The server does not answer. No move is lost: start it again, and the game goes on.";

/** @type {{root: string, run: string, of?: string} | undefined} */
const server = readPageData().server;

// Pin the run in the URL, so a reload stays in it whichever run the server was started with.
if (server) {
  const url = new URL(location.href);
  url.searchParams.set("run", server.run);
  history.replaceState(null, "", url);
}

/** A request that was rejected or got no response. `message` is a sentence for the player. */
export class RequestError extends Error {
  /**
   * Create the error. `payload` is the parsed response body.
   * @param {string} message
   * @param {any} [payload]
   */
  constructor(message, payload = {}) {
    super(message);
    this.payload = payload;
  }
}

/**
 * Return the URL of a page or route, including the access token and the run.
 * @param {string} path
 * @param {Record<string, string>} [query]
 */
export function buildUrl(path, query = {}) {
  const { root, ...runParameters } = server ?? {};
  return `${root}/${path}?${new URLSearchParams({ ...runParameters, ...query })}`;
}

/**
 * Fetch `url` and return its JSON. Throw `RequestError` on a network failure or an error response.
 * @param {string} url
 * @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
async function fetchJson(url, options) {
  const payload = await fetch(url, { ...options, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) })
    .then((response) => response.json())
    .catch(() => ({ error: NO_RESPONSE_MESSAGE }));
  if (payload.error) throw new RequestError(payload.error, payload);
  return payload;
}

/**
 * Send a GET request to `api/<path>`.
 * @param {string} path
 * @param {Record<string, string>} [query]
 */
export const getJson = (path, query) => fetchJson(buildUrl(`api/${path}`, query));

/**
 * Poll `api/<path>` until its background task finishes. Return the result, or null once `shouldContinue` is
 * false.
 * @param {string} path
 * @param {(progress: Progress) => void} onProgress
 * @param {{query?: Record<string, string>, shouldContinue?: () => boolean}} [options]
 */
export async function pollUntilReady(path, onProgress, { query, shouldContinue = () => true } = {}) {
  while (shouldContinue()) {
    const payload = await getJson(path, query);
    if (!shouldContinue()) break;
    if (!payload.progress) return payload;
    onProgress(payload.progress);
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
  }
  return null;
}

/**
 * Send `fields` as JSON to `api/<path>`. If the server requires confirmation, ask the player and resend.
 * Return null if they decline. A rejection or a confirmation drops the queued actions.
 * @param {string} path
 * @param {object} [fields]
 * @param {Record<string, string>} [query]
 * @returns {Promise<any>}
 */
export async function postJson(path, fields = {}, query = {}) {
  const body = JSON.stringify(fields);
  const timer = setTimeout(() => setWaiting(true), BUSY_DELAY_MS);
  let payload;
  try {
    // The server would close the connection without a response.
    if (new Blob([body]).size >= MAX_REQUEST_BYTES) throw new RequestError(REQUEST_TOO_LARGE_MESSAGE);
    const options = { method: "POST", headers: { "Content-Type": "application/json" }, body };
    payload = await fetchJson(buildUrl(`api/${path}`, query), options);
  } catch (error) {
    dropQueuedActions();
    throw error;
  } finally {
    clearTimeout(timer);
    setWaiting(false);
  }
  if (!payload.confirmation) return payload;
  dropQueuedActions();
  return (await askConfirmation(payload.confirmation))
    ? postJson(path, { ...fields, confirmed: true }, query)
    : null;
}

/** @type {(() => unknown)[]} */
const actionQueue = [];
let isBusy = false;
let isInterrupted = false; // Set until the running action ends, if the actions behind it must not run.

/**
 * Run `action` after all earlier actions, so that fast input is not lost. While the waiting notice is
 * visible, drop it instead, so that clicks do not accumulate.
 * @param {() => unknown} action
 */
export async function enqueueAction(action) {
  if (!getElement("waiting").hidden) return;
  actionQueue.push(action);
  if (isBusy) return;
  isBusy = true;
  try {
    while (actionQueue.length && !isInterrupted) await actionQueue.shift()?.();
  } finally {
    actionQueue.length = 0;
    isBusy = isInterrupted = false;
  }
}

/**
 * Drop every action that is queued before the running one ends. Call this when that action is rejected or
 * opens a dialog, since the later input assumed that it would succeed.
 */
export function dropQueuedActions() {
  isInterrupted = isBusy;
}

/** Return whether all queued actions have finished. */
export const isIdle = () => !isBusy;

/** @param {boolean} isWaiting */
function setWaiting(isWaiting) {
  getElement("waiting").hidden = !isWaiting;
  document.body.classList.toggle("waiting", isWaiting);
  if (isWaiting) actionQueue.length = 0;
}

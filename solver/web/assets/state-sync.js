// Synchronizes a page with the server's state: sends the player's actions and polls for changes.

import { getJson, isIdle, postJson, RequestError } from "./client.js";

const POLL_INTERVAL_MS = { idle: 2000, pending: 120 };

/**
 * @template State
 * @typedef {object} SyncListener
 * @property {(state: State, isNewRevision: boolean) => void} onState called when the state changes
 * @property {(error: RequestError | null) => void} onError called with null when polling recovers
 * @property {(state: State) => unknown} isPending truthy while a background task runs, to poll faster
 */

/** @template {{revision: number}} State */
export class StateSync {
  #actionCount = 0; // Detects a poll response that a later action made stale.
  #hasPollFailed = false;
  #pollTimer = 0;
  #path;
  #query;
  #listener;

  /**
   * Start polling `api/<path>`. Actions are posted to `api/<path>/<action>`.
   * @param {string} path
   * @param {State} state
   * @param {SyncListener<State>} listener
   * @param {Record<string, string>} [query]
   */
  constructor(path, state, listener, query = {}) {
    this.state = state;
    this.#path = path;
    this.#query = query;
    this.#listener = listener;
    addEventListener("pageshow", (event) => event.persisted && this.#poll());
    document.addEventListener("visibilitychange", () => this.#poll());
    this.#schedulePoll();
  }

  /**
   * Post `action` with `fields`, then apply the returned state or follow the returned URL.
   * @param {string} action
   * @param {object} [fields]
   */
  async send(action, fields = {}) {
    try {
      const payload = await this.post(`${this.#path}/${action}`, fields);
      if (payload?.url) location.assign(payload.url);
      else if (payload) this.#applyState(payload.state);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.#listener.onError(error);
    }
  }

  /**
   * Call `postJson` with the current revision, unless `fields` has one. If the server rejects the request
   * and returns its state, apply that state before throwing.
   * @param {string} path
   * @param {object} fields
   */
  async post(path, fields) {
    this.#actionCount += 1;
    try {
      return await postJson(path, { revision: this.state.revision, ...fields }, this.#query);
    } catch (error) {
      if (error instanceof RequestError && error.payload.state) this.#applyState(error.payload.state);
      throw error;
    }
  }

  /** @param {State} state */
  #applyState(state) {
    const previousState = this.state;
    this.state = state;
    // A redundant redraw could replace a button during a press.
    if (JSON.stringify(state) !== JSON.stringify(previousState))
      this.#listener.onState(state, state.revision !== previousState.revision);
    this.#schedulePoll();
  }

  #schedulePoll() {
    clearTimeout(this.#pollTimer);
    const delay = this.#listener.isPending(this.state) ? POLL_INTERVAL_MS.pending : POLL_INTERVAL_MS.idle;
    this.#pollTimer = setTimeout(() => this.#poll(), delay);
  }

  /** Fetch the state, which another tab, a finished task or a server restart may have changed. */
  async #poll() {
    this.#schedulePoll();
    if (document.hidden || !isIdle()) return;
    const actionCountAtStart = this.#actionCount;
    try {
      const { state } = await getJson(this.#path, this.#query);
      if (this.#actionCount !== actionCountAtStart || state.revision < this.state.revision) return;
      this.#applyState(state);
      if (this.#hasPollFailed) this.#listener.onError(null);
      this.#hasPollFailed = false;
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.#hasPollFailed = true;
      this.#listener.onError(error);
    }
  }
}

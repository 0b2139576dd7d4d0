// DOM helpers that all pages use.

/** @import { Progress } from "./types.js" */

/**
 * Return the element with this `id`. Throw if there is none.
 * @param {string} id
 */
export function getElement(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`no element has id="${id}"`);
  return element;
}

/** Parse the JSON that the server embedded in the page. */
export const readPageData = () => JSON.parse(getElement("data").textContent ?? "");

/**
 * Create a `tag` element and append it to `parent`. Pass text as `textContent`, so it is never parsed as
 * HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function appendElement(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/**
 * Set the text of `element`, and hide the element if `text` is empty.
 * @param {HTMLElement} element
 * @param {string | null | undefined} text
 */
export function setText(element, text) {
  // A rewrite makes screen readers repeat it.
  if (element.textContent !== (text ?? "")) element.textContent = text ?? "";
  element.hidden = !text;
}

/**
 * Replace the content of `element` with a message and a progress bar, which is indeterminate if `total` <= 1.
 * @param {HTMLElement} element
 * @param {Progress} progress
 */
export function showProgress(element, { message, done, total }) {
  element.textContent = message;
  appendElement(element, "progress", total > 1 ? { max: total, value: done } : {});
}

// The Record page's charts: win rates on one axis, and the points lost in each game and stage.

import { appendElement } from "../../../rendering/assets/dom.js";

/** @typedef {{name: string, description: string, countText: string, rate: number, low: number, high: number, label: string, isUser: boolean}} RateEstimate */
/** @typedef {{lostPoints: number[], label: string, url: string}} Bar the points lost in each stage */

/**
 * Return round tick values from 0 that reach `maxValue` in at most five steps.
 * @param {number} maxValue
 */
function computeTicks(maxValue) {
  const step = [1, 2, 5, 10, 20, 50, 100, 200, 500].find((candidate) => 5 * candidate >= maxValue) ?? 1000;
  return Array.from({ length: Math.max(1, Math.ceil(maxValue / step)) + 1 }, (_, index) => index * step);
}

/**
 * Return `value` as a CSS percentage of an axis that ends at the largest of `ticks`.
 * @param {number} value
 * @param {number[]} ticks
 */
const formatAxisOffset = (value, ticks) => `${(100 * value) / Math.max(...ticks)}%`;

/**
 * Draw each rate with its confidence interval, and a line at `claimedRate` (0 to 1) if it is set.
 * @param {HTMLElement} element
 * @param {RateEstimate[]} rates
 * @param {number | null} claimedRate
 */
export function drawRates(element, rates, claimedRate) {
  const ticks = computeTicks(100 * Math.max(claimedRate ?? 0, ...rates.map(({ high }) => high)) - 1e-9);
  const formatRateOffset = (/** @type {number} */ rate) => formatAxisOffset(100 * rate, ticks);
  element.replaceChildren();
  element.style.setProperty("--tick", formatAxisOffset(ticks[1], ticks));
  for (const { name, description, countText, rate, low, high, label, isUser } of rates) {
    const row = appendElement(element, "div", { className: `rate ${isUser ? "own" : ""}` });
    const title = appendElement(row, "span");
    appendElement(title, "b", { textContent: `${name} ` });
    appendElement(title, "small", { className: "games soft", textContent: countText });
    appendElement(row, "span", { textContent: label });
    if (description) appendElement(row, "small", { className: "who soft", textContent: description });
    const scale = appendElement(row, "div", { className: "scale" });
    Object.assign(appendElement(scale, "div", { className: "interval" }).style, {
      left: formatRateOffset(low),
      width: formatRateOffset(high - low),
    });
    appendElement(scale, "div", { className: "point" }).style.left = formatRateOffset(rate);
    if (claimedRate)
      appendElement(scale, "div", { className: "claim" }).style.left = formatRateOffset(claimedRate);
  }
  const axis = appendElement(element, "div", { className: "axis soft" });
  for (const tick of ticks)
    appendElement(axis, "span", { textContent: `${tick}%` }).style.left = formatAxisOffset(tick, ticks);
}

/**
 * Draw a stacked bar for each game in `element`, and the grid lines in `gridElement`.
 * @param {HTMLElement} gridElement
 * @param {HTMLElement} element
 * @param {Bar[]} bars
 */
export function drawBars(gridElement, element, bars) {
  const ticks = computeTicks(Math.max(5, ...bars.map(({ lostPoints }) => computeSum(lostPoints))));
  gridElement.replaceChildren();
  element.replaceChildren();
  for (const tick of ticks) {
    const gridLine = appendElement(gridElement, "div");
    gridLine.style.bottom = formatAxisOffset(tick, ticks);
    appendElement(gridLine, "span", { className: "soft", textContent: `${tick}` });
  }
  for (const { lostPoints, label, url } of bars) {
    // Not focusable: the game list has the same links for keyboard users.
    const bar = appendElement(element, "a", { href: url, title: label, ariaLabel: label, tabIndex: -1 });
    lostPoints.forEach((points, stage) => {
      appendElement(bar, "div", { className: `stage${stage}` }).style.height = formatAxisOffset(
        points,
        ticks,
      );
    });
  }
}

/**
 * Draw the mean points lost in each stage. The chart is also the legend of the bars' colors.
 * @param {HTMLElement} element
 * @param {{name: string, points: number}[]} stages
 */
export function drawStages(element, stages) {
  const axisValues = [1, ...stages.map(({ points }) => points)];
  stages.forEach(({ name, points }, stage) => {
    appendElement(element, "span", { textContent: name });
    appendElement(element, "div", { className: `stage${stage}` }).style.width = formatAxisOffset(
      points,
      axisValues,
    );
    appendElement(element, "b", { textContent: `${points.toFixed(1)} a game` });
  });
}

/** @param {number[]} values */
export const computeSum = (values) => values.reduce((sum, value) => sum + value, 0);

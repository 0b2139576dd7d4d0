// Text listings of stacks, of which the table shows only the top card.

import { appendElement } from "../dom.js";
import { formatShortName, isRed, UNKNOWN } from "./cards.js";

/** @import { Layout, Scene } from "../types.js" */

/**
 * Fill `element` with the cards of each stack, and hide it if there are none. `skipsUnknownPiles` omits
 * stacks with no known card under the top one.
 * @param {HTMLElement} element
 * @param {Layout} layout
 * @param {Scene} scene
 * @param {boolean} [skipsUnknownPiles]
 */
export function renderStacks(element, layout, scene, skipsUnknownPiles = false) {
  element.replaceChildren();
  layout.piles.forEach((pile, index) => {
    const cards = scene.piles[index].cardIds.map((cardId) => layout.cards[cardId]).reverse();
    if (pile.kind !== "stack" || (skipsUnknownPiles && cards.slice(1).every((card) => card === UNKNOWN)))
      return;
    const listing = appendElement(element, "p", { textContent: `${pile.label}, from the top: ` });
    for (const card of cards)
      appendElement(listing, "span", {
        className: isRed(card) ? "red" : "",
        textContent: formatShortName(card),
      });
    if (!cards.length) listing.append("empty");
  });
  element.hidden = !element.children.length;
}

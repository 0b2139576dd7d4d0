// Card names and SVG faces. A card is suit * 13 + rank, or a constant below. The view box is 100 by 140.
export const UNKNOWN = -1;
export const EMPTY_SLOT = -2; // An empty slot that accepts a card.
export const SUITLESS = 52; // SUITLESS + rank is a card whose suit is irrelevant.
export const RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"];
export const SUITS = ["♠", "♥", "♦", "♣"];
const SUIT_NAMES = ["spades", "hearts", "diamonds", "clubs"];
// Pip heights (0 to 1) for ranks 2 to 10, as [side columns, middle column].
// biome-ignore format: one entry for each rank
const PIPS = [
  [[], [0, 1]], [[], [0, 0.5, 1]], [[0, 1], []], [[0, 1], [0.5]], [[0, 0.5, 1], []], [[0, 0.5, 1], [0.25]],
  [[0, 0.5, 1], [0.25, 0.75]], [[0, 1 / 3, 2 / 3, 1], [0.5]], [[0, 1 / 3, 2 / 3, 1], [1 / 6, 5 / 6]],
];

export const getRank = (/** @type {number} */ card) => card % 13;
export const getSuit = (/** @type {number} */ card) => Math.floor(card / 13);
export const isRed = (/** @type {number} */ card) => [1, 2].includes(getSuit(card));

/**
 * Return a name such as "Q♥", or "?" for an unknown card or an empty slot.
 * @param {number} card
 */
export function formatShortName(card) {
  if (card < 0) return "?";
  return RANKS[getRank(card)] + (card < SUITLESS ? `${SUITS[getSuit(card)]}\ufe0e` : "");
}

/**
 * Return a name for screen readers, such as "Q of hearts".
 * @param {number} card
 */
export function formatLongName(card) {
  if (card < 0) return card === EMPTY_SLOT ? "no card" : "unknown card";
  return RANKS[getRank(card)] + (card < SUITLESS ? ` of ${SUIT_NAMES[getSuit(card)]}` : "");
}

/**
 * Return SVG that draws the symbol with id `name`, centered at (`x`, `y`).
 * @param {string} name
 * @param {number} x
 * @param {number} y
 * @param {number} size
 */
function renderSymbol(name, x, y, size) {
  return `<use href="#${name}" x="${x - size / 2}" y="${y - size / 2}" width="${size}" height="${size}"/>`;
}

/**
 * Return SVG for the pips or the court emblem of a card.
 * @param {number} rank
 * @param {string} suit
 */
function renderCenter(rank, suit) {
  if (rank === 0) return renderSymbol(suit, 50, 84, 56);
  if (rank >= 10) {
    const frame = '<rect class="frame" x="13" y="43" width="74" height="87" rx="4"/>';
    return frame + renderSymbol(`court${rank}`, 50, 68, 56) + renderSymbol(suit, 50, 108, 32);
  }
  const [sides, middle] = PIPS[rank - 1];
  /** @param {number} x @param {number[]} heights */
  const renderPips = (x, heights) =>
    heights.map((height) => renderSymbol(suit, x, 54 + 67 * height, 20)).join("");
  return renderPips(24, sides) + renderPips(50, middle) + renderPips(76, sides);
}

/**
 * Return the SVG face of `card`. It holds a detailed variant and one for small cards, with a larger index and
 * a single pip; the style sheet displays one of them.
 * @param {number} card
 */
export function renderFace(card) {
  if (card === UNKNOWN) return '<svg viewBox="0 0 100 140"><text x="8" y="36">?</text></svg>';
  if (card === EMPTY_SLOT) return "";
  if (card >= SUITLESS) {
    const court =
      getRank(card) >= 10 ? `<g class="court">${renderSymbol(`court${getRank(card)}`, 50, 106, 56)}</g>` : "";
    return `<svg viewBox="0 0 100 140"><text class="bare" x="50" y="62">${formatShortName(card)}</text>${court}</svg>`;
  }
  const rank = getRank(card),
    suit = `suit${getSuit(card)}`;
  return `<svg viewBox="0 0 100 140">
    <g class="fine"><text x="7" y="30">${RANKS[rank]}</text>${renderSymbol(suit, 80, 19, 26)}${renderCenter(rank, suit)}</g>
    <g class="coarse"><text x="4" y="41">${RANKS[rank]}</text>${renderSymbol(suit, 79, 25, 36)}${renderSymbol(suit, 50, 95, 68)}</g>
  </svg>`;
}

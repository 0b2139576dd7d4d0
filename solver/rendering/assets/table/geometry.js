// Card sizes and positions. Lengths are in pixels unless noted.

import { getRank, UNKNOWN } from "./cards.js";

/** @import { PileContents, Layout, Scene } from "../types.js" */

export const PILE_PITCH = 1.1; // Distance between adjacent piles, in card widths.
export const TOP_MARGIN = 22; // Holds the pile labels.
export const BOTTOM_MARGIN = 8;

const SIDE_MARGIN = 6;
const CARD_ASPECT_RATIO = 1.4; // Height / width.
const [MIN_CARD_WIDTH, SMALL_CARD_WIDTH, MAX_CARD_WIDTH] = [32, 50, 120]; // A small card has a larger index.
const MIN_CARD_WIDTH_WITHOUT_COLUMNS = 22; // Such a layout has no column to compress instead.
const LOW_TABLE_HEIGHT = 420;
// In cards. Space is reserved from the start so that the card size is stable.
const RESERVED_COLUMN_LENGTH = 16;

// The visible fraction of a covered card's height. `tight` is the minimum that shows a face-up card's index.
const LARGE_GAPS = { normal: 0.3, tight: 0.225 };
const SMALL_GAPS = { normal: 0.38, tight: 0.31 };
const FACE_DOWN_GAPS = { normal: 0.11, tight: 0.045 };
const MIN_FACE_UP_GAP = 10; // Minimum touch target. A column that still does not fit makes the table scroll.

/**
 * @typedef {object} Geometry
 * @property {number} width of a card
 * @property {number} height of a card
 * @property {boolean} isSmall
 * @property {number} tableWidth
 * @property {number} maxBottom the lowest y that cards can reach without scrolling
 * @property {{left: number, top: number}[]} origins the top left corner of each pile
 */

/** @param {number[]} numbers */
const computeSum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/**
 * Compute the pile positions and the largest card size at which the tallest column of `scenes` fits
 * `viewport`. If `reveal` is set, face-down cards need as much space as face-up ones.
 * @param {Layout} layout
 * @param {Scene[]} scenes
 * @param {{width: number, height: number}} viewport
 * @param {boolean} reveal
 * @returns {Geometry}
 */
export function computeGeometry({ piles }, scenes, viewport, reveal) {
  const isLow = viewport.height < LOW_TABLE_HEIGHT && viewport.width > LOW_TABLE_HEIGHT;
  const origins = isLow && piles.some((pile) => pile.kind === "column") ? movePilesToSide(piles) : piles;
  const widthInCards = Math.max(...origins.map((origin) => origin.x)) * PILE_PITCH + 1;
  /** @param {number} gap */
  const computeCardWidth = (gap) => {
    /** @param {PileContents} contents */
    const computeFanHeight = ({ cardIds, faceDownCount }) =>
      (cardIds.length - 1) * gap - (reveal ? 0 : faceDownCount * (gap - FACE_DOWN_GAPS.tight));
    /** @param {number} index */
    const computeMaxFanHeight = (index) =>
      Math.max(
        (RESERVED_COLUMN_LENGTH - 1) * gap,
        ...scenes.map((scene) => computeFanHeight(scene.piles[index])),
      );
    const heightInCards = Math.max(
      ...piles.map(
        (pile, index) => origins[index].y + 1 + (pile.kind === "column" ? computeMaxFanHeight(index) : 0),
      ),
    );
    return (viewport.height - TOP_MARGIN - BOTTOM_MARGIN) / heightInCards / CARD_ASPECT_RATIO;
  };
  const largeWidth = computeCardWidth(LARGE_GAPS.tight);
  const fittingWidth =
    largeWidth >= SMALL_CARD_WIDTH
      ? largeWidth
      : Math.min(computeCardWidth(SMALL_GAPS.tight), SMALL_CARD_WIDTH - 1);
  const minWidth = piles.some((pile) => pile.kind === "column")
    ? MIN_CARD_WIDTH
    : MIN_CARD_WIDTH_WITHOUT_COLUMNS;
  const width = Math.min(
    (viewport.width - 2 * SIDE_MARGIN) / widthInCards,
    Math.max(fittingWidth, minWidth),
    MAX_CARD_WIDTH,
  );
  const height = width * CARD_ASPECT_RATIO;
  return {
    width,
    height,
    isSmall: width < SMALL_CARD_WIDTH,
    tableWidth: widthInCards * width,
    maxBottom: viewport.height - BOTTOM_MARGIN,
    origins: origins.map(({ x, y }, index) => {
      // Space for the column number under the top row.
      const minTop = y && piles[index].kind === "column" ? TOP_MARGIN + height : 0;
      return { left: x * PILE_PITCH * width, top: TOP_MARGIN + Math.max(y * height, minTop) };
    }),
  };
}

/**
 * Return pile positions for a low viewport, with the piles above the columns moved to the left side.
 * @param {Layout["piles"]} piles
 */
function movePilesToSide(piles) {
  const homes = piles.filter((pile) => pile.kind === "home");
  return piles.map((pile) => {
    if (pile.kind === "column") return { x: pile.x + 1.2, y: 0 };
    return { x: 0, y: homes.includes(pile) ? 1.3 + homes.indexOf(pile) * SMALL_GAPS.tight : 0 };
  });
}

/**
 * Compute the y offset of each of `cards` from the origin of its column. A tall column is compressed in
 * stages, each only as far as needed: to the tight gaps, then the inner cards of runs (whose index is
 * redundant), then all.
 * @param {Geometry} geometry
 * @param {number} pileIndex
 * @param {number[]} cards
 * @param {number} faceDownCount
 * @param {boolean} reveal
 */
export function computeCardOffsets(
  { height, isSmall, maxBottom, origins },
  pileIndex,
  cards,
  faceDownCount,
  reveal,
) {
  const { normal, tight } = isSmall ? SMALL_GAPS : LARGE_GAPS;
  /** @param {number} index */
  const continuesRun = (index) =>
    index > faceDownCount && cards[index - 1] === cards[index] + 1 && getRank(cards[index - 1]) > 0;
  const gapsByStage = cards.slice(0, -1).map((card, index) => {
    if (index < faceDownCount && !(reveal && card !== UNKNOWN)) {
      return [FACE_DOWN_GAPS.normal, FACE_DOWN_GAPS.tight, FACE_DOWN_GAPS.tight, FACE_DOWN_GAPS.tight].map(
        (gap) => gap * height,
      );
    }
    const runGap = continuesRun(index) && continuesRun(index + 1) ? 0 : tight;
    return [normal, tight, runGap, 0].map((gap) => Math.max(gap * height, MIN_FACE_UP_GAP));
  });
  const availableHeight = maxBottom - origins[pileIndex].top - height;
  let gaps = gapsByStage.map((stages) => stages[0]);
  for (const stage of [1, 2, 3]) {
    const nextGaps = gapsByStage.map((stages) => stages[stage]);
    const fraction = Math.min(
      Math.max(computeSum(gaps) - availableHeight, 0) / (computeSum(gaps) - computeSum(nextGaps) || 1),
      1,
    );
    gaps = gaps.map((gap, index) => gap + fraction * (nextGaps[index] - gap));
  }
  return cards.map((_, index) => computeSum(gaps.slice(0, index)));
}

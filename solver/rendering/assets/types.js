// Types of the table data built by `solver/rendering/scenes.py` and `solver/web/gestures.py`.

/**
 * The position of a pile: `x` in card widths from the left, `y` in card heights from the top.
 * @typedef {{x: number, y: number, label: string, kind: "column" | "place" | "stack" | "home"}} Pile
 */

/**
 * The data shared by all scenes of a game. A card id is an index into `cards`, constant for the whole game.
 * @typedef {object} Layout
 * @property {number[]} cards suit * 13 + rank, or UNKNOWN, by card id
 * @property {Pile[]} piles
 * @property {[number, number]} exit the position at which just-removed cards are drawn
 */

/**
 * The cards of one pile, bottom first, and the number of them that are face down.
 * @typedef {{cardIds: number[], faceDownCount: number}} PileContents
 */

/**
 * The table after a move.
 * @typedef {object} Scene
 * @property {PileContents[]} piles
 * @property {string} move empty at the start
 * @property {string} description the move as a sentence in the past tense, with no full stop
 * @property {string} note state that the cards do not show, such as the score
 * @property {number[]} removed the ids of the cards that the move removed from play
 */

/** @typedef {Omit<Scene, "piles"> & {piles: Record<number, PileContents>}} PackedScene with only the changed piles */

/** @typedef {{source: number, count: number}} CardSlice the top `count` cards of the pile with index `source` */

/** @typedef {CardSlice & {target: number | null, move: string}} Gesture a legal move; a tap if `target` is null */

/**
 * The stock's move: a deal, a draw or a recycle.
 * @typedef {object} StockAction
 * @property {string} move
 * @property {string | null} illegalReason null if the move is legal
 * @property {boolean} turnsOneCard if true, rapid repeated presses are treated as intentional
 */

/** @typedef {{gestures: Gesture[], stockAction: StockAction | null}} AvailableActions gestures are sorted by auto-move rank, best first */

/** @typedef {{move: string} | (CardSlice & {target: number | null})} MoveInput a legal move, or a gesture that matches none */

/** @typedef {{outcome: string, text: string}} EndingText */

/** @typedef {{message: string, done: number, total: number}} Progress `total` is 0 if unknown */

export {};

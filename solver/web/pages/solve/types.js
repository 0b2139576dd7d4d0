// Types of the study data built by `solver/web/studies/view_model.py`.

/** @import { EndingText, Layout, AvailableActions, PackedScene, Progress } from "../../../rendering/assets/types.js" */

/**
 * @typedef {object} KeypadState
 * @property {string} prompt
 * @property {number[]} availableCounts the number of unassigned copies of each card
 * @property {number[]} suits the suits to select from; empty if the rank is sufficient
 * @property {boolean} hasCardKeys whether each card of the two `suits` has a key of its own
 * @property {number | null} nextInRun the rank implied when only a suit is entered
 * @property {number | null} stackIndex the stack that holds the cursor, whose cards are listed
 * @property {boolean} isEnabled whether there is a location for the next card
 */

/** @typedef {{name: string, label: string, value: number, range: [number, number]}} Counter */

/**
 * The editor of pile sizes and counters, for entering a game in progress.
 * @typedef {object} PileEditorState
 * @property {number | null} faceDownCount of the cursor's column; null if the cursor is not in a column
 * @property {number} maxFaceDown
 * @property {Counter[]} counts
 * @property {Record<number, string>} columnCounts the face-down and face-up card counts, by pile index
 */

/** @typedef {{pile: number, height: number, label: string}} SwapOffer */

/**
 * @typedef {object} Line
 * @property {string} label the line's expected result
 * @property {string} shortLabel the same, abbreviated for the list of lines
 * @property {string[]} moves in move notation
 * @property {string} firstMoveText
 * @property {{text: string, moveCount: number}[]} steps
 */

/**
 * @typedef {object} Answer
 * @property {"won" | "likely" | "unknown" | "unlikely" | "unwinnable"} outcome
 * @property {string} question
 * @property {string} headline
 * @property {string[]} details
 * @property {[number, number, number] | null} sampleCounts won, undecided and proved lost
 * @property {Line[]} lines best first
 * @property {string} noLineText shown if `lines` is empty
 * @property {number | null} undoCount the recommended number of moves to undo
 * @property {{rules: object, label: string} | null} relaxedRule
 * @property {boolean} canShorten
 * @property {boolean} isRefining whether a running search may still change this answer
 * @property {boolean} canSearchLonger
 */

/**
 * @typedef {object} State
 * @property {number} revision
 * @property {string} title
 * @property {string} subtitle
 * @property {Layout} layout
 * @property {PackedScene[]} scenes the scene before the last move, if it is to be highlighted, and the current one
 * @property {number | null} cursorCardId the id of the card that the keypad sets
 * @property {boolean} showsFaceDownCards
 * @property {AvailableActions | null} actions
 * @property {KeypadState | null} keypad
 * @property {boolean} isEditing
 * @property {PileEditorState | null} pileEditor
 * @property {EndingText | null} ending
 * @property {number} ply the number of `moves` that are played
 * @property {string[]} moves
 * @property {string[]} playedSteps the line that was just followed, for the player to copy
 * @property {string[]} variations
 * @property {boolean} hasNextBoard
 * @property {boolean} canEnterStock
 * @property {string[]} notes
 * @property {Answer | null} answer
 * @property {Progress | null} progress
 */

/** @typedef {(action: string, fields?: object) => unknown} DispatchAction queues a request */

export {};

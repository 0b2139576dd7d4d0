/** @import { PileContents, PackedScene, Scene } from "../types.js" */

/**
 * Expand delta-encoded scenes, so that each has all its piles.
 * @param {PackedScene[]} packed
 * @returns {Scene[]}
 */
export function unpackScenes(packed) {
  /** @type {PileContents[]} */
  let piles = [];
  return packed.map((scene) => {
    piles = Object.assign([...piles], scene.piles);
    return { ...scene, piles };
  });
}

// Form fields that select a game and its rules. `solver/web/pages/new_game.py` defines and parses them.

import { appendElement } from "../../rendering/assets/dom.js";

/**
 * A select element or, if `choices` is empty, an optional number in `range`, or text if that is null.
 * @typedef {object} FormField
 * @property {string} name
 * @property {string} label
 * @property {unknown} value
 * @property {{value: unknown, label: string}[]} choices
 * @property {[number, number] | null} [range]
 * @property {boolean} [isCollapsed] whether it is listed under "More rules"
 */

/** @typedef {{name: string, title: string, rules: FormField[]}} GameForm */

/** @param {HTMLElement} parent @param {string} text */
export function addLabel(parent, text) {
  const label = appendElement(parent, "label", { className: "field" });
  appendElement(label, "span", { textContent: text });
  return label;
}

/**
 * Append `field` to `parent`. Return a function that reads its value, which is undefined for an empty input.
 * @param {HTMLElement} parent
 * @param {FormField} field
 * @returns {() => unknown}
 */
export function addField(parent, { name, label, value, choices, range }) {
  if (!choices.length && range === null) {
    const properties = { name, type: "text", value: String(value), autocapitalize: "off", spellcheck: false };
    const input = appendElement(addLabel(parent, label), "input", properties);
    return () => input.value || undefined;
  }
  if (!choices.length) {
    const [min, max] = (range ?? []).map(String);
    const initialText = typeof value === "number" ? String(value) : "";
    const input = appendElement(addLabel(parent, label), "input", {
      name,
      type: "number",
      min,
      max,
      value: initialText,
    });
    return () => input.value || undefined;
  }
  const select = appendElement(addLabel(parent, label), "select", { name });
  for (const choice of choices)
    appendElement(select, "option", { textContent: choice.label, selected: choice.value === value });
  return () => choices[select.selectedIndex].value;
}

/**
 * Append the rule fields of `game`. Return a function that reads the selected rules.
 * @param {HTMLElement} parent
 * @param {GameForm} game
 * @returns {() => Record<string, unknown>}
 */
export function addRuleFields(parent, { rules }) {
  const [mainSection, collapsedSection] = [
    appendElement(parent, "div"),
    appendElement(parent, "details", { hidden: !rules.some((rule) => rule.isCollapsed) }),
  ];
  appendElement(collapsedSection, "summary", { textContent: "More rules" });
  // The browser blocks submission silently if it cannot focus the invalid field.
  collapsedSection.addEventListener("invalid", () => (collapsedSection.open = true), true);
  const fields = rules.map((rule) => ({
    name: rule.name,
    read: addField(rule.isCollapsed ? collapsedSection : mainSection, rule),
  }));
  return () => Object.fromEntries(fields.map(({ name, read }) => [name, read()]));
}

/**
 * Show or hide `container`. Its hidden inputs are disabled, which exempts them from validation.
 * @param {HTMLElement} container
 * @param {boolean} isVisible
 */
export function setFieldsVisible(container, isVisible) {
  container.hidden = !isVisible;
  for (const input of container.querySelectorAll("input")) input.disabled = !isVisible;
}

/**
 * Append a game selector and each game's rule fields. Return a function that reads the selected game and
 * rules.
 * @param {HTMLElement} parent
 * @param {GameForm[]} games
 * @param {string} initialGame
 * @returns {() => {game: string, rules: Record<string, unknown>}}
 */
export function addGameFields(parent, games, initialGame) {
  const choices = games.map((game) => ({ value: game.name, label: game.title }));
  const gameSelector = appendElement(parent, "div");
  const readGame = addField(gameSelector, { name: "game", label: "Game", value: initialGame, choices });
  const forms = games.map((game) => {
    const container = appendElement(parent, "div");
    return { game: game.name, container, readRules: addRuleFields(container, game) };
  });
  const showSelectedForm = () => {
    for (const { game, container } of forms) setFieldsVisible(container, game === readGame());
  };
  gameSelector.onchange = showSelectedForm;
  showSelectedForm();
  return () => {
    const [{ game, readRules }] = forms.filter((form) => !form.container.hidden);
    return { game, rules: readRules() };
  };
}

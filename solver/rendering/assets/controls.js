// Button and keyboard bindings that run one action per press.

const DOUBLE_PRESS_LIMITS = { milliseconds: 400, pixels: 24 };

/** @type {{event: PointerEvent, control: Element | null} | null} */
let lastPress = null;
let lastReleaseTime = -Infinity;
let isSecondPress = false;
let isMisdirected = false;
let hasTabbed = false;

/** Return whether the latest press is the second of a double click or double tap. */
export const isDoublePress = () => isSecondPress;

/** @param {{target: EventTarget | null}} event */
const findControl = ({ target }) => (target instanceof Element ? target.closest("button, a, .table") : null);

/** @param {Event} event */
function cancelEvent(event) {
  event.preventDefault();
  event.stopPropagation();
}

// The first click of a double click may open or close a dialog, or replace a button.
// Cancel the second click, which would activate whatever is now under the pointer.
addEventListener(
  "pointerdown",
  (event) => {
    const previousEvent = lastPress?.event;
    const distance = previousEvent
      ? Math.hypot(event.clientX - previousEvent.clientX, event.clientY - previousEvent.clientY)
      : Infinity;
    isSecondPress =
      event.timeStamp - lastReleaseTime < DOUBLE_PRESS_LIMITS.milliseconds &&
      distance < DOUBLE_PRESS_LIMITS.pixels;
    const currentElement =
      previousEvent && document.elementFromPoint(previousEvent.clientX, previousEvent.clientY);
    // If not, an adjacent control was intended.
    const hasChanged = findControl({ target: currentElement ?? null }) !== lastPress?.control;
    isMisdirected = isSecondPress && hasChanged && findControl(event) !== lastPress?.control;
    lastPress = { event, control: findControl(event) };
    hasTabbed = false;
    if (isMisdirected) cancelEvent(event);
  },
  true,
);
addEventListener("pointerup", (event) => (lastReleaseTime = event.timeStamp), true);
addEventListener("click", (event) => event.detail && isMisdirected && cancelEvent(event), true);

/**
 * Call `action` when `button` is clicked. A double click counts once unless `isRepeatable` is set.
 * @param {HTMLElement} button
 * @param {(event: MouseEvent) => unknown} action
 * @param {{isRepeatable?: boolean}} [options]
 */
export function bindButton(button, action, { isRepeatable = false } = {}) {
  button.addEventListener(
    "click",
    (event) => (isRepeatable || !event.detail || !isDoublePress()) && action(event),
  );
}

/**
 * Bind `actions`, keyed by `event.key` with letters in lower case, while `isEnabled` returns true. Only the
 * arrow keys auto-repeat. Enter and Space activate a focused control only if it was reached by Tab, since a
 * click also moves the focus. An open dialog or a focused text field receives all keys.
 * @param {Record<string, (event: KeyboardEvent) => unknown>} actions
 * @param {() => boolean} [isEnabled]
 */
export function bindKeys(actions, isEnabled = () => true) {
  /** @param {KeyboardEvent} event */
  const handleKey = (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const target = /** @type {Element} */ (event.target);
    const isActivationKey = key === "Enter" || key === " ";
    hasTabbed ||= key === "Tab";
    if (!isEnabled() || target.matches("textarea, input:not([type=range], [type=checkbox])")) return;
    if (hasTabbed && target.matches("select")) return;
    if (event.repeat && isActivationKey) return event.preventDefault();
    if (event.altKey || event.ctrlKey || event.metaKey || document.querySelector("dialog[open]")) return;
    if (!Object.hasOwn(actions, key) || (isActivationKey && hasTabbed && target.matches("button, a, input")))
      return;
    event.preventDefault(); // Also on keyup, which is when Space activates a button.
    if (event.type === "keydown" && (!event.repeat || key.startsWith("Arrow"))) actions[key](event);
  };
  addEventListener("keydown", handleKey);
  addEventListener("keyup", handleKey);
}

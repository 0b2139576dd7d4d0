"""A driver that sends mouse, touch and keyboard events to a page through the DevTools protocol.

Events have timestamps from a simulated clock, so double clicks are recognized under any CPU load.
Every action, of the driver or of its `WaitingPage`, returns when the page is idle.
"""

import time

DESKTOP = {"viewport": {"width": 1100, "height": 680}}
PHONE = {"viewport": {"width": 320, "height": 568}, "has_touch": True}
MEDIUM_PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True}
PHONE_LANDSCAPE = {"viewport": {"width": 667, "height": 320}, "has_touch": True}

# The page blocks input once a request has taken 600 ms, which can happen on a loaded machine.
DISABLE_BUSY_TIMEOUT_SCRIPT = (
    "const wait = setTimeout; window.setTimeout = (callback, ms) => wait(callback, ms === 600 ? 60000 : ms);"
)
CARD_SELECTOR = "#felt div[role=img]"  # in order of card id; a card that was never drawn has no class
KEY_CODES = {"Enter": 13, " ": 32, "Escape": 27, "Tab": 9, "Backspace": 8}


class PageDriver:
    def __init__(self, page, start_app, has_touch, disables_busy_timeout):
        self.page, self._start_app, self._has_touch = page, start_app, has_touch
        self._cdp_session = page.cdp_session
        self._clock, self._pointer_position = time.time(), (0, 0)
        if disables_busy_timeout:
            page.add_init_script(DISABLE_BUSY_TIMEOUT_SCRIPT)

    def get_text(self, selector):
        return self.page.inner_text(selector)

    def wait_until_idle(self):
        self.page.wait_until_idle()

    # Coordinates

    def get_center(self, selector):
        box = self.page.locator(selector).first.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def get_card_point(self, pile_index, count=1):
        """Return a point on card `count` from the top of a pile of the Play page, or on its empty slot."""
        session = self._start_app.current.session
        piles, card_ids = session.frames[-1].layout.piles, session.frames[-1].card_ids[pile_index]
        slot_index = sum(pile.kind != "place" for pile in piles[:pile_index])
        return self.page.evaluate(
            """([selector, index, offsetY]) => {
                const box = document.querySelectorAll(selector)[index].getBoundingClientRect();
                return [box.x + box.width / 2, box.y + (offsetY ?? box.height / 3)];
            }""",
            [CARD_SELECTOR, card_ids[-count], 5 if count > 1 else None]
            if card_ids
            else [".slot", slot_index, None],
        )

    def get_move_points(self, move):
        """Return the source and target points of `move`. The target is None if the move is a tap."""
        gestures = self._start_app.current.state["actions"]["gestures"]
        source, count, target = next(
            (gesture["source"], gesture["count"], gesture["target"])
            for gesture in gestures
            if gesture["move"] == move
        )
        return self.get_card_point(source, count), None if target is None else self.get_card_point(target)

    # Mouse and touch input

    def press_pointer(self, point, delay_seconds=1.0, click_count=1):
        # Chromium clamps a timestamp from before the page load to 0, so a first press skips to now.
        self._clock = (max(self._clock, time.time()) if click_count == 1 else self._clock) + delay_seconds
        self._dispatch_pointer_event("touchStart", "mousePressed", point, click_count)

    def move_pointer(self, point):
        (x, y), (end_x, end_y) = self._pointer_position, point
        for waypoint in ((x + end_x) / 2, (y + end_y) / 2), point:
            self._dispatch_pointer_event("touchMove", "mouseMoved", waypoint, 0)

    def release_pointer(self, click_count=1):
        self._clock += 0.1  # Without a pause, Chromium treats the touch as a fling.
        self._dispatch_pointer_event("touchEnd", "mouseReleased", self._pointer_position, click_count)

    def tap(self, target, tap_count=1, waits_until_idle=True, gap_seconds=0.05):
        """Tap `target`, a point or a selector, `tap_count` times. Each tap lasts 0.12 s."""
        if isinstance(target, str):
            self.page.locator(target).first.evaluate(
                "element => element.scrollIntoView({ block: 'nearest' })"
            )
        point = self.get_center(target) if isinstance(target, str) else target
        for count in range(1, tap_count + 1):
            self.press_pointer(point, 1.0 if count == 1 else gap_seconds, count)
            self.release_pointer(count)
            if waits_until_idle:
                self.wait_until_idle()

    def drag(self, start, end):
        self.press_pointer(start)
        self.move_pointer(end)
        self.release_pointer()
        self.wait_until_idle()

    def _dispatch_pointer_event(self, touch_type, mouse_type, point, click_count):
        self._clock, self._pointer_position = self._clock + 0.01, point
        coordinates = {"x": point[0], "y": point[1]}
        if self._has_touch:
            event = {"type": touch_type, "touchPoints": [] if touch_type == "touchEnd" else [coordinates]}
        else:
            buttons = int(mouse_type != "mouseReleased")
            event = {
                "type": mouse_type,
                **coordinates,
                "button": "left",
                "buttons": buttons,
                "clickCount": click_count,
            }
        kind = "Touch" if self._has_touch else "Mouse"
        self._cdp_session.send(f"Input.dispatch{kind}Event", {**event, "timestamp": self._clock})

    # Keyboard input

    def press_keys(self, *keys, repeat_count=0, waits_until_idle=True):
        """Press `keys` in order, each with `repeat_count` auto-repeats at one-second intervals."""
        self._clock = max(self._clock, time.time())
        for key in keys:
            text = {"text": "\r" if key == "Enter" else key} if len(key) == 1 or key == "Enter" else {}
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            for count in range(1 + repeat_count):
                self._clock += 1
                key_down = {
                    **event,
                    **text,
                    "type": "keyDown",
                    "autoRepeat": count > 0,
                    "timestamp": self._clock,
                }
                self._cdp_session.send("Input.dispatchKeyEvent", key_down)
                if waits_until_idle:
                    self.wait_until_idle()
            self._cdp_session.send(
                "Input.dispatchKeyEvent", {**event, "type": "keyUp", "timestamp": self._clock}
            )
            if waits_until_idle and key == " ":  # No other key acts when it is released.
                self.wait_until_idle()

    def paste(self, text):
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
        self.page.keyboard.press("ControlOrMeta+v")

    def follow_link(self, selector):
        """Tap `selector`, which must cause a navigation."""
        with self.page.expect_navigation():
            self.tap(selector)

    # Layout checks

    def list_clipped_elements(self, selector):
        """Return the visible matches of `selector` that overflow a container or clip their content."""
        return self.page.eval_on_selector_all(
            selector,
            """(all) => all.filter((element) => {
                if (!element.checkVisibility()) return false;
                const box = element.getBoundingClientRect();
                for (let ancestor = element.parentElement; ancestor; ancestor = ancestor.parentElement) {
                    const { overflow } = getComputedStyle(ancestor);
                    if (ancestor.parentElement && overflow === "visible") continue;
                    const { left, top, right, bottom } = ancestor.getBoundingClientRect();
                    const excessX = Math.max(left - box.left, box.right - right);
                    const excessY = Math.max(top - box.top, box.bottom - bottom);
                    if (Math.max(excessX, excessY) > 1) return true;
                }
                const isTooTall = element.scrollHeight > element.clientHeight + 2;
                return element.clientWidth && (isTooTall || element.scrollWidth > element.clientWidth + 1);
            }).map((element) => element.id || element.className)""",
        )

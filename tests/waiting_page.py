"""A Playwright page whose actions return only when the page is idle, so that no read can race with them."""

lazy from playwright.sync_api import Error, FrameLocator, Keyboard, Locator, Mouse, Touchscreen

TIMEOUT_MS = 180_000  # A request may compile kernels.
MAX_NAVIGATION_COUNT = 10
ACTION_NAMES = frozenset(
    "goto reload go_back go_forward set_viewport_size click dblclick tap hover drag_to down up move wheel "
    "focus blur press press_sequentially type fill clear check uncheck set_checked select_option "
    "set_input_files dispatch_event".split()
)

# `StateSync` polls api/play and api/solve for ever, so a test must wait for a poll's effect by its selector.
INIT_SCRIPT = """{
    let [pendingCount, isUnloading] = [0, false];
    const trackCalls = (owner, name, isIgnored = () => false) => {
        const original = owner[name];
        owner[name] = function (...parameters) {
            const promise = original.apply(this, parameters);
            if (isIgnored(...parameters)) return promise;
            pendingCount += 1;
            return promise.finally(() => (pendingCount -= 1));
        };
    };
    trackCalls(window, "fetch", (url, options) => !options?.method && /api.(play|solve)[?]/.test(url));
    trackCalls(Response.prototype, "json");
    trackCalls(Blob.prototype, "arrayBuffer");
    AbortSignal.timeout = () => new AbortController().signal;
    navigation.addEventListener("navigate", ({ destination, downloadRequest }) => {
        isUnloading ||= !destination.sameDocument && downloadRequest === null;
    });

    // A transparent page has the same layout and hit testing, and is not rasterized.
    addEventListener("DOMContentLoaded", () => (document.documentElement.style.opacity = 0));

    const setTimer = setTimeout;
    const sleep = (milliseconds) => new Promise((resolve) => setTimer(resolve, milliseconds));
    // A closed dialog stays in the document until its `close` event.
    const isBusy = () =>
        document.readyState !== "complete" || isUnloading || pendingCount > 0 ||
        document.querySelector("dialog:not([open])");
    window.waitUntilIdle = async (timeoutMs) => {
        const deadline = performance.now() + timeoutMs;
        do {
            while (isBusy() && performance.now() < deadline) await sleep(4);
            await new Promise(requestAnimationFrame); // Resize observers run in the next frame.
            await sleep(0);
        } while (isBusy() && performance.now() < deadline);
        return !isBusy();
    };
}"""


class _WaitingProxy:
    """A proxy of a Playwright object that calls `wait_until_idle` after each method in `ACTION_NAMES`."""

    def __init__(self, target, wait_until_idle):
        self._target, self._wait_until_idle = target, wait_until_idle

    def __getattr__(self, name):
        attribute = getattr(self._target, name)
        if not callable(attribute):
            return self._wrap_result(attribute)

        def call_method(*arguments, **options):
            result = attribute(*arguments, **options)
            if name in ACTION_NAMES:
                self._wait_until_idle()
            return self._wrap_result(result)

        return call_method

    def _wrap_result(self, result):
        if isinstance(result, list):
            return list(map(self._wrap_result, result))
        has_actions = isinstance(result, Locator | FrameLocator | Keyboard | Mouse | Touchscreen)
        return _WaitingProxy(result, self._wait_until_idle) if has_actions else result


class WaitingPage(_WaitingProxy):
    """A new page in the browser context `context`, with the methods of Playwright's `Page`."""

    def __init__(self, context):
        page = context.new_page()
        super().__init__(page, self.wait_until_idle)
        page.set_default_timeout(TIMEOUT_MS)
        page.add_init_script(INIT_SCRIPT)
        self.cdp_session = context.new_cdp_session(page)

    def wait_until_idle(self):
        """Wait until all input is handled, no navigation or request is pending, and the page is laid out."""
        if self.url == "about:blank":  # A new page has not run `INIT_SCRIPT` yet.
            return
        # The click of a tap is sent after the touch is acknowledged. This event is queued behind that click.
        self.cdp_session.send("Input.dispatchKeyEvent", {"type": "keyUp", "key": "Unidentified"})
        for navigation_count in range(MAX_NAVIGATION_COUNT + 1):
            try:
                assert self._target.evaluate(f"waitUntilIdle({TIMEOUT_MS})"), f"{self.url} is still busy"
                return
            except Error:  # A navigation has destroyed the script's context, so wait in the next document.
                if navigation_count == MAX_NAVIGATION_COUNT:
                    raise

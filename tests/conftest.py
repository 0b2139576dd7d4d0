import gc
import os
import re
import shutil
import signal
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The headless shell has no browser window, which costs the others 3 s of CPU in each test.
BROWSER_NAMES = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"
# The tests of kernels, which `make bounds` runs unless they are marked `slow`.
BOUNDS_TEST_PATTERN = re.compile(
    r"tests/(core/jit/|envs/|games/test_contract|games/(spider|pyramid)/(?!rules/|test_parsing))"
)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Like `filterwarnings` in pyproject.toml, but for the subprocesses that tests start.
os.environ["PYTHONWARNINGS"] = r"error:::/(solver|experiments)(\..*)?$/"

# A shell starts a background job with SIGINT ignored, which the tests' subprocesses would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_itemcollected(item):
    if BOUNDS_TEST_PATTERN.match(item.nodeid) and not item.get_closest_marker("slow"):
        item.add_marker("bounds")


def pytest_collection_finish():
    gc.freeze()  # Otherwise each full collection scans every module and test, and distorts measured times.


@pytest.fixture(scope="session", autouse=True)
def data_root(tmp_path_factory):
    """Redirect the user's data directory, so that no test or fixture touches the real one."""
    directory = tmp_path_factory.mktemp("data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(directory))
        yield directory


@pytest.fixture(autouse=True)
def data_directory(data_root, monkeypatch):
    """Give each test a separate data directory, which does not exist yet."""
    directory = data_root / uuid.uuid4().hex
    monkeypatch.setenv("XDG_DATA_HOME", str(directory))
    return directory


@pytest.fixture(scope="session")
def shared_directory():
    """Return the directory of external data next to the checkout; skip the test if it is absent."""
    directory = Path(__file__).parents[2] / "shared"
    if not directory.is_dir():
        pytest.skip("the outside data in ../shared is absent")
    return directory


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """Change to an empty temporary directory, which receives any default `--out`."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def browser():
    """Launch headless Chromium; skip the test if it or Playwright is not installed."""
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    path = next(filter(None, map(shutil.which, BROWSER_NAMES)), None)
    if path is None:
        pytest.skip("no Chromium on PATH")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        yield chromium
        chromium.close()

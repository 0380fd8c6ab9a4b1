import functools
import gc
import getpass
import os
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.configuration import set_hypothesis_home_dir

from support.effort import EFFORT
from support.home import Home
from support.schema import final_schema
from support.systems import MACOS, read_time_zone
from vibemem.store import opening
from vibemem.store.schema import schema_version
from vibemem.sync import cipher

pytest_plugins = ["support.models", "support.teams"]

# Even with no database it caches tables, by default in the current folder.
set_hypothesis_home_dir(Path(tempfile.gettempdir(), f"vibemem-hypothesis-{getpass.getuser()}"))
settings.register_profile(
    "vibemem",
    derandomize=EFFORT == 1,  # a long run is for finding something new
    print_blob=True,
    database=None,
    deadline=None,
    max_examples=50 * EFFORT,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("vibemem")


def pytest_configure():
    """A third of most tests is spent waiting for the disk, so their files stay in memory where there is room."""
    shared = "/dev/shm"
    is_usable = sys.platform == "linux" and os.access(shared, os.W_OK) and not os.statvfs(shared).f_flag & os.ST_NOEXEC
    if is_usable and EFFORT == 1 and shutil.disk_usage(shared).free > 1 << 30:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", shared)
    elif MACOS:  # its own temporary folder leaves no room in the 104 bytes of a socket's path
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", "/tmp")


def pytest_collection_finish():
    """Or each full collection would walk every module and every test."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def effort():
    """What the random tests multiply their number of rounds by. `VIBEMEM_TEST_EFFORT=50` gives the long versions."""
    return EFFORT


@pytest.fixture(scope="session", autouse=True)
def keys_stretched_once():
    """Deriving a key is slow on purpose, and every sync checks the passphrase in its environment."""
    with mock.patch.object(cipher, "stretch", functools.cache(cipher.stretch)):
        yield


@pytest.fixture(scope="session", autouse=True)
def migrations_run_once():
    """For a new database in this process. An upgrade, and any other process, takes the steps themselves."""
    script = final_schema()
    with mock.patch.object(opening, "apply_missing_steps", lambda db: schema_version(db) or db.execute(script)):
        yield


@pytest.fixture
def tmp_path(tmp_path_factory, request):
    """Not named after the test, whose words would turn up in what it looks for. It is kept if the test fails."""
    failures, folder = request.session.testsfailed, tmp_path_factory.mktemp("t")
    yield folder
    if request.session.testsfailed == failures:
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test runs in a home of its own, with a cleared environment."""
    home = Home(tmp_path / "home")
    monkeypatch.chdir(home.path)
    with home.active():
        read_time_zone()
        yield home


@pytest.fixture
def machine(tmp_path):
    """Makes further machines, by host name."""
    return lambda host: Home(tmp_path / host, host)

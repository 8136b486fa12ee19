import gc
import os
import tempfile

import pytest
from hypothesis import HealthCheck, settings

PLUGINS = ["sandbox", "server", "model", "claude", "terminal", "panes", "landing", "offline", "spending"]
PLUGINS += ["confined", "harnesses"]
# Every server comes through `runtime`. These fixtures install Paperclip, so --quick leaves their tests out.
INSTALLING = {"runtime", "claude"}
MEMORY, MEMORY_NEEDED = "/dev/shm", 8 * 2**30
pytest.register_assert_rewrite("tests.support")
pytest_plugins = [f"tests.support.{name}" for name in PLUGINS]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--full", action="store_true", help="also run fault matrices, mutation runs and campaigns"
    )
    parser.addoption("--quick", action="store_true", help="leave out slow tests and those of Paperclip")


@pytest.hookimpl(tryfirst=True)
def pytest_configure():
    """Most tests make and delete git repositories, and on a disk they wait for it. TMPDIR overrules this."""
    if "TMPDIR" not in os.environ and os.access(MEMORY, os.W_OK):
        found = os.statvfs(MEMORY)
        if found.f_bavail * found.f_frsize > MEMORY_NEEDED and not found.f_flag & os.ST_NOEXEC:
            tempfile.tempdir = MEMORY


def pytest_collection_finish():
    gc.freeze()  # What was imported stays for good, so the collector need not go over it again and again.


def is_wanted(item, config):
    if item.get_closest_marker("full") and not config.getoption("--full"):
        return False
    quick = INSTALLING.isdisjoint(item.fixturenames) and not item.get_closest_marker("slow")
    return quick or not config.getoption("--quick")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item, config)])
    items[:] = [item for item in items if is_wanted(item, config)]

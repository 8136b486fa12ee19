import pytest
from hypothesis import HealthCheck, settings

PLUGINS = ["sandbox", "server", "model", "claude", "terminal", "panes", "landing", "offline", "spending"]
# Every server comes through `runtime`. These fixtures install Paperclip, so --quick leaves their tests out.
INSTALLING = {"runtime", "claude"}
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
    parser.addoption("--quick", action="store_true", help="run only the tests that need no Paperclip")


def is_wanted(item, config):
    if item.get_closest_marker("full") and not config.getoption("--full"):
        return False
    return not config.getoption("--quick") or INSTALLING.isdisjoint(item.fixturenames)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item, config)])
    items[:] = [item for item in items if is_wanted(item, config)]

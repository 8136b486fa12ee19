import pytest
from hypothesis import HealthCheck, settings

PLUGINS = ["sandbox", "server", "model", "claude", "terminal", "panes", "landing", "offline", "spending"]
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


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]

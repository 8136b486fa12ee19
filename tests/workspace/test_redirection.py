"""Each way in which a check could come to test the user's checkout, with real interpreters and links."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from office.keeper.asking import ask_check
from office.landing.views import visitor_environment
from office.records.gate import SendBacks
from office.workspace.provision import provision
from tests.support.offline import OfflineDesk

pytestmark = pytest.mark.slow

BROKEN = {"src/shop/__init__.py": "raise RuntimeError('broken')\n"}
GOOD = {"src/shop/extra.py": "\n"}
FINDER = """import importlib.machinery, sys
MAPPING = {{'shop': '{}/src'}}
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.machinery.PathFinder.find_spec(name, [MAPPING[name]]) if name in MAPPING else None
sys.meta_path.append(Finder)
"""


@pytest.fixture
def shop(offline):
    offline.commit({"src/shop/__init__.py": "", "Makefile": "test:\n\ttry-shop\n", ".gitignore": ".venv/\n"})
    offline.check("make test")
    return offline


def virtualenv(place, folder, how="pth"):
    """As an installer leaves it: a dependency, a script, and the project."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", place], check=True)
    packages = next(place.glob("lib/*/site-packages"))
    (packages / "dependency.py").write_text("")
    script = place / "bin/try-shop"
    script.write_text(f"#!{place}/bin/python\nimport dependency, shop\nprint(shop.__file__)\n")
    script.chmod(0o755)
    if how == "pth":
        (packages / "__editable__.shop.pth").write_text(f"{folder}/src\n")
    elif how == "finder":
        (packages / "__editable__.shop.pth").write_text("import __editable___shop_finder\n")
        (packages / "__editable___shop_finder.py").write_text(FINDER.format(folder))
    else:
        shutil.copytree(folder / "src/shop", packages / "shop")
        (packages / "shop-1.dist-info").mkdir()
        origin = {"url": folder.as_uri(), "dir_info": {}}
        (packages / "shop-1.dist-info/direct_url.json").write_text(json.dumps(origin))
    return place


def activate(place):
    os.environ.update(VIRTUAL_ENV=str(place), PATH=f"{place}/bin:{os.environ['PATH']}")


def sees_the_change(desk, broken=BROKEN):
    bad, good = desk.task(broken), desk.task(GOOD)
    assert desk.refused(bad, "check-failed").details["base_fails"] is False
    assert desk.merge(good).check.result == "passed"


@pytest.mark.parametrize(
    ("inside", "how", "copy", "setup"),
    [
        (True, "pth", "", ""),
        (True, "finder", ".venv", ""),
        (True, "pth", "", "true"),
        (False, "finder", "", ""),
        (False, "not editable", "", ""),
    ],
)
def test_an_activated_virtualenv_imports_the_change(shop, sandbox, inside, how, copy, setup):
    activate(virtualenv(shop.folder / ".venv" if inside else sandbox.home / "env", shop.folder, how))
    shop.set("gate.copy", copy)
    shop.set("gate.setup", setup)
    sees_the_change(shop)


def test_what_a_change_deletes_is_not_found_in_the_checkout(shop, sandbox):
    (sandbox.home / "link").symlink_to(shop.folder)
    activate(virtualenv(sandbox.home / "env", sandbox.home / "link"))
    sees_the_change(shop, {"src/shop/__init__.py": None})


def test_a_virtualenv_in_the_folder_serves_without_being_activated_or_copied(shop):
    virtualenv(shop.folder / ".venv", shop.folder)
    shop.check("set -e\n.venv/bin/try-shop\n. .venv/bin/activate\ntry-shop")
    sees_the_change(shop)


def test_a_tool_installed_editable_for_the_user_runs_the_change(shop, sandbox):
    (sandbox.bin / "try-shop").symlink_to(virtualenv(sandbox.home / "tool", shop.folder) / "bin/try-shop")
    sees_the_change(shop)


def test_an_editable_install_with_no_virtualenv_imports_the_change(shop):
    packages = subprocess.run(
        ["python3", "-m", "site", "--user-site"], capture_output=True, text=True, check=True
    )
    (place := Path(packages.stdout.strip())).mkdir(parents=True)
    (place / "shop.pth").write_text(f"{shop.folder}/src\n")
    shop.check("python3 -c 'import shop'")
    sees_the_change(shop)


@pytest.mark.parametrize("by", ["PATH", "link", "variable"])
def test_the_projects_own_program_is_the_changes(shop, sandbox, by):
    (program := shop.folder / "tool").write_text("#!/bin/sh\n")
    program.chmod(0o755)
    shop.commit({"tool": "#!/bin/sh\n"})
    if by == "link":
        (sandbox.bin / "tool").symlink_to(program)
    else:
        os.environ.update(
            {"PATH": f"{shop.folder}:{os.environ['PATH']}"} if by == "PATH" else {"TOOL": str(program)}
        )
    shop.check("${TOOL:-tool}")
    sees_the_change(shop, {"tool": None})


def test_agent_and_person_get_the_worktree_and_so_does_a_merge_from_there(shop, sandbox):
    activate(virtualenv(sandbox.home / "env", shop.folder))
    (shop.folder / ".venv").mkdir()
    os.environ.update(MYPYPATH=f"{shop.folder}/src:{shop.folder}-common", DATA=f"{shop.folder}/.venv/data")
    os.environ["DATABASE"] = f"sqlite:///{shop.folder}/text"
    worktree = shop.task({"other": ""}).worktree

    for env in (os.environ | provision(shop.office, worktree), visitor_environment(shop.office, worktree)):
        assert subprocess.check_output("try-shop", env=env, text=True) == f"{worktree}/src/shop/__init__.py\n"
        assert (env["MYPYPATH"], env["DATA"]) == (f"{worktree}/src:{shop.folder}-common", os.environ["DATA"])
        assert env["DATABASE"] == f"sqlite:///{worktree}/text"
        assert not env["VIRTUAL_ENV"].startswith(
            str(sandbox.home)
        )  # What they install stays out of the user's.
    os.environ.update(env)
    sees_the_change(shop)


@pytest.mark.parametrize("copy", [".venv", ""])
def test_a_virtualenvs_scripts_work_under_a_data_folder_with_a_space(sandbox, copy):
    os.environ["OFFICE_HOME"] = str(sandbox.root / "Application Support")
    desk = OfflineDesk(sandbox)
    desk.commit({"src/shop/__init__.py": "", ".gitignore": ".venv/\n"})
    virtualenv(desk.folder / ".venv", desk.folder)
    desk.set("gate.copy", copy)
    desk.check("set -e\n.venv/bin/try-shop\n. .venv/bin/activate\ntry-shop")
    sees_the_change(desk)


def test_linked_packages_in_a_copied_folder_are_the_worktrees(shop, sandbox):
    shop.commit({".gitignore": "node_modules\n"})
    (modules := shop.folder / "node_modules").mkdir()
    (beside := shop.folder.parent / "library").mkdir()
    (sandbox.home / "global").symlink_to(shop.folder / "src/shop")
    links = {"relative": "../src/shop", "linked": sandbox.home / "global", "beside": "../../library"}
    for name, target in links.items():
        (modules / name).symlink_to(target)
    shop.set("gate.copy", "node_modules")

    provision(shop.office, worktree := shop.task(GOOD).worktree)

    found = [(worktree / "node_modules" / name).resolve() for name in links]
    assert found == [worktree / "src/shop", worktree / "src/shop", beside]


def test_a_repository_of_dotfiles_keeps_the_users_tools(shop):
    os.environ.update(GIT_CONFIG_GLOBAL=f"{os.environ['HOME']}/.gitconfig", HOME=str(shop.folder))
    os.environ["PATH"] += f":{shop.folder}/.cargo/bin"
    assert "PATH" not in provision(shop.office, shop.task(GOOD).worktree)


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("{env}/bin/try-shop", "Python loaded src/shop/__init__.py"),
        ("{env}/bin/try-shop; false", "Python loaded src/shop/__init__.py"),
        ("cd '{folder}/src' && true", "it names"),
        ("true", "the link alias leads there"),
        ("true", "the package node_modules/shop is linked there"),
    ],
)
def test_what_cannot_be_redirected_is_refused(shop, sandbox, check, cause):
    shop.check(check.format(env=virtualenv(sandbox.home / "env", shop.folder), folder=shop.folder))
    if "alias" in cause:
        (shop.folder / "alias").symlink_to(shop.folder / "src")
        shop.git("add", "alias")
        shop.git("commit", "-qm", "Link")
    if "package" in cause:
        shop.set("gate.setup", f"mkdir node_modules && ln -s {shop.folder}/src/shop node_modules")
    task = shop.task(BROKEN)

    assert cause in shop.refused(task, "check-blind").message
    assert shop.fresh(task).state == "refused"


def test_a_blind_check_is_not_the_agents_to_mend(shop):
    shop.set("gate.fix_rounds", "2")
    shop.check(f"cd {shop.folder} && true")
    task = shop.task(GOOD, by_agent=True)
    with shop.keeper() as keeper:
        keeper.until_idle()
        assert (shop.fresh(task).state, shop.office.store.all(SendBacks)) == ("refused", {})

        shop.check("true")
        ask_check(shop.office, shop.read(task))
        keeper.until_idle()
    assert shop.fresh(task).state == "ready to merge"


def test_a_copied_link_to_ignored_data_keeps_its_target(shop):
    shop.commit({".gitignore": "data\nlinks\n"})
    for name in ("data", "links"):
        (shop.folder / name).mkdir()
    (shop.folder / "links/data").symlink_to(shop.folder / "data")
    shop.set("gate.copy", "links")

    provision(shop.office, worktree := shop.task(GOOD).worktree)

    assert (worktree / "links/data").resolve() == shop.folder / "data"


def test_an_old_style_namespace_package_is_still_found(shop, sandbox):
    activate(env := virtualenv(sandbox.home / "env", shop.folder))
    packages = next(env.glob("lib/*/site-packages"))
    (packages / "a-nspkg.pth").write_text("import sys; sys.found = sys._getframe(1).f_locals['sitedir']\n")

    env = visitor_environment(shop.office, shop.task(GOOD).worktree)

    said = subprocess.check_output(["python", "-c", "import sys; print(sys.found)"], env=env, text=True)
    assert said == f"{packages}\n"


def test_the_projects_own_sitecustomize_still_runs(shop, sandbox):
    env = virtualenv(sandbox.home / "env", shop.folder)
    next(env.glob("lib/*/site-packages")).joinpath("sitecustomize.py").write_text("import os; os.mark = 1\n")
    activate(env)
    shop.check("python -c 'import os, shop; os.mark'")
    sees_the_change(shop)

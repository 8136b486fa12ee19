import subprocess
import sys

import pytest

from office.base.errors import OfficeError
from office.config import project as project_config
from office.git import worktrees
from office.workspace.detect import detect_setup, ignored_to_offer
from office.workspace.provision import provision


def worktree(office, name):
    worktrees.add(office.repo, office.worktree_path(name), name, "main")
    return office.worktree_path(name)


def ignore(sandbox, folder, files):
    sandbox.commit(folder, {".gitignore": ".env*\nnode_modules/\n.venv\n*.log\n"})
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


def test_the_set_up_step_is_detected_and_what_it_makes_is_not_offered(sandbox):
    folder = sandbox.repo()
    ignore(sandbox, folder, [".env", ".env.local", "node_modules/x/i.js", ".venv/pyvenv.cfg", "noise.log"])
    assert (detect_setup(folder), ignored_to_offer(folder)) == (
        "",
        [".env", ".env.local", ".venv", "node_modules"],
    )

    sandbox.commit(folder, {"package-lock.json": "{}", "uv.lock": "", "requirements.txt": ""})

    assert detect_setup(folder) == "npm ci && uv sync --frozen"
    assert ignored_to_offer(folder) == [".env", ".env.local"]


def test_a_worktree_gets_ignored_files_a_port_and_the_set_up_step_when_it_is_needed(office, sandbox):
    ignore(sandbox, office.folder, [".env", ".env.local", "node_modules/x/i.js", "untracked"])
    project_config.set_value(office.folder, "gate.copy", ".env*, node_modules, untracked, absent")
    project_config.set_value(office.folder, "gate.setup", "echo $OFFICE_PORT >>setup.log")
    one, two = worktree(office, "one"), worktree(office, "two")

    port = provision(office, one)["OFFICE_PORT"]
    (one / ".env").write_text("edited there")
    assert provision(office, one)["OFFICE_PORT"] == port != provision(office, two)["OFFICE_PORT"]
    assert (one / "setup.log").read_text().split() == [port]
    sandbox.commit(one, {"package.json": "{}"})
    provision(office, one)

    assert (one / "setup.log").read_text().split() == [port, port]
    assert [(one / name).read_text() for name in (".env", ".env.local")] == ["edited there", ".env.local"]
    assert (one / "node_modules/x/i.js").exists()
    assert worktrees.uncommitted(one) == []


def test_a_copied_virtualenv_imports_the_worktree_and_not_the_users_checkout(office, sandbox):
    ignore(sandbox, office.folder, [])
    sandbox.commit(office.folder, {"src/app.py": "print(__file__)\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", office.folder / ".venv"], check=True)
    next(office.folder.glob(".venv/lib/*/site-packages")).joinpath("app.pth").write_text(
        f"{office.folder}/src\n{office.folder}-common\n"
    )
    project_config.set_value(office.folder, "gate.copy", ".venv")

    provision(office, path := worktree(office, "one"))

    imported = subprocess.check_output([path / ".venv/bin/python", "-Bc", "import app"], text=True)
    assert imported == f"{path}/src/app.py\n"
    assert f"{office.folder}-common" in next(path.glob(".venv/lib/*/site-packages/app.pth")).read_text()


def test_an_ignored_file_inside_a_submodule_is_copied(office, sandbox):
    library = sandbox.repo("library", {".gitignore": ".env\n"})
    sandbox.git(office.folder, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "sub")
    sandbox.git(office.folder, "commit", "-qm", "Add a submodule")
    (office.folder / "sub/.env").write_text("inner")
    project_config.set_value(office.folder, "gate.copy", "**/.env")

    provision(office, path := worktree(office, "one"))

    assert (path / "sub/.env").read_text() == "inner"


def test_a_failed_step_is_named_and_tried_again_and_no_copy_leaves_the_worktree(office, sandbox):
    ignore(sandbox, office.folder, ["conf/.env"])
    path = worktree(office, "one")
    (path / "conf").symlink_to(sandbox.home)
    project_config.set_value(office.folder, "gate.copy", "conf/.env")
    project_config.set_value(office.folder, "gate.setup", "echo no registry; exit 4")
    for _ in range(2):
        with pytest.raises(OfficeError, match=r"exited 4\.\nno registry"):
            provision(office, path)
    assert not (sandbox.home / ".env").exists()

    for outside in ("../secret", "/etc/hostname", ".git/config", ".", "**.env"):
        project_config.set_value(office.folder, "gate.copy", outside)
        with pytest.raises(OfficeError, match="not a path inside"):
            provision(office, path)

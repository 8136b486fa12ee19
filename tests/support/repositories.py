"""Real git in the states that people bring."""

import os
import subprocess
from pathlib import Path

TEN_LINES = "".join(f"line {number}\n" for number in range(1, 11))

# Each of these breaks some program that reads git's output or drives git.
AWKWARD_CONFIG = """
[color]
    ui = always
    diff = always
    status = always
[core]
    abbrev = 4
    bigFileThreshold = 1
    editor = sleep 600
    ignoreStat = true
    pager = sleep 600
    quotePath = true
    splitIndex = true
    untrackedCache = true
    commentChar = -
    attributesFile = ~/attributes
[diff]
    algorithm = patience
    context = 0
    external = false
    ignoreSubmodules = all
    mnemonicPrefix = true
    noprefix = true
    orderFile = /no/such/file
    relative = true
    renames = false
    renameLimit = 1
    submodule = log
    suppressBlankEmpty = true
[status]
    showUntrackedFiles = no
    branch = true
    short = true
    renames = copies
[log]
    showSignature = true
    date = relative
    decorate = full
[format]
    pretty = oneline
[i18n]
    logOutputEncoding = UTF-16
[merge]
    ff = false
    renames = false
    autoStash = true
    verifySignatures = true
    default = union
[rebase]
    autoSquash = true
    autoStash = true
    updateRefs = true
    backend = apply
[apply]
    whitespace = fix
[branch]
    sort = -committerdate
    autoSetupMerge = always
[column]
    ui = always
[commit]
    cleanup = scissors
    verbose = true
[submodule]
    recurse = true
[alias]
    rev-parse = !false
"""


def edited(text, **lines):
    """`edited(TEN_LINES, l3="three")` replaces the third line."""
    return "".join(f"{lines.get(f'l{at}', line)}\n" for at, line in enumerate(text.splitlines(), 1))


def use_awkward_config(sandbox):
    with (sandbox.home / ".gitconfig").open("a") as config:
        config.write(AWKWARD_CONFIG)
    (sandbox.home / "attributes").write_text("* -diff\n")


def use_plain_config(sandbox):
    path = sandbox.home / ".gitconfig"
    path.write_text(path.read_text().replace(AWKWARD_CONFIG, ""))


def on_branch(sandbox, folder, branch, *commits, start=None):
    """Make each commit (a dict of files) on `branch`, come back, and return the branch's tip."""
    home = sandbox.git(folder, "branch", "--show-current")
    sandbox.git(folder, "checkout", "-qB", branch, *([start] if start else []))
    for number, files in enumerate(commits, 1):
        sandbox.commit(folder, files, f"{branch} {number}")
    sandbox.git(folder, "checkout", "-q", home)
    return sandbox.git(folder, "rev-parse", branch)


def script(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def sign_with_ssh(sandbox, passphrase=""):
    """Give the user a signing key, and make git trust it."""
    key = sandbox.home / f"key{passphrase}"
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", passphrase, "-f", key], check=True)
    signers = sandbox.home / "signers"
    signers.write_text(f"test@example.invalid {key.with_suffix('.pub').read_text()}")
    for name, value in (
        ("gpg.format", "ssh"),
        ("user.signingKey", key),
        ("gpg.ssh.allowedSignersFile", signers),
    ):
        sandbox.git(sandbox.home, "config", "--global", name, value)


def add_submodule(sandbox, folder, name="lib"):
    library = sandbox.repo(f"{name}-origin", {"lib.txt": "one\n"})
    sandbox.git(folder, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, name)
    sandbox.git(folder, "commit", "-qm", f"Add {name}")
    return library


def locks_in(folder):
    """Git's lock files, and office's scratch indexes, that are lying about."""
    return [
        os.path.join(root, name)  # noqa: PTH118
        for root, _, names in os.walk(folder / ".git")
        for name in names
        if name.startswith("office-index") or (name.endswith(".lock") and not name.startswith("office-"))
    ]

"""Repositories whose files go through a filter: git-crypt, LFS, and one of the user's own."""

from tests.support.conda import conda_program
from tests.support.debian import debian_program
from tests.support.repositories import script

SECRET = "the password is swordfish\n"


def encrypt(sandbox, folder):
    """`vault.secret` is committed through git-crypt, and the repository is unlocked."""
    if not (link := sandbox.bin / "git-crypt").exists():
        link.symlink_to(debian_program("git-crypt"))
    sandbox.git(folder, "crypt", "init")
    files = {".gitattributes": "*.secret filter=git-crypt diff=git-crypt\n", "vault.secret": SECRET}
    sandbox.commit(folder, files, "Add a secret")


def use_lfs(sandbox, folder):
    (sandbox.bin / "git-lfs").symlink_to(conda_program("git-lfs"))
    sandbox.git(folder, "lfs", "install")
    sandbox.git(folder, "lfs", "track", "*.bin")
    sandbox.git(folder, "add", ".gitattributes")
    sandbox.commit(folder, {"model.bin": "weights\n"}, "Add a large file")


def use_own_filter(sandbox, folder, place=None, config=("config",)):
    """`note.rot` is stored scrambled. Returns the filter's program, which is in `place`."""
    program = script((place or sandbox.bin) / "scramble", "exec tr a-z n-za-m")
    for key, value in (("smudge", "scramble"), ("clean", "scramble"), ("required", "true")):
        sandbox.git(folder, *config, f"filter.rot.{key}", value)
    sandbox.commit(folder, {".gitattributes": "*.rot filter=rot\n", "note.rot": "plain\n"}, "Add a note")
    return program

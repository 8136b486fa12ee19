"""What a confined command may read and write."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from office.base import paths
from office.base.enclosure import Access, Rules, access_to
from office.base.environment import NETWORK_VARIABLES, shell_environment
from office.harnesses import registry

_SHARED_TEMPORARY = (Path("/tmp"), Path("/var/tmp"), Path("/dev/shm"))
_RUN = Path("/run")
_SECRETS = (
    *(".ssh", ".gnupg", ".password-store", ".local/share/keyrings", ".netrc", ".git-credentials"),
    *(".aws", ".azure", ".oci", ".kube", ".docker", ".vault-token", ".terraform.d/credentials.tfrc.json"),
    *(".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".paperclip"),
    *(".mozilla", ".Xauthority"),
)
_SECRETS_IN_CONFIG = (
    *("gh", "glab-cli", "hub", "git/credentials", "gcloud", "doctl", "op", "rclone"),
    *("google-chrome", "chromium", "BraveSoftware"),
)
_SECRET_VARIABLES = (
    *("GNUPGHOME", "KUBECONFIG", "GH_CONFIG_DIR", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR", "DOCKER_CONFIG"),
    *("SSH_AUTH_SOCK", "XDG_RUNTIME_DIR"),
)
# For each program, the folders that it cannot do without. They are made, since it could not make them itself.
_CACHES = {
    "python3": ("{cache}/pip",),
    "uv": ("{cache}/uv",),
    "poetry": ("{cache}/pypoetry",),
    "pipenv": ("{cache}/pipenv",),
    "pre-commit": ("{cache}/pre-commit",),
    "npm": ("{home}/.npm", "{cache}/node-gyp"),
    "corepack": ("{cache}/node",),
    "pnpm": ("{pnpm}/store", "{cache}/pnpm"),
    "yarn": ("{home}/.yarn/berry", "{cache}/yarn"),
    "bun": ("{home}/.bun/install/cache",),
    "cargo": ("{cargo}/registry", "{cargo}/git"),
    "go": ("{go}/pkg", "{cache}/go-build"),
    "mvn": ("{home}/.m2/repository",),
    "gradle": ("{home}/.gradle/caches",),
    "bundle": ("{home}/.bundle/cache",),
    "composer": ("{cache}/composer",),
    "mix": ("{home}/.hex/packages",),
    "dotnet": ("{home}/.nuget/packages",),
}
_WRITTEN_IF_THERE = (
    *(f"{{cargo}}/{name}" for name in (".package-cache", ".package-cache-mutate", ".global-cache")),
    *(f"{{home}}/.gradle/{name}" for name in ("wrapper", "daemon", "native", ".tmp", "notifications")),
    "{home}/.m2/wrapper",
)
_CACHE_VARIABLES = (
    *("PIP_CACHE_DIR", "UV_CACHE_DIR", "POETRY_CACHE_DIR", "npm_config_cache", "NPM_CONFIG_CACHE"),
    *("YARN_CACHE_FOLDER", "GOCACHE", "GOMODCACHE", "CCACHE_DIR", "SCCACHE_DIR"),
)
_NEEDED_VARIABLES = ("PATH", "PYTHONPATH", "VIRTUAL_ENV", "CONDA_PREFIX", "GIT_CONFIG_GLOBAL")


def usual(read: Iterable[Path]) -> Rules:
    """For any command. `read` is what it needs to see, and must never write."""
    env, own = shell_environment(), [paths.runtime_dir(), Path(sys.prefix), Path(sys.base_prefix)]
    read = [*read, *own, Path(__file__).parents[2]]
    rules = _machine(env, [*read, Path.home()])
    rules |= given("write", (path for path in _caches(env) if path.resolve() not in _SHARED_TEMPORARY))
    return rules | given("read", read) | given("hidden", _secrets(env)) | _offices_own(env)


def for_nested_git(worktree: Path, read: Iterable[Path]) -> Rules:
    """These are stored and used later, so they hide only what will still be there."""
    env = shell_environment()
    git = Path(shutil.which("git", path=env.get("PATH")) or "/usr/bin/git").resolve()
    programs = [*_named_by(env, ["PATH", "GIT_CONFIG_GLOBAL"]), git.parents[1]]
    read = [*read, *programs, Path.home() / ".gitconfig", _standard(env, "config") / "git/config"]
    rules = _machine(env, read) | given("read", read) | given("private", [Path.home()])
    return rules | given("hidden", [paths.data_dir(), _tmux_sockets(env)]) | {worktree: "write"}


def without_sockets(rules: Rules) -> Rules:
    """A mount that cannot be written does not stop a connection, so each socket in sight is hidden."""
    listening = []
    with suppress(OSError):
        lines = os.fsdecode(Path("/proc/net/unix").read_bytes()).split("\n")
        listening = [Path(line[line.index(" /") + 1 :]) for line in lines if " /" in line]
    in_sight = given("hidden", set(listening))
    return rules | {path: "hidden" for path in in_sight if access_to(path, rules) in ("read", "settings")}


def given(access: Access, places: Iterable[Path]) -> Rules:
    return {Path(os.path.realpath(place)): access for place in places}


def _machine(env: Mapping[str, str], needed: list[Path]) -> Rules:
    """Sockets live in the temporary folders, so those show only what is needed."""
    rules: Rules = {Path("/"): "read", **given("private", (*_SHARED_TEMPORARY, _RUN))}
    named = [*needed, *_named_by(env, (*_NEEDED_VARIABLES, *NETWORK_VARIABLES)), Path("/etc/resolv.conf")]
    for path in {*named, *given("read", set(named))}:
        if str(path).startswith(f"{_RUN}/"):
            rules[path.parent if path.name == "bin" and len(path.parts) > 3 else path] = "read"
        for root in (each for each in _SHARED_TEMPORARY if str(path).startswith(f"{each}/")):
            rules[root / path.relative_to(root).parts[0]] = "read"
    return rules


def _offices_own(env: Mapping[str, str]) -> Rules:
    folders = map(paths.private_dir, (paths.data_dir(), paths.state_dir(), paths.config_dir()))
    return given("hidden", [*folders, paths.data_dir() / "server", _tmux_sockets(env)])


def _tmux_sockets(env: Mapping[str, str]) -> Path:
    """It is made now, because what does not exist cannot be hidden."""
    folder = Path(env.get("TMUX_TMPDIR") or "/tmp", f"tmux-{os.getuid()}")
    with suppress(OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _secrets(env: Mapping[str, str]) -> Iterator[Path]:
    yield from (Path.home() / name for name in _SECRETS)
    yield from (_standard(env, "config") / name for name in _SECRETS_IN_CONFIG)
    yield from _named_by(env, _SECRET_VARIABLES)
    yield from (_standard(env, "cache") / name for name in ("huggingface/token", "git/credential"))
    yield from (file for harness in registry.HARNESSES.values() for file in harness.secret_files())


def _caches(env: Mapping[str, str]) -> Iterator[Path]:
    home, cache = Path.home(), _standard(env, "cache")
    folders = {
        "home": home,
        "cache": cache,
        "cargo": env.get("CARGO_HOME") or home / ".cargo",
        "go": env.get("GOPATH", "").partition(":")[0] or home / "go",
        "pnpm": env.get("PNPM_HOME") or home / ".local/share/pnpm",
    }
    yield from (Path(name.format_map(folders)) for name in _WRITTEN_IF_THERE)
    wanted = [(path, True) for path in (cache, *_named_by(env, _CACHE_VARIABLES))]
    for program, names in _CACHES.items():
        is_used = bool(shutil.which(program, path=env.get("PATH")))
        wanted += ((Path(name.format_map(folders)), is_used) for name in names)
    for path, is_used in wanted:
        with suppress(OSError):
            if is_used:
                path.mkdir(parents=True, exist_ok=True)
            # One that is part of the cache folder needs no mount, which would stop hard links into it.
            if path.is_dir() and (path.is_symlink() or cache not in path.parents):
                yield path


def _standard(env: Mapping[str, str], kind: str) -> Path:
    return next(_named_by(env, [f"XDG_{kind.upper()}_HOME"]), Path.home() / f".{kind}")


def _named_by(env: Mapping[str, str], names: Iterable[str]) -> Iterator[Path]:
    entries = (entry for name in names for entry in env.get(name, "").split(":"))
    return (Path(entry) for entry in entries if entry.startswith("/") and not entry.startswith("//"))

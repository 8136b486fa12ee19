import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from office.base.errors import OfficeError
from office.git import remotes
from office.git.repo import Repo
from tests.support.remote import Remote
from tests.support.repositories import script


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://github.com/acme/app", "github.com/acme/app"),
        ("https://me:t@k@github.com/acme/app.js.git/", "github.com/acme/app.js"),
        ("git@github.com:acme/app.git", "github.com/acme/app"),
        ("ssh://git@git.example.com:2222/acme/app.git", "git.example.com/acme/app"),
        ("git@github.com-work:acme/app.git", None),
        ("work:acme/app.git", None),
        ("/srv/git.d/acme/app.git", None),
        ("", None),
    ],
)
def test_a_hosted_repository_is_named_without_credentials(url, name):
    assert remotes.hosted_name(url) == name


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("git@github.work:acme/app.git", "github.com/acme/app"),
        ("ssh://git@github.work/acme/app", "github.com/acme/app"),
        ("work:acme/app.git", "github.com/acme/app"),
        ("short:acme/app", "github.com/acme/app"),
        ("git@git.example.invalid:acme/app.git", "git.example.invalid/acme/app"),
        ("git@numbered.example.invalid:acme/app.git", "numbered.example.invalid/acme/app"),
        ("/srv/acme/app.git", None),
    ],
)
def test_a_remote_is_named_through_ssh_aliases_and_short_forms(sandbox, url, name):
    repo, settings = Repo(folder := sandbox.repo()), sandbox.home / "ssh-settings"
    hosts = {"github.work": "github.com", "work": "ssh.github.com", "numbered.*": "127.0.0.1"}
    settings.write_text("".join(f"Host {alias}\n  HostName {host}\n" for alias, host in hosts.items()))
    # ssh finds its user's settings through the password file, whatever HOME says.
    script(sandbox.bin / "ssh", f'[ "$1" = -G ] && exec {shutil.which("ssh")} -F {settings} "$@"')
    sandbox.git(folder, "config", "url.https://github.com/.insteadOf", "short:")
    sandbox.git(folder, "remote", "add", "origin", url)

    assert remotes.repository_of(repo, "origin") == name


def test_the_upstream_is_what_the_branch_tracks_or_origins_twin(sandbox):
    repo = Repo(folder := sandbox.repo())
    assert (remotes.upstream_of(repo, "main"), remotes.has_github_remote(repo)) == (None, False)
    Remote(sandbox, folder)
    sandbox.git(folder, "branch", "--track", "trunk", "origin/main")
    sandbox.git(folder, "branch", "--track", "local", "main")
    sandbox.git(folder, "branch", "--unset-upstream", "main")

    found = [remotes.upstream_of(repo, branch) for branch in ("trunk", "main", "local")]

    assert found == [("origin", "main", "refs/remotes/origin/main")] * 2 + [None]
    assert remotes.has_github_remote(repo)


def test_a_push_sets_one_branch_and_only_while_it_is_where_it_was(sandbox):
    repo = Repo(folder := sandbox.repo())
    remote, start = Remote(sandbox, folder), repo.tip("main")
    for name in ("push.followTags", "remote.origin.mirror"):
        sandbox.git(folder, "config", name, "true")
    sandbox.git(folder, "tag", "-am", "private", "private")
    remotes.push(repo, "origin", start, "work", None)
    theirs = remote.teammate_pushes({"theirs": "t"}, "work")
    sandbox.git(folder, "fetch", "-q")

    for expected in (None, start):
        with pytest.raises(OfficeError, match="did not take the push"):
            remotes.push(repo, "origin", start, "work", expected)

    assert remote.tips() == {"main": start, "work": theirs}


class _WantsPassword(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        self.end_headers()

    def log_message(self, *_):
        pass


def test_a_remote_that_wants_a_password_is_offline_and_nobody_is_asked(sandbox):
    folder = sandbox.repo()
    sandbox.git(folder, "config", "core.askPass", script(sandbox.root / "ask", f"touch {sandbox.root}/asked"))
    with HTTPServer(("127.0.0.1", 0), _WantsPassword) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        sandbox.git(
            folder, "remote", "add", "origin", f"http://s3cret@127.0.0.1:{server.server_port}/app.git"
        )
        sandbox.git(folder, "config", "remote.origin.proxy", "")
        with pytest.raises(OfficeError) as failed:
            remotes.fetch(Repo(folder), remotes.Upstream("origin", "main", "refs/remotes/origin/main"))
        server.shutdown()

    assert (failed.value.code, "prompts disabled" in failed.value.message) == ("offline", True)
    assert "s3cret" not in failed.value.message
    assert not (sandbox.root / "asked").exists()

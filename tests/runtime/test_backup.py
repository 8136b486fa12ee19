import io
import shutil
import tarfile
import threading
from pathlib import Path

import psutil
import pytest

from office.base.errors import OfficeError
from office.paperclip import access
from office.paperclip.client import Paperclip
from office.runtime import backup, programs, server
from office.runtime.home import State

WHOLE = {
    "backup.json": b'{"version": 1, "paperclip_version": "2026.1.0"}',
    "secrets.json": b"{}",
    "postgres/PG_VERSION": b"18",
    "postgres/pg_wal/1": b"",
}


def packed(files):
    raw = io.BytesIO()
    with tarfile.open(fileobj=raw, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, bytes):
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
            else:
                member.type, member.linkname = tarfile.SYMTYPE, content
                archive.addfile(member)
    return raw.getvalue()


def company_names():
    return sorted(company.name for company in access.list_companies(Paperclip(*server.ensure_server())))


@pytest.mark.parametrize(
    ("content", "code"),
    [
        pytest.param(b"", "bad-backup", id="empty"),
        pytest.param(b"just some text", "bad-backup", id="text"),
        pytest.param(packed(WHOLE)[:-6], "bad-backup", id="cut short"),
        pytest.param(packed({"notes.txt": b"hello"}), "bad-backup", id="another archive"),
        pytest.param(packed({**WHOLE, "../outside": b""}), "bad-backup", id="path that leaves"),
        pytest.param(packed({**WHOLE, "link": "secrets.json"}), "bad-backup", id="link"),
        pytest.param(packed({**WHOLE, "backup.json": b'{"version": 2}'}), "newer-format", id="newer office"),
        pytest.param(
            packed({**WHOLE, "backup.json": b'{"version": 1, "paperclip_version": "2099.1.0"}'}),
            "newer-format",
            id="newer Paperclip",
        ),
    ],
)
def test_a_bad_backup_is_refused_before_anything_changes(unstarted_server, sandbox, content, code):
    unstarted_server.home.data.mkdir(parents=True)
    unstarted_server.home.secrets_file.write_text("mine")
    (sandbox.root / "backup.tar.gz").write_bytes(content)

    with pytest.raises(OfficeError) as refusal:
        server.restore(sandbox.root / "backup.tar.gz")

    assert refusal.value.code == code
    assert unstarted_server.home.secrets_file.read_text() == "mine"
    assert {path.name for path in unstarted_server.folder.iterdir()} - {"start.lock"} == {"data"}


def test_data_of_a_newer_paperclip_is_not_opened(unstarted_server):
    home = unstarted_server.home
    home.database.mkdir(parents=True)
    home.secrets_file.write_text('{"version": 1}')
    home.save(State(paperclip_version="2099.1.0"))
    with pytest.raises(OfficeError, match=r"is from Paperclip 2099\.1\.0"):
        server.ensure_server()
    assert not home.alive("postgres")


def test_a_backup_made_under_load_comes_back_even_after_total_loss(private_server, sandbox):
    api, pid = Paperclip(*server.ensure_server()), server.status().pid
    kept = access.create_company(api, "Kept")
    done = threading.Event()

    def write_on():
        while not done.wait(0.05):
            api.post(f"/companies/{kept.id}/issues", {"title": "More", "allowDuplicate": True})

    writer = threading.Thread(target=write_on)
    writer.start()
    try:
        saved = Path(sandbox.json("server", "backup", sandbox.home)["path"])
    finally:
        done.set()
        writer.join()
    assert server.status().pid == pid
    assert saved.parent == sandbox.home and saved.stat().st_mode & 0o077 == 0
    assert sandbox.json("server", "backup", saved, status=1)["error"] == "exists"

    for _ in range(2):
        sandbox.run("server", "backup", "~/daily")
    assert len(list(sandbox.home.glob("daily/*.tar.gz"))) == 2

    access.create_company(api, "Later")
    sandbox.run("server", "restore", saved, status=1)
    assert company_names() == ["Kept", "Later"], "nothing happens without --yes"
    replaced = sandbox.json("server", "restore", saved, "--yes")["replaced"]
    assert company_names() == ["Kept"]

    private_server.home.secrets_file.write_text("damaged")
    sandbox.run("server", "restore", saved, "--yes")
    assert company_names() == ["Kept"]

    moved = shutil.move(replaced, sandbox.root)
    server.stop()
    shutil.rmtree(private_server.folder)
    sandbox.run("server", "restore", moved, "--yes")
    assert company_names() == ["Kept", "Later"]


def test_a_copy_that_loses_its_hold_on_the_database_says_so_and_leaves_no_file(
    private_server, sandbox, monkeypatch
):
    server.ensure_server()

    def lose_the_hold(*_, **__):
        [holder] = [c for c in psutil.Process().children() if "hold.mjs" in " ".join(c.cmdline())]
        holder.kill()
        holder.wait()

    monkeypatch.setattr(backup, "_add_tree", lose_the_hold)
    with pytest.raises(OfficeError, match="did not let itself be copied"):
        backup.write(private_server.home, sandbox.root / "saved", "backup")
    assert not list((sandbox.root / "saved").iterdir())


def test_the_data_is_saved_once_before_a_newer_paperclip_opens_it(private_server):
    access.create_company(Paperclip(*server.ensure_server()), "Kept")
    server.stop()
    state = private_server.home.state()
    state.paperclip_version = "2026.1.0"
    private_server.home.save(state)

    said = []
    server.ensure_server(said.append)

    [saved] = private_server.home.backups.iterdir()
    assert str(saved) in said[0] and saved == server.newest_backup()
    with tarfile.open(saved) as archive:
        assert b"2026.1.0" in archive.extractfile("backup.json").read()
    assert server.status().paperclip_version == programs.PINS["paperclip"].version
    assert company_names() == ["Kept"]

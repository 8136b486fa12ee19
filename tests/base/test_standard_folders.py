import sys

from office.base import paths


def test_macos_gets_folders_without_a_space_unless_it_has_data_already(sandbox, monkeypatch):
    monkeypatch.delenv("OFFICE_HOME")
    monkeypatch.setattr(sys, "platform", "darwin")
    assert paths.data_dir() == sandbox.home / ".local/share/paperclip-office"

    (earlier := sandbox.home / "Library/Application Support/paperclip-office").mkdir(parents=True)
    assert (paths.data_dir(), paths.config_dir()) == (earlier, earlier)

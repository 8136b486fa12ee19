import json
import os

from office.base.environment import without_paperclip
from office.config import credentials, paperclip_cli


def save(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def test_the_users_own_files_name_servers_and_a_repositorys_do_not(sandbox, monkeypatch):
    home, profile = sandbox.home / ".paperclip", {"apiBase": "http://localhost:4001/", "companyId": "c"}
    save(home / "context.json", {"currentProfile": "work", "profiles": {"work": profile}})
    save(home / "auth.json", {"credentials": {"http://127.0.0.1:4001": {"token": "saved"}}})
    save(home / "instances/a/config.json", {"server": {"port": 4002}})
    save(home / "instances/a/runtime-info.json", {"port": 4003})
    save(home / "instances/b/config.json", ["damaged"])
    save(
        sandbox.root / ".paperclip/context.json",
        {"profiles": {"default": {"apiBase": "http://127.0.0.1:4004"}}},
    )
    monkeypatch.chdir(sandbox.root)
    assert paperclip_cli.named_servers() == ["http://localhost:4001", "http://127.0.0.1:4003"]
    assert paperclip_cli.saved_company("http://127.0.0.1:4001") == "c"
    assert credentials.token_for("http://localhost:4001") == "saved"


def test_a_token_goes_only_to_the_server_that_it_was_given_for(sandbox):
    os.environ.update(PAPERCLIP_API_URL="http://127.0.0.1:4001/api", PAPERCLIP_API_KEY=" given\n")
    credentials.save_token("http://127.0.0.1:4002", "stored")
    tokens = [credentials.token_for(f"http://127.0.0.1:{port}") for port in (4001, 4002, 4003)]
    assert tokens == ["given", "stored", None]


def test_a_token_in_a_variable_of_the_users_naming_is_used_and_not_passed_on(sandbox):
    profile = {"apiBase": "http://127.0.0.1:4001", "apiKeyEnvVarName": "TEAM_TOKEN"}
    save(sandbox.home / ".paperclip/context.json", {"profiles": {"default": profile}})
    os.environ["TEAM_TOKEN"] = "pcp_board_dummy"
    assert credentials.token_for("http://127.0.0.1:4001") == "pcp_board_dummy"
    assert "TEAM_TOKEN" not in without_paperclip()

"""A project's roles and skills on real files, and a skill such as people really have."""

import json
import re
import shlex

import pytest

from office.agents.bundle import build_bundle, role_status
from office.agents.skills import set_enabled
from office.base.errors import OfficeError
from tests.support.model import call, read_file, shell

GUIDE = "---\nname: tides\n---\nRun `scripts/table.sh` for the tides. `references/ports.md` has the ports.\n"
PORTS = "The first port is Saltmouth.\n" + "Another port, with a tide of its own.\n" * 8000  # 300 KB
CHART = bytes(range(256)) * 4
SCRIPT = """#!/bin/sh
cd "$(dirname "$0")/.."
echo "high water" $(wc -c <"Sea chart.bin") $(wc -l <references/ports.md)
"""
SCRIPT_SAYS = "high water 1024 8001"


class Project:
    def __init__(self, folder):
        self.folder, self.skills = folder, folder / ".harness/skills"

    def put(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def skill(self, name, content="Do it well.\n", enabled=True):
        self.put(f".harness/skills/{name}/SKILL.md", content)
        if enabled:
            set_enabled(self.folder, name, True)
        return self.skills / name

    def role(self, *skills):
        self.put(
            ".harness/roles/own.toml", f'version = 1\ncontract = "The deal."\nskills = {json.dumps(skills)}'
        )

    def bundle(self):
        return build_bundle(self.folder, "own", self.folder.with_name("bundle"))

    def refusal(self):
        with pytest.raises(OfficeError) as raised:
            self.bundle()
        assert not self.folder.with_name("bundle").exists()
        assert role_status(self.folder, "own").error == raised.value.code
        return raised.value


def tides(parent):
    """A large reference, a binary file, a script, and what other programs leave behind."""
    skill = Project(parent / "tides")
    files = {"SKILL.md": GUIDE, "references/ports.md": PORTS, "Sea chart.bin": CHART}
    litter = dict.fromkeys((".git/HEAD", ".DS_Store", ".env", "scripts/__pycache__/x.pyc"), b"\xff")
    for name, content in (files | litter).items():
        skill.put(name, content)
    skill.put("scripts/table.sh", SCRIPT).chmod(0o755)
    return skill.folder


def folder_in(prompt, skill="tides"):
    """Where an agent is told that the skill is."""
    return re.findall(rf"^- {skill}: (/.+)$", prompt, re.MULTILINE)[-1]


def reads_ports(request):
    """A step of the scripted model: the start of the large reference, by the harness's own tool for that."""
    path = f"{folder_in(request.system)}/references/ports.md"
    if "mcp__files__read_file" in request.tools:
        return read_file(path)
    for tool in request.body["tools"]:
        tool = tool.get("function", tool)
        if tool.get("name", "").casefold() == "read":
            names = (tool.get("parameters") or tool["input_schema"])["properties"]
            return call(
                tool["name"], **{next(name for name in names if "path" in name.casefold()): path}, limit=3
            )
    return shell(f"head -3 {shlex.quote(path)}")


def runs_script(request):
    return shell(shlex.quote(f"{folder_in(request.system)}/scripts/table.sh"))

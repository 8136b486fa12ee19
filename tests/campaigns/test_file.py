import codecs

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import replace

from office.base.errors import OfficeError
from office.campaigns.campaign import chosen_scenarios
from office.campaigns.file import OwnTask, read_campaign
from office.campaigns.shipped.catalog import SCENARIOS
from office.campaigns.starter import set_ups, write_starter
from tests.support.campaigns import campaign_file

TASK = '[[tasks]]\nname = "{}"\ntitle = "T"\nrepository = "."\nbefore = "a"\nlanded = "b"\n'
ARMS = "[arms.a]\n[arms.b]\n"


def test_the_starter_compares_the_two_surfaces_over_the_shipped_scenarios(sandbox):
    assert sandbox.json("campaign", "new", "deep/tools.toml", "--model", 'p/"odd"')["file"].endswith(
        "tools.toml"
    )
    path = sandbox.root / "deep" / "tools.toml"
    file = read_campaign(path)
    assert {name: (file.arm(name).tools, file.arm(name).model) for name in file.arms} == {
        "declared": ("declared", 'p/"odd"'),
        "raw": ("raw", 'p/"odd"'),
    }
    assert list(chosen_scenarios(file, path)) == list(SCENARIOS) and not file.shell
    before = path.read_bytes()
    assert sandbox.json("campaign", "new", path, status=1)["error"] == "exists"
    assert path.read_bytes() == before
    assert sandbox.json("campaign", "report", path, status=1)["error"] == "no-results"


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ((["a/x", "b/x"], [], ["high"]), ["a-x", "b-x"]),
        ((["p/gpt-5.1"], [], ["low", "High"]), ["low", "high"]),
        ((["p/gpt-5.1", "sonnet"], ["pi", "claude"], []), ["gpt-5.1-pi", "sonnet-claude"]),
        ((["p/x", "p/x"], [], []), ["arm", "arm-2"]),
    ],
)
def test_several_set_ups_are_compared_as_builders_with_a_shell(tmp_path, flags, names):
    write_starter(tmp_path / "c.toml", arms := set_ups(*flags))
    file = read_campaign(tmp_path / "c.toml")
    assert (list(file.arms), file.baseline, file.shell) == (names, names[0], True)
    assert [file.arm(name) for name in names] == [
        replace(arm, tools="declared", role="builder", thinking=arm.thinking.lower()) for arm in arms
    ]


@given(st.text("a \"'\\\n\r\t\x1b\x7f{}#é\u2028", max_size=12))
@example('printf("a\\n")\n"""\x1b {{x}} {y}')
@example('""""\n"')
def test_own_tasks_are_written_and_read_back_exactly(tmp_path_factory, typed):
    tmp_path, description = tmp_path_factory.mktemp("starter"), f"{typed}\n{typed}"
    task = OwnTask(
        name="A-1",
        title="T",
        description=description,
        repository="/r",
        before="a",
        landed="b",
        verify="true",
        tests=("t.py",),
    )
    write_starter(tmp_path / "c.toml", tasks=[task])
    assert read_campaign(tmp_path / "c.toml").tasks == (task,)


def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path):
    clean = read_campaign(campaign_file(tmp_path, top='epochs = 2\nbaseline = "raw"'))
    typed = 'Scenarios = "relay-code"\nEPOCHS = "2"\nbaseline = "Raw "\n'
    typed += '[Budget]\nusd = "$5"\n[arms.declared]\n[arms.raw]\ntools = "RAW"\n'
    (path := tmp_path / "typed.toml").write_bytes(codecs.BOM_UTF8 + typed.replace("\n", "\r\n").encode())
    assert read_campaign(path) == clean


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        ({"arms": "[arms.a]"}, "2 to 8 arms"),
        ({"arms": '[arms.a]\n[arms."../b"]'}, "not allowed"),
        ({"arms": "[arms.a]\n[arms.A]"}, "two arms"),
        ({"arms": '[arms.a]\n[arms.b]\ntool = "raw"'}, "Did you mean tools"),
        ({"arms": ARMS + TASK.format("x")}, "a check or a verify command"),
        ({"arms": ARMS + TASK.format("Relay-Code") + 'verify = "true"'}, "name of a shipped scenario"),
        ({"arms": ARMS + TASK.format("x") + 'verify = "true"', "scenarios": '["x"]'}, "not a git repository"),
        ({"top": "shell = true"}, "have no shell"),
        ({"top": 'baseline = "old"'}, "not an arm"),
        ({"top": "epochs = 0"}, "at least 1"),
        ({"top": "epochs = 9999"}, "the limit is 10,000"),
        ({"top": "version = 2"}, "Upgrade office"),
        ({"top": 'server = "http://127.0.0.1:1"'}, "embedded"),
        ({"budget": ""}, "no budget"),
        ({"budget": "usd = -1"}, "more than 0"),
        ({"limits": "batch = 99"}, "over 16"),
        ({"scenarios": "[]"}, "is empty"),
        ({"scenarios": '["relay"]'}, "Did you mean relay-code"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, parts, said):
    path = campaign_file(tmp_path, **parts)
    with pytest.raises(OfficeError) as caught:
        chosen_scenarios(read_campaign(path), path)
    assert said in f"{caught.value.message} {caught.value.fix}"

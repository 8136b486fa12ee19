import pytest

from office.adoption.detect import detect_check

PYTEST = 'PATH="$PWD/.venv/bin:$PWD/venv/bin:$PATH" python3 -m pytest'


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"README.md": ""}, []),
        ({"tests/unit/test_a.py": ""}, [PYTEST]),
        ({"pyproject.toml": "[tool.pytest.ini_options]\n", "uv.lock": ""}, ["uv run --frozen pytest"]),
        ({"pyproject.toml": "[project]\n"}, []),
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}'}, ["CI=true npm test"]),
        ({"package.json": '{"scripts": {"test": "jest"}}', "pnpm-lock.yaml": ""}, ["CI=true pnpm test"]),
        ({"package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}'}, []),
        ({"package.json": "[not json"}, []),
        ({"Cargo.toml": "", "go.mod": ""}, ["cargo test", "go test ./..."]),
        ({"Makefile": "all:\r\n\ttrue\r\ntest: all\r\n", "go.mod": ""}, ["make test"]),
        (
            {"api/go.mod": "", "docs/Cargo.toml": "", "my ui/Cargo.toml": ""},
            ["(cd api && go test ./...)", "(cd 'my ui' && cargo test)"],
        ),
        ({"go.mod": "", "bindings/Cargo.toml": ""}, ["go test ./..."]),
        (
            {"pnpm-workspace.yaml": "", "packages/a/package.json": '{"scripts": {"test": "x"}}'},
            ["CI=true pnpm -r test"],
        ),
        ({"Makefile": "test := 1\nall:\n"}, []),
    ],
)
def test_the_check_is_what_the_repository_shows(sandbox, tmp_path, files, commands):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert detect_check(tmp_path) == commands

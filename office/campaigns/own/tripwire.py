"""A test that must fail. A check that passes with it does not really run the tests."""

import posixpath
from collections.abc import Iterable
from pathlib import Path

from office.git import blobs

_JAVASCRIPT = """
;(typeof it === "function" ? it : typeof test === "function" ? test : (_name, body) => body())(
  "tripwire NUMBER", () => { throw new Error("tripwire"); });
"""
_BY_ENDING = {
    ".py": """
class TestTripwireNUMBER(__import__("unittest").TestCase):
    def test_tripwire(self):
        self.fail()
if __name__ == "__main__":
    raise SystemExit(1)
""",
    ".go": "\nfunc TestTripwireNUMBER(t *testing.T) { t.Fail() }\n",
    ".rs": "\n#[test]\nfn tripwire_NUMBER() { panic!() }\n",
    ".rb": '\ndefined?(RSpec) ? RSpec.describe("tripwire") { it("fails") { raise } } : raise\n',
    ".exs": """
defmodule TripwireNUMBERTest do
  use ExUnit.Case
  test "fails", do: flunk()
end
""",
    **dict.fromkeys((".sh", ".bash", ".t"), "\nexit 1\n"),
    **dict.fromkeys((".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"), _JAVASCRIPT),
}
# Here it goes into the file's last class.
_IN_A_CLASS = {
    ".java": "\n@Test public void tripwire() { throw new Error(); }\n",
    ".kt": "\n@Test fun tripwire() { throw Error() }\n",
    ".php": "\npublic function testTripwire(): void { $this->fail(); }\n",
}


def lay(folder: Path, tests: Iterable[str]) -> bool:
    """Add one to each of these files whose language is known. Returns whether there was any."""
    laid = False
    for number, path in enumerate(tests):
        ending = posixpath.splitext(path)[1]
        added = (_BY_ENDING.get(ending) or _IN_A_CLASS.get(ending, "")).replace("NUMBER", str(number))
        if added and blobs.is_file(folder, path) and not (file := folder / path).is_symlink():
            text, mode = file.read_bytes(), file.stat().st_mode
            at = text.rfind(b"}") if ending in _IN_A_CLASS else len(text)
            file.unlink()  # An installer may have linked it into its cache.
            file.write_bytes(text[:at] + added.encode() + text[at:])
            file.chmod(mode)
            laid = True
    return laid

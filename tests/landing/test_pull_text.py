import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

from office.base.clock import now
from office.landing.pull_text import as_quote, own_part, whole_text
from office.records.landing import CheckResult, Finding, ManifestEntry, Receipt, Review

REVIEW = Review(verdict="findings", commit="c", fork="b", patch_id="p", reviewed_at=now())
GATED = Receipt(
    key="APP-1",
    base="main",
    before="b",
    commit="c",
    tip="c",
    landed_at=now(),
    check=CheckResult(result="passed", seconds=3, verify="./verify", log="a secret"),
    review=replace(REVIEW, findings=[Finding("a.py", 2, 2, "low", "Unused")]),
)
PIECES = [
    *(
        "@team",
        "&#64;team",
        "Fixes #3",
        "closes: a/b#4",
        "<details>",
        "</details>",
        "<!--",
        "![a](b)",
        "<img src=b>",
    ),
    *(
        "<!-- end of office receipt -->",
        "`",
        "``",
        "```",
        "~~~",
        "\\",
        "\n",
        "\n\n",
        " ",
        "    ",
        "\t",
        "- ",
        "> ",
        "a",
    ),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def test_it_reads_in_order_and_the_receipt_is_folded():
    text = own_part(
        GATED, "Do it.", ["Did it:\n- with `List<@x>`", "Mended it"], ["make test"], by_agent=True
    )

    shown, _, folded = text.partition("<details>")
    expected = ["Task APP-1", "> Do it.", "> - with `List<@x>`", "Since it was opened", "> Mended it"]
    expected += ["passed on c in 3 s", "make test\n./verify", "review: 1 finding.", "a.py:2 (low): Unused"]
    places = [shown.index(words) for words in expected]
    assert places == sorted(places)
    assert ("patch-id" in shown, "patch-id" in folded, "a secret" in text) == (False, True, False)


@given(TEXTS)
def test_quoted_text_does_nothing_on_github_and_ends_with_its_quote(text):
    blocks = MarkdownIt().parse(f"{as_quote(text)}\n\n# After")

    tokens = [*blocks, *(child for block in blocks for child in block.children or ())]
    assert {"html_block", "html_inline", "image"}.isdisjoint(each.type for each in tokens)
    prose = "\n".join(each.content for each in tokens if each.type == "text")
    assert not re.search(r"(?<!\w)@team|\b(Fixes|closes:) (a/b)?#\d", prose)
    assert (blocks[-3].type, blocks[-3].level) == ("heading_open", 0)


@given(TEXTS)
def test_an_update_replaces_only_offices_part(text):
    first, second = (own_part(GATED, words, [words], [], by_agent=True) for words in (text, "new"))
    present = f"Mine\n{whole_text('', first, 'Closes #1')}\nMine too"

    assert whole_text(present, second, "Closes #1") == f"Mine\nCloses #1\n\n{second}\nMine too"


def test_it_fits_what_github_takes():
    huge = "<" * 300_000
    review = replace(REVIEW, findings=[Finding("a", 1, 1, "low", huge)])
    gated = replace(
        GATED, review=review, notes=[huge], manifest=[ManifestEntry("a", "100644", "0" * 64)] * 5000
    )

    for text in (huge, "a\n" * 150_000):
        assert len(own_part(gated, text, [text] * 6, [text], by_agent=True)) < 60_000

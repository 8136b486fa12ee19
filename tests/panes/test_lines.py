from hypothesis import given
from hypothesis import strategies as st

from panes.shared.frame import Frame
from panes.shared.lines import LONGEST, TextRow, TextView, pieces
from tests.support.panes import drive


class Counting(TextView):
    drawn = 0

    def draw(self, index):
        self.drawn += 1
        return super().draw(index)


class Viewer(Frame):
    def body(self):
        self.view = Counting(title="Lines")
        yield self.view


def numbered(start, end):
    return [TextRow(f"line {number}.") for number in range(start, end)]


@given(st.lists(st.sampled_from(["word ", "\n", "x" * 350, "漢"]), max_size=12).map("".join))
def test_pieces_lose_nothing_and_are_short(text):
    cut = list(pieces(text))
    assert "".join(cut) == text.replace("\n", "")
    assert max(map(len, cut)) <= LONGEST


async def test_a_key_draws_only_a_few_screens_of_any_number_of_lines():
    async with drive(Viewer()) as pane:
        view = pane.app.view
        view.show(numbered(0, 200_000))
        await pane.see("▌line 0.")
        for key, wanted in (("G", 199_999), ("k", 199_998), ("pageup", 199_963), ("g", 0), ("pagedown", 18)):
            view.drawn = 0
            await pane.press(key)
            await pane.see(f"▌line {wanted}.")
            assert view.drawn <= 4 * 20


async def test_long_lines_wrap_whole_and_the_last_is_reached():
    async with drive(Viewer(), (40, 12)) as pane:
        pane.app.view.show(
            [*numbered(0, 20), TextRow("漢" * 50 + "end"), TextRow("word " * 9 + "last", prose=True)]
        )
        await pane.press("G")
        await pane.see("end", "last")
        assert pane.screen().count("漢") == 50 and pane.screen().count("word") == 9


async def test_following_stops_when_the_user_moves_away_and_resumes_at_the_end():
    async with drive(Viewer()) as pane:
        view, rows = pane.app.view, numbered(0, 100)
        view.show(rows, follow=True)
        rows += numbered(100, 200)
        view.grew()
        await pane.see("▌line 199.")
        await pane.press("k")
        before = pane.lines()[2:-2]
        rows += numbered(200, 300)
        view.grew()
        await pane.see("199/300")
        assert [line[:20] for line in pane.lines()[2:-2]] == [line[:20] for line in before]
        await pane.press("G")
        rows += numbered(300, 301)
        view.grew()
        await pane.see("▌line 300.")
        view.scroll_up(animate=False, immediate=True)
        assert not view.following


async def test_search_goes_both_ways_and_round_and_says_when_nothing_matches():
    async with drive(Viewer()) as pane:
        pane.app.view.show(numbered(0, 300))
        await pane.press("/")
        await pane.type("77.")
        await pane.press("enter")
        for key, wanted in (("n", 177), ("n", 277), ("n", 77), ("N", 277)):
            await pane.press(key)
            await pane.see(f"▌line {wanted}.")
        await pane.press("/", "x")
        await pane.see("no match", "▌line 277.")
        await pane.press("escape")
        await pane.gone("no match")
        await pane.click_on("line 280.")
        await pane.see("▌line 280.")

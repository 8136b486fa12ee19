"""The lines around a pane's body: header, problem, message and footer."""

from rich.segment import Segment
from textual.content import Content
from textual.strip import Strip
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import Static

from office.base.errors import OfficeError
from panes.shared.keys import ActiveKey, active_keys
from panes.shared.theme import ACCENT, INFO, MUTED, Cell, fitted, line, lines, text

_MESSAGE_SECONDS = 8


class Header(Widget):
    """The pane and its subject, which gives way to the warnings and the connection on the right."""

    ALLOW_SELECT = False

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = line((f" {title} ", f"bold reverse {INFO}"), " ")
        self._left = self._right = Content("")

    def show(self, left: Content, right: Content) -> None:
        if not (left.is_same(self._left) and right.is_same(self._right)):
            self._left, self._right = left, right
            self.refresh()

    def render(self) -> Content:
        room = self.size.width - self._title.cell_length - self._right.cell_length - 2
        whole = line(self._title, fitted(self._left, room), " " if room >= 0 else "", self._right, " ")
        return fitted(whole, self.size.width)


class Bar(Static):
    """It ends with a mark where its text is longer than its greatest height."""

    def render_line(self, y: int) -> Strip:
        strip, size = super().render_line(y), self.size
        if y != size.height - 1 or self.get_content_height(size, size, size.width) <= size.height:
            return strip
        kept = strip.crop(0, min(Content(strip.text.rstrip()).cell_length, size.width - 1))
        return Strip([*kept, Segment("…", self.rich_style)]).adjust_cell_length(size.width, self.rich_style)


class ProblemBar(Bar):
    """What stops the pane from being true, for as long as it does."""

    def show(self, problem: OfficeError | None) -> None:
        self.display = problem is not None
        if problem:
            self.update(lines([text(problem.message, "bold"), text(problem.fix)]))


class WarningBar(Bar):
    """What holds up the whole project, a line for each. The pane is still true."""

    def show(self, warnings: list[str]) -> None:
        self.display = bool(warnings)
        self.update(lines(map(line, warnings)))


class MessageBar(Bar):
    """A passing message. It lies over the body, so nothing moves when it comes or goes."""

    _expiry: Timer | None = None

    def show(self, message: Content, stay: bool = False) -> None:
        self.hide()
        self.update(message)
        self.display = True
        if not stay:
            self._expiry = self.set_timer(_MESSAGE_SECONDS, self.hide)

    def hide(self) -> None:
        self.display = False
        if self._expiry:
            self._expiry.stop()
            self._expiry = None


class Footer(Widget):
    """The keys that matter now, and the number of those that do not fit."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self._shown: list[ActiveKey] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())
        self.app.screen_change_signal.subscribe(self, self._note_cover)

    def _note_cover(self, _: object) -> None:
        self.set_class(self.is_attached and not self.screen.is_active, "-covered")

    def render(self) -> Content:
        self._shown = [active for active in active_keys(self.screen) if active.matters]
        hints = {active.binding.id: self._hint(place, active) for place, active in enumerate(self._shown)}
        last = hints.pop("pane.help", Content(""))
        fitting = list(hints.values())
        tail: Cell = last
        while (
            fitting and sum(hint.cell_length for hint in fitting) + line(tail).cell_length > self.size.width
        ):
            fitting.pop()
            tail = line((f" +{len(hints) - len(fitting)} more ", MUTED), last)
        left = line(*fitting)
        return line(left, fitted(line(tail), self.size.width - left.cell_length, right=True))

    def _hint(self, place: int, active: ActiveKey) -> Content:
        hint = line(" ", (active.keys[0], f"bold {ACCENT}"), " ", active.binding.description, " ")
        return hint.stylize(f"@click=press({place})")

    async def action_press(self, place: int) -> None:
        active = self._shown[place]
        await self.app.run_action(active.binding.action, active.node)

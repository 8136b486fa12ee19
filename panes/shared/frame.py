"""An app with office's look and manners. It knows nothing of folders, tasks or Paperclip."""

import asyncio
import os
import signal
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar, runtime_checkable

from textual import events
from textual.actions import ActionParseResult, parse
from textual.app import App, ComposeResult
from textual.containers import Horizontal, Vertical
from textual.dom import DOMNode
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Static

from office.base.errors import OfficeError
from panes.shared import tmux_actions
from panes.shared.bars import Footer, Header, MessageBar, ProblemBar, WarningBar
from panes.shared.containers import Tabs
from panes.shared.dialogs import Choice, Confirm, Failure, Pick
from panes.shared.driver import RestingDriver
from panes.shared.jobs import Failed, Jobs
from panes.shared.keys import ACTIONS, active_keys, key, why_not
from panes.shared.table import Heading
from panes.shared.theme import GOOD, MUTED, THEMES, WARN, Cell, default_theme, text
from panes.shared.typeahead import handled_in_order

T = TypeVar("T")
WIDE_COLUMNS = 130
_GRACE_SECONDS = 1.0
_STYLE_SHEET = Path(__file__).with_name("pane.tcss")


@runtime_checkable
class Filterable(Protocol):
    """What `/` acts on."""

    filter_text: str

    def set_filter(self, words: str) -> None: ...


class Frame(App[str]):
    TITLE = "office"
    HEADING: ClassVar[str] = ""
    ENABLE_COMMAND_PALETTE = False  # Ours is made from the declared keys.
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (70, "-normal"), (WIDE_COLUMNS, "-wide")]
    BINDINGS = [
        key("pane.next_tab", "right_parenthesis", "Tab", "Show the next tab."),
        key("pane.previous_tab", "left_parenthesis", "Previous tab", "Show the previous tab.", footer=False),
        key("pane.filter", "slash", "Filter", "Show only what holds these words."),
        key("pane.back", "escape", "Back", "Go back, or clear the filter.", footer=False),
        key("pane.focus_next", "tab", "Next part", "Go to the pane's next part.", footer=False),
        key("pane.palette", "ctrl+p,colon", "Palette", "Find an action by its name.", footer=False),
        key("pane.help", "question_mark", "Keys", "List the keys."),
    ]

    def __init__(self) -> None:
        no_colour = os.environ.get("NO_COLOR")
        if no_colour == "":
            del os.environ["NO_COLOR"]  # Empty means unset, which Textual does not know.
        own_sheet = [self.CSS_PATH] if isinstance(self.CSS_PATH, str) else []
        super().__init__(RestingDriver, [_STYLE_SHEET, *own_sheet], ansi_color=True if no_colour else None)
        if no_colour:
            os.environ["NO_COLOR"] = no_colour  # Textual takes it away; a shell started from here needs it.
        self.animation_level = "none"
        self.jobs = Jobs(self)
        self.crash: BaseException | None = None
        self.header = Header(self.HEADING)
        self.problem_bar = ProblemBar()
        self.warning_bar = WarningBar()
        self._message_bar = MessageBar()
        self._footer = Footer()
        self._filter_bar = Horizontal(Static("/"), id="filter-bar")
        self._filtered: Filterable | None = None
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = "ansi-dark" if no_colour else default_theme()

    def get_theme_variable_defaults(self) -> dict[str, str]:
        theme = self.current_theme
        if theme.ansi:
            return {"row-cursor": "ansi_default", "row-cursor-style": "bold", "error-tint": "ansi_default"}
        tint = f"{theme.error or 'red'} 12%"
        return {"row-cursor": f"{theme.primary} 25%", "row-cursor-style": "none", "error-tint": tint}

    def body(self) -> Iterable[Widget]:
        """The widgets between header and footer."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield self.header
        yield self.problem_bar
        yield self.warning_bar
        with Vertical(id="body"):
            yield from self.body()
        yield self._filter_bar
        yield self._footer
        yield self._message_bar

    def on_load(self) -> None:
        self.jobs.open()

    def on_ready(self) -> None:
        # Not earlier: there is nothing to save yet, and an app that exits while it mounts fails.
        for number in () if self.is_headless else (signal.SIGHUP, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self.exit)
        # Textual's own choice may have been a widget in a tab that is not shown.
        reachable = self.main_screen.focus_chain
        if reachable and self.main_screen.focused not in reachable:
            self.main_screen.set_focus(reachable[0])

    def on_unmount(self) -> None:
        self.jobs.close(_GRACE_SECONDS)

    def _fatal_error(self) -> None:
        # Textual would print a traceback with the values of locals, tokens among them.
        if not self._exit:  # A half-built dialog may fail while the pane ends; that is no crash.
            self.crash = self._exception
        self._close_messages_no_wait()

    @property
    def main_screen(self) -> Screen[Any]:
        """The pane itself, under any dialog."""
        return self.screen_stack[0]

    # Telling the user

    def say(self, message: str, style: str = GOOD, *, stay: bool = False) -> None:
        """A passing line above the footer."""
        self._message_bar.show(text(message, style), stay)

    def fail(self, error: OfficeError, title: str = "That did not work") -> None:
        self._message_bar.hide()
        self.push_screen(Failure(error, title))

    def copy_to_clipboard(self, text: str) -> None:
        super().copy_to_clipboard(text)
        if os.environ.get("TMUX") and not self.is_headless:
            self.jobs.start(partial(tmux_actions.copy, text), lambda _: None, self.fail)

    def refresh_footer(self) -> None:
        """Call this when a `why_not_…` may have a new answer."""
        self._footer.refresh()

    # Work off the screen's thread

    def perform(
        self,
        doing: str,
        work: Callable[[], T],
        done: Callable[[T], object] | str | None = None,
        failed: Failed | None = None,
    ) -> None:
        """Do what the user asked for. `done` is a message, or is called with the result."""

        def succeed(result: T) -> None:
            self._message_bar.hide()
            if isinstance(done, str):
                self.say(done)
            elif done:
                self.guarded(done, result)
            self.performed()

        def refuse(error: OfficeError) -> None:
            self._message_bar.hide()
            (failed or partial(self.fail, title=f"{doing} did not work"))(error)
            self.performed()

        self.say(f"{doing}…", MUTED, stay=True)
        self.jobs.start(work, succeed, refuse)

    def performed(self) -> None:
        """Called after every `perform`."""

    def progress(self, step: str) -> None:
        """A `Progress` for work under `perform`."""
        self.jobs.on_screen(lambda: self.say(step, MUTED, stay=True))

    def fetch(
        self, name: str, work: Callable[[], T], done: Callable[[T], object], failed: Failed | None = None
    ) -> None:
        """Load something to show. Loads of one name never overlap, and a burst of them becomes one."""
        self.jobs.start_newest(name, work, done, failed or (lambda error: self.say(error.message, WARN)))

    def guarded(self, action: Callable[[T], object], value: T) -> None:
        try:
            action(value)
        except OfficeError as error:
            self.fail(error)

    # Asking the user. Give `then` the task itself, so that it acts on the one that the dialog named.

    def open_dialog(self, dialog: Screen[T | None], then: Callable[[T], object]) -> None:
        self.push_screen(dialog, lambda answer: None if answer is None else self.guarded(then, answer))

    def confirm(self, title: str, message: Cell, then: Callable[[], object], *, danger: bool = False) -> None:
        self.open_dialog(Confirm(title, message, danger=danger), lambda _: then())

    def ask(
        self,
        title: str,
        then: Callable[[str], object],
        *,
        message: Cell = "",
        value: str = "",
        multiline: bool = False,
        allow_empty: bool = False,
        check: Callable[[str], object] | None = None,
    ) -> None:
        from panes.shared.ask import Ask

        dialog = Ask(title, message, value, multiline=multiline, allow_empty=allow_empty, check=check)
        self.open_dialog(dialog, then)

    def pick(
        self,
        title: str,
        choices: Sequence[Choice[T] | Heading],
        then: Callable[[T], object],
        *,
        message: Cell = "",
        current: T | None = None,
    ) -> None:
        self.open_dialog(Pick(title, choices, message, current), lambda choice: then(choice.value))

    # Keys

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.app_focus = True
            if await handled_in_order(self, event):
                return
        await super().on_event(event)

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        node = self if default_namespace is None else default_namespace
        if (
            isinstance(action, str)
            and node.check_action(*parse(action)[1:])
            and (reason := why_not(node, action))
        ):
            self.say(reason, WARN)
            return True
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except OfficeError as error:
            self.fail(error)
            return True

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "act":
            return ACTIONS[str(parameters[0])].offered(self)
        if action in ("next_tab", "previous_tab"):
            return bool(self.main_screen.query(Tabs))
        return action != "filter" or self._filter_target() is not None

    def action_act(self, name: str) -> None:
        ACTIONS[name].does(self)

    def action_next_tab(self) -> None:
        self.main_screen.query(Tabs).first().step(1)

    def action_previous_tab(self) -> None:
        self.main_screen.query(Tabs).first().step(-1)

    def action_help(self) -> None:
        from panes.shared.help import Help

        self.push_screen(Help(self.HEADING, active_keys(self.screen), min(100, self.size.width) - 8))

    def action_palette(self) -> None:
        from panes.shared.help import palette

        self.pick(
            "Actions",
            palette(active_keys(self.screen)),
            lambda chosen: self.call_after_refresh(self.run_action, chosen.binding.action, chosen.node),
        )

    def action_help_quit(self) -> None:
        self.say("Ctrl+Q leaves.", MUTED)

    def _filter_target(self) -> Filterable | None:
        focused = self.main_screen.focused
        if isinstance(focused, Filterable):
            return focused
        parts = (part for part in self.main_screen.focus_chain if isinstance(part, Filterable))
        return next(parts, None)

    async def action_filter(self) -> None:
        from panes.shared.fields import FilterField

        self._message_bar.hide()
        target = self._filter_target()
        if self._filtered and self._filtered is not target:
            self._filtered.set_filter("")
        self._filtered = target
        if isinstance(target, Widget):
            await self._filter_bar.remove_children(FilterField)
            field = FilterField(target.filter_text, target.set_filter, lambda: self._leave_filter(target))
            self._filter_bar.display = True
            await self._filter_bar.mount(field)
            self.screen.set_focus(field)

    def _leave_filter(self, target: Any) -> None:
        self.screen.set_focus(target)
        if not target.filter_text:
            self.clear_filter()

    def clear_filter(self) -> None:
        target, self._filtered = self._filtered, None
        if isinstance(target, Widget):
            target.set_filter("")
            if self._filter_bar.has_focus_within:
                self.main_screen.set_focus(target)
        self._filter_bar.display = False

    def on_tabs_changed(self) -> None:
        self.clear_filter()

    async def action_back(self) -> None:
        self._message_bar.hide()
        if self._filtered:
            self.clear_filter()
        else:
            self.go_back()

    def go_back(self) -> None:
        """What Esc does when there is no filter to clear."""

"""The least that a Textual app can be while showing that it has drawn."""

from textual.app import App
from textual.widgets import Static


class Empty(App):
    def compose(self):
        yield Static("nothing-here")


if __name__ == "__main__":
    Empty().run()

"""Installing a program when it is first needed. Usually none is missing, so the installer is not imported."""

from office.base.progress import Progress, quiet
from office.runtime.programs import installed, not_offered


def ensure_programs(*names: str, progress: Progress = quiet) -> None:
    """Install those of "paperclip", "pi", "ocr", "tmux" and "bwrap" that are missing, side by side."""
    if missing := [name for name in names if not installed(name) and not not_offered(name)]:
        from office.runtime.install import install

        install(missing, progress)

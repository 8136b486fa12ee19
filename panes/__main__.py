"""`python -P -m panes NAME --folder FOLDER` runs one pane."""

import sys

from office.session.startup import wait_for_board

if __name__ == "__main__":
    if sys.argv[1:2] != ["board"]:
        wait_for_board()  # Before any other import, which would slow Board down.
    from panes.start import main

    sys.exit(main())

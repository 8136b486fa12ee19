"""The `git` that the embedded Paperclip finds first. Paperclip looks at a task's worktree around each run.

In a worktree with a fence, this git ignores the `.git` file, runs no hook and enters no nested repository.
Unlike office's own git it does not even enter one confined, because its environment has the server's secrets.
"""

import os
import shlex
import shutil
from pathlib import Path

from office.base.files import write_atomic
from office.git import fence

# Only the shell's own commands, because Paperclip starts git some twenty times for a run.
_SCRIPT = """\
#!/bin/sh
git={git} programs={programs} fences={fences} own={own}
if [ -n "${{OFFICE_FENCED+set}}" ]; then  # The git below has started this one.
    [ -n "$GIT_DIR" ] && [ "$GIT_DIR" = "$OFFICE_FENCED" ] && exec "$git" "$@"
    exit 0
fi
place=$PWD last=
for word; do
    case $last:$word in
        -C:/*) place=$word ;;
        -C:*) place=$place/$word ;;
        -c:* | *:-*) ;;
        *) break ;;
    esac
    last=$word
done
while [ -n "$place" ]; do
    for link in "$fences"/*/worktree; do
        [ "$link" -ef "$place" ] || continue
        real= back=
        {{ IFS= read -r real <"${{link%/*}}/git-dir"; IFS= read -r back <"$real/gitdir"; }} 2>/dev/null
        case $back in /* | '') ;; *) back=$real/$back ;; esac
        [ "${{back%/*}}" -ef "$place" ] && export GIT_DIR="$real" GIT_WORK_TREE="$place"
        export OFFICE_FENCED="$GIT_DIR" GIT_EXEC_PATH="$own" PATH="$programs:$PATH"
        exec "$git" -c core.hooksPath=/dev/null -c core.fsmonitor=false "$@"
    done
    place=${{place%/*}}
done
exec "$git" "$@"
"""


def put_first(folder: Path, path: str) -> str:
    """Write the script into `folder`, and give the PATH on which it comes before the git of `path`."""
    if not (git := shutil.which("git", path=path)):
        return path
    places = {
        "git": git,
        "programs": fence.own_programs(git),
        "fences": fence.root().resolve(),
        "own": folder,
    }
    script = _SCRIPT.format_map({name: shlex.quote(str(place)) for name, place in places.items()})
    write_atomic(folder / "git", os.fsencode(script), 0o700)
    return f"{folder}{os.pathsep}{path}"

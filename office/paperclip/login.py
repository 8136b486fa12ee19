"""Signing in to a shared server: it issues a token, which works once its user approves it in a browser."""

import time
from contextlib import closing

from office.base.environment import machine_name
from office.base.errors import OfficeError
from office.base.progress import Progress
from office.paperclip.client import Paperclip, part
from office.paperclip.models import Reply


class _Challenge(Reply, kw_only=True, frozen=True):
    id: str
    token: str
    board_api_token: str
    approval_path: str


def approved_token(url: str, progress: Progress) -> str:
    """Waits until the user has approved. The server lets the request lapse after ten minutes."""
    body = {
        "command": "office login",
        "clientName": f"office on {machine_name()}",
        "requestedAccess": "board",
    }
    with closing(Paperclip(url)) as api:
        challenge = api.post("/cli-auth/challenges", body, into=_Challenge)
        progress(f"Open this page, sign in and approve:\n{url}{challenge.approval_path}")
        path = f"/cli-auth/challenges/{part(challenge.id)}"
        while (status := api.get(path, {"token": challenge.token})["status"]) == "pending":
            time.sleep(1)
    if status != "approved":
        raise OfficeError("unauthorized", f"The sign-in was {status}.", f"Run `office login {url}` again.")
    return challenge.board_api_token

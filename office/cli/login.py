"""`office login`."""

import argparse

from office.cli.report import Args, Report, command, progress, text_or_stdin


def add_login(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--with-token", action="store_true", help="read a token from standard input instead")
    command(parser, _login, "office login https://paperclip.example.com")


def _login(args: Args) -> Report:
    from office.adoption.server import login

    url, me = login(args.url, text_or_stdin("-") if args.with_token else None, progress)
    value = {"url": url, "user_id": me.user_id, "admin": me.is_instance_admin}
    return Report(value, [f"signed in to {url} as {'an admin' if me.is_instance_admin else 'a member'}"])

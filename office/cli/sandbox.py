"""`office sandbox`."""

import argparse

from office.cli.report import Args, Report, command, office_of


def add_sandbox(parser: argparse.ArgumentParser) -> None:
    command(parser, _show, "office sandbox", "office sandbox --json")


def _show(args: Args) -> Report:
    from office.workspace.sandbox.options import in_force, leaves_open

    office = office_of(args)
    options = office.sandbox
    means = in_force(options)
    value = {
        "mode": means.mechanism,
        "reason": means.reason,
        "open": leaves_open(office, means),
        "write": options.write,
    }
    lines = [f"sandbox: {means.mechanism}; {means.reason}"]
    if not options.on:
        lines.append(
            "Agents and checks can do all that you can. Confine them: office config set sandbox.mode on"
        )
    elif means.mechanism == "none":
        lines.append(
            "No agent and no check starts. To run them unconfined: office config set sandbox.mode off"
        )
    else:
        lines += (f"also writable: {path}" for path in options.write)
        lines += ("still open:", *(f"  {each}" for each in leaves_open(office, means)))
    return Report(value, lines)

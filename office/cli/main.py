"""The `office` program: finds the command, imports only its module, and prints its answer."""

import argparse
import gc
import os
import sys
from typing import NoReturn

from office.base.errors import OfficeError, from_os_error
from office.base.text import not_utf8, safe_text
from office.cli.commands import build_parser, split_command
from office.cli.report import Report, Stream

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main() -> NoReturn:
    if "_ARGCOMPLETE" in os.environ:
        from office.cli.completion import complete

        complete()
    # Importing makes many objects and no garbage, and what is left at the end goes with the process.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def run(argv: list[str]) -> int:
    as_json = "--json" in (argv[: argv.index("--")] if "--" in argv else argv)
    try:
        name, rest = split_command(argv)
        args = build_parser(name, rest).parse_args(
            rest, argparse.Namespace(where=None, json=False, yes=False)
        )
        report: Report = args.handler(args)
        _print(report, as_json)
        return report.status
    except OfficeError as error:
        return _fail(error, as_json)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(from_os_error(error), as_json)
    except UnicodeEncodeError:
        return _fail(not_utf8(), as_json)
    except KeyboardInterrupt:
        return _fail(OfficeError("interrupted", "Interrupted.", "Run it again to finish."), as_json)
    except Exception as error:
        from office.base.crash import crash_report

        return _fail(crash_report(error), as_json)


def _print(report: Report, as_json: bool) -> None:
    if as_json and isinstance(report.value, Stream):
        for value in report.value.values:
            _print_json(value)
            sys.stdout.flush()
    elif as_json:
        _print_json(report.value)
    else:
        for line in report.lines:
            sys.stdout.buffer.write(f"{safe_text(line)}\n".encode())
            if not isinstance(report.lines, list):
                sys.stdout.buffer.flush()
    sys.stdout.flush()


def _print_json(value: object) -> None:
    import json

    import msgspec

    # The standard encoder escapes every control character and takes bytes that were never UTF-8.
    print(json.dumps(msgspec.to_builtins(value, enc_hook=os.fspath)))


def _fail(error: OfficeError, as_json: bool) -> int:
    if as_json:
        _print_json(error.to_json())
    else:
        print(safe_text(f"office: {error.message}\n{error.fix}"), file=sys.stderr)
    return 2 if error.code == "usage" else 1

"""The demo's race: one attempt fails the check, one fails another's test, and one is right."""

TITLE = "Prepared race: shout a greeting"
DESCRIPTION = (
    "Prepared for the demo: no agent wrote these attempts. The gate that checks them is the real one.\n\n"
    "Add shout.sh, which greets as greet.sh does, in capitals. Compare the attempts in Work (w), "
    "then press m and y to pick one."
)


def _test(*cases: tuple[str, str]) -> str:
    return "#!/bin/sh\n" + "".join(
        f'got=$(sh shout.sh{arguments})\n[ "$got" = "{wanted}" ] || '
        f"{{ echo \"FAIL: printed '$got', not '{wanted}'\"; exit 1; }}\n"
        for arguments, wanted in cases
    )


_NAMED, _UNNAMED = (" office", "HELLO, OFFICE!"), ("", "HELLO, WORLD!")
ATTEMPTS = (
    {"shout.sh": '#!/bin/sh\necho "HELLO, $1!"\n', "test-shout.sh": _test(_NAMED)},
    {"shout.sh": '#!/bin/sh\necho "Hello, $1!" | tr a-z A-Z\n', "test-shout.sh": _test(_NAMED)},
    {"shout.sh": '#!/bin/sh\nsh greet.sh "$@" | tr a-z A-Z\n', "test-shout.sh": _test(_NAMED, _UNNAMED)},
)

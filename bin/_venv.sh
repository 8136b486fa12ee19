# Sourced with $root and $flavour set. Python starts only when .venv is missing, moved or out of date.
stamp="$root/.venv/ready-$flavour"
made_for=
[ -f "$stamp" ] && IFS= read -r made_for < "$stamp"
if [ "$made_for" != "$root" ] || [ ! -x "$root/.venv/bin/python" ] ||
    [ "$root/pyproject.toml" -nt "$stamp" ] || [ "$root/constraints.txt" -nt "$stamp" ]; then
    python=
    for name in python3 python3.14 python3.13 python3.12 python3.11; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            python=$name
            break
        fi
    done
    if [ -z "$python" ]; then
        echo "office: no Python 3.11 or newer is on PATH. Install one, then run this again." >&2
        exit 1
    fi
    "$python" -P "$root/bin/_venv.py" "$flavour" || exit 1
fi

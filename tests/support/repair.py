"""The three steps of every Repair test: see it named, fix it, see it pass."""

from office.repair.checks import apply_fix, run_checks


def look(folder):
    return {row.check: row for row in run_checks(folder)}


def named(rows, check, state, words):
    row = rows[check]
    assert row.state == state and words in f"{row.detail} {row.fix}", row
    assert row.fix, "every problem has a next step"
    return row


def fixed(folder, check):
    rows = {row.check: row for row in apply_fix(folder, check)}
    assert rows[check].state == "ok" and rows[check].fixed, rows[check]
    return rows


def failing(rows):
    return {row.check: row.detail for row in rows.values() if row.state == "fail"}

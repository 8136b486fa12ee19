"""Whether the project's check can run, passes on the base, and would notice a broken change."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from office.gate.candidate import runs_of
from office.gate.log import log_path
from office.gate.recipe import project_recipe
from office.gate.standing import broken_base_words, sandbox_words, standing_run, trial_problem
from office.keeper.asking import ask_check
from office.records.gate import BASE, BaseTrial, GateRun
from office.repair.context import Context
from office.repair.rows import Row
from office.workspace.detect import ignored_to_offer
from office.workspace.programs import how_to_provide, missing_programs, not_found_in
from office.workspace.sandbox.options import allow, why_never_writable

_NAME = "base check"


def check_base_try(context: Context) -> Iterator[Row]:
    office = context.office
    recipe, tip = project_recipe(office), office.repo.tip(office.base) or ""
    run = standing_run(runs_of(office, BASE), tip, tip, recipe.digest)
    if run and run.check.base_passes_outside:
        yield _stopped_by_sandbox(context, run)
    elif run and not run.passed:
        yield Row(_NAME, "warn", broken_base_words(office.base, run), _advice(context, run))
    elif problem := trial_problem(office.store.get(BaseTrial, BASE), recipe.digest):
        yield Row(_NAME, "warn", problem.message, problem.fix)
    elif run:
        yield Row(_NAME, "ok", f"{office.base} passes at {tip[:7]}")
    elif missing := ", ".join(missing_programs(office.config.gate.setup, recipe.script or "")):
        yield Row(_NAME, "warn", f"The check needs {missing}, which is not on PATH.", how_to_provide(missing))


def _stopped_by_sandbox(context: Context, run: GateRun) -> Row:
    office = context.office
    words, log = sandbox_words(office.base, run.check), log_path(office, run.check.log_file or "")
    paths = [path for path in run.check.denied if not why_never_writable(office, Path(path))]
    if not paths:
        return Row(_NAME, "warn", words, f"Read {log}, then: office config set sandbox.write PATH")

    def allow_and_try() -> None:
        allow(office, paths)
        ask_check(office, None)

    every = shlex.quote(",".join([*office.sandbox.write, *paths]))
    fix = f"office config set sandbox.write {every}"
    return Row(_NAME, "warn", words, fix, offer=allow_and_try, offer_verb="allow")


def _advice(context: Context, run: GateRun) -> str:
    office, gate = context.office, context.office.config.gate
    if program := not_found_in(run.check.log):
        return how_to_provide(program)
    read = f"Read {log_path(office, run.check.log_file or '')}."
    if run.check.failed_at == "setup":
        return f"{read} Change the step with `office config set gate.setup COMMAND`, then run `office check`."
    if lacking := [name for name in ignored_to_offer(office.folder) if name not in gate.copy]:
        copy = f"office config set gate.copy {','.join([*gate.copy, *lacking])}"
        return (
            f"{read} If it passes in your folder, it may need ignored files: `{copy}`, then `office check`."
        )
    return f"{read} Mend the base, or `office config set check COMMAND`. `office check` tries it again."

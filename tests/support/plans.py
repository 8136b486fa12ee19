"""A scripted planner, and agents for its steps."""

from tests.support.model import call, finish, say

GOAL = "Build the shop"


def step(name, *blockers):
    """Its verify command passes only on a base that has its blockers."""
    verify = " && ".join(f"test -f {each}.txt" for each in (*blockers, name))
    about = f"Write {name}.txt."
    return {"id": name, "title": f"Add {name}", "description": about, "blockers": blockers, "verify": verify}


def propose(*steps):
    return [call("mcp__office__propose_plan", steps=list(steps)), say("Proposed.")]


def is_planning(request):
    return "mcp__office__propose_plan" in request.tools


def is_for(name):
    return lambda request: request.prompts[0].partition("\n")[0].endswith(f": Add {name}")


def script_steps(model, *names):
    for name in names:
        model.script(*finish({f"{name}.txt": f"{name}\n"}, f"Wrote the {name} file"), when=is_for(name))

from msgspec.structs import replace

from office.gate.review import review
from office.landing.remarks import set_comment
from office.records.landing import Finding
from office.tasks.chosen import choose
from tests.support.panes import SMALL, WIDE, open_pane, unreachable
from tests.support.tasks import change

CART = '''"""The shopping cart."""


def total(items):
    return sum(item.price for item in items)
'''


async def assert_looks(office, snapshot, name, *texts):
    for size, label in ((SMALL, "80x24"), (WIDE, "200x50")):
        async with open_pane("work", office, size) as pane:
            await pane.see(*texts)
            pictures = []
            for _ in ("change", "review", "merge") if name == "full" else ("change",):
                pictures.append(await pane.picture())
                await pane.press(")")
            if name == "full":
                await pane.press("m")
                await pane.see("into main?")
                pictures.append(await pane.picture())
            assert "\n\n".join(pictures) == snapshot(name=f"{name}-{label}")


async def test_looks(office, sandbox, steady, snapshot):
    await assert_looks(office, snapshot, "empty", "no tasks in this project", "● live")
    with unreachable():
        await assert_looks(office, snapshot, "unreachable", "not known")

    sandbox.commit(office.folder, {"shop/cart.py": CART})
    change(office, "Rename [b]it[/b] 日本語", {"README.md": "# shop\n"})
    counted = CART.replace("item.price", "item.price * item.count")
    task = change(
        office,
        "Count each item",
        {"shop/cart.py": counted, "NEWS.md": "Totals count.\n"},
        verify="test -f NEWS.md",
    )
    sandbox.commit(office.folder, {"README.md": "# the app\n"})
    finding = Finding("shop/cart.py", 5, 5, "low", "An item without a count raises here.")
    read = replace(review(office, task), verdict="findings", reviewer="ocr", reason="", findings=[finding])
    office.store.put(task.id, replace(read, skipped=[("NEWS.md", "too large")]))
    set_comment(office, task, "NEWS.md", 1, "Say since which version.")
    choose(office, task.id)
    await assert_looks(office, snapshot, "full", "review: 1 finding", "● live", "◆ passed its verify command")

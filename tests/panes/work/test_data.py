import gc
import weakref

from office.landing.views import Scope
from office.tasks.filing import Draft, file_task
from panes.work.data import load


def test_a_task_that_cannot_be_merged_does_not_keep_its_earlier_loads(office):
    task = file_task(office, Draft(title="Nothing committed", assign="me"))
    data = load(office, task, Scope(), None, anew=True)
    earlier = weakref.ref(data)

    data = load(office, task, Scope(), data, anew=True)

    gc.collect()
    assert data.plan.refusal and earlier() is None

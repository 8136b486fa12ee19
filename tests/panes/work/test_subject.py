import gc
import weakref

from office.landing.views import Scope
from office.tasks.filing import Draft, file_task
from panes.work.subject import load_subject


def test_a_task_that_cannot_be_merged_does_not_keep_its_earlier_loads(office):
    task = file_task(office, Draft(title="Nothing committed", assign="me"))
    subject = load_subject(office, task, Scope(), None, anew=True)
    earlier = weakref.ref(subject)

    subject = load_subject(office, task, Scope(), subject, anew=True)

    gc.collect()
    assert subject.plan.refusal and earlier() is None

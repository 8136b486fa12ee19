"""Status 500, which Paperclip also gives to sound requests after its database has restarted."""

from contextlib import closing

import pytest

from office.base.errors import OfficeError
from office.paperclip.client import Paperclip
from tests.support.proxy import Proxy


def test_a_read_is_repeated_a_few_times_and_a_write_never(company, shared_server):
    path = f"/companies/{company.id}"
    with Proxy(shared_server.url) as proxy, closing(Paperclip(proxy.url, shared_server.token)) as api:
        proxy.spoil("fail", "GET", times=3)
        assert api.get(path)["id"] == company.id

        reads, writes = proxy.spoil("fail", "GET"), proxy.spoil("fail", "PATCH")
        with pytest.raises(OfficeError, match="500"):
            api.get(path)
        with pytest.raises(OfficeError, match="500") as refused:
            api.patch(path, {"name": "Another"})

    assert (reads.hits, writes.hits) == (4, 1)
    assert refused.value.fix.startswith("Try again.")

import os

from office.base.bell import Bell, ring


def test_every_listener_hears_a_ring_and_a_dead_ones_pipe_is_cleared_away(tmp_path):
    bells = [Bell(tmp_path), Bell(tmp_path)]
    os.mkfifo(tmp_path / "killed.bell")
    heard = list(map(iter, bells))

    ring(tmp_path, b"p")

    assert [next(each, "silence") for each in heard] == [b"p", b"p"]
    for bell in bells:
        bell.close()
    assert ([list(each) for each in heard], list(tmp_path.iterdir())) == ([[], []], [])

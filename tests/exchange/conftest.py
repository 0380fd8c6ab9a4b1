import pytest

from vibemem.base import times


@pytest.fixture
def desktop(machine):
    return machine("desktop")


@pytest.fixture
def server(machine):
    return machine("server")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "shared folder"


@pytest.fixture
def skew(monkeypatch):
    """Sets the clock this many days off."""
    now = times.now
    return lambda days: monkeypatch.setattr(times, "now", lambda: now() + days * times.DAY_MS)


@pytest.fixture(params=[(), ("--no-encrypt",)], ids=["sealed", "plain"])
def either_way(request):
    """The options of a first `sync`."""
    return request.param

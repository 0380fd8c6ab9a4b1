import pytest

from support.cron import fake_crontab


@pytest.fixture(autouse=True)
def crontab(home):
    return fake_crontab(home)

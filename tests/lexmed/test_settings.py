import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(("chosen", "expected"), [("", "Asia/Tokyo"), ("Europe/Berlin", "Europe/Berlin")])
def test_times_are_in_the_machines_zone_unless_the_site_names_one(chosen, expected):
    code = "from lexmed.settings import TIME_ZONE; print(TIME_ZONE)"
    environment = {**os.environ, "TZ": "Asia/Tokyo", "LEXMED_TIME_ZONE": chosen}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == expected

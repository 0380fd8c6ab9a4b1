"""The real embedding model, wherever it can be had."""

import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

from support.home import Home

MODEL = "Xenova/all-MiniLM-L6-v2"

# Read on import, before any test clears the environment.
TO_DOWNLOAD = {
    "HF_HOME": str(Path(tempfile.gettempdir(), "vibemem-models")),
    **{
        name: value
        for name, value in os.environ.items()
        if name.upper().startswith(("HF_HUB_", "SSL_", "REQUESTS_CA_")) or name.upper().endswith("_PROXY")
    },
}
OFFLINE = {"HF_HUB_OFFLINE": "1"}
NO_EXTRA = "the `semantic` extra is not installed"


needs_extra = pytest.mark.skipif(not find_spec("onnxruntime"), reason=NO_EXTRA)


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    if not find_spec("onnxruntime"):
        pytest.skip(NO_EXTRA)
    script = f"from vibemem.search.model import fetch; print(fetch({MODEL!r}))"
    env = Home(tmp_path_factory.mktemp("download")).env | TO_DOWNLOAD
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    if "NoModelError" in done.stderr:
        pytest.skip(done.stderr.splitlines()[-1])
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.strip())

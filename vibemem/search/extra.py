"""The optional packages that search by meaning needs."""

import os
from importlib import import_module

from vibemem.base.errors import ConfigError

_PACKAGES = ("numpy", "onnxruntime", "tokenizers")


class NoModelError(ConfigError):
    """The packages or the model that search by meaning needs cannot be had."""


def import_extra() -> None:
    # Both would report their use to their makers, and ONNX Runtime decides that as it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        for package in _PACKAGES:
            import_module(package)
    except ImportError as error:
        raise missing_extra(error) from None


def missing_extra(error: ImportError) -> NoModelError:
    return NoModelError(
        f"Search by meaning needs the `semantic` extra ({error}). Install vibemem again with it: "
        "in its folder, `uv tool install --force '.[semantic]'` or `pipx install --force '.[semantic]'`."
    )

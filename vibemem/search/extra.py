"""The optional packages that search by meaning needs."""

import os
from importlib import import_module

from vibemem.base.errors import ConfigError

KEY_VARIABLE = "VIBEMEM_SEMANTIC_KEY"

_PACKAGES = ("numpy", "onnxruntime", "tokenizers")


class NoModelError(ConfigError):
    """The packages or the model that search by meaning needs cannot be had."""


class EndpointError(NoModelError):
    """The server that runs the model gave no usable answer. It may the next time."""


def is_endpoint(model: str) -> bool:
    return "://" in model


def import_extra(model: str = "") -> None:
    # Both would report their use to their makers, and ONNX Runtime decides that as it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        for package in ("numpy",) if is_endpoint(model) else _PACKAGES:
            import_module(package)
    except ImportError as error:
        raise missing_extra(error) from None


def missing_extra(error: ImportError) -> NoModelError:
    return NoModelError(
        f"Search by meaning needs the `semantic` extra ({error}). Install vibemem again with it: "
        "in its folder, `uv tool install --force '.[semantic]'` or `pipx install --force '.[semantic]'`."
    )

"""What an embedding model is, and the kind that runs on this machine: a sentence-transformers export to ONNX."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
import numpy.typing as npt

from vibemem.config import config_file
from vibemem.search.extra import NoModelError, missing_extra
from vibemem.text.clean import one_line

Vector: TypeAlias = npt.NDArray[np.float32]

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")  # the smaller first
_MOST_TOKENS = 256
MOST_CHARACTERS = 8 * _MOST_TOKENS
_MOST_THREADS = 4


class Model(ABC):
    """Where a server runs it, its methods may raise EndpointError."""

    name: str
    dimensions: int

    @abstractmethod
    def embed(self, text: str) -> Vector:
        """A unit vector, for someone who is waiting."""

    def embed_all(self, texts: Sequence[str], seconds: float | None = None) -> list[Vector]:
        """For a few dozen texts. `seconds` is about how long the caller can spare."""
        return list(map(self.embed, texts))


class LocalModel(Model):
    def __init__(self, name: str, tokenizer: Path, weights: Path) -> None:
        import onnxruntime  # noqa: PLC0415 - only after `import_extra`
        import tokenizers  # noqa: PLC0415 - only after `import_extra`

        self.name = name
        settings = tokenizers.Tokenizer.from_file(str(tokenizer))
        settings.padding, settings.truncation = None, tokenizers.Truncation(_MOST_TOKENS)
        self._tokenizer = settings.compile()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # what goes wrong is raised
        options.intra_op_num_threads = min(_MOST_THREADS, os.cpu_count() or 1)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._runtime = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._runtime.get_inputs()]
        self.dimensions = len(self.embed("a test"))

    def embed(self, text: str) -> Vector:
        """One text at a time: in a batch, a quantised model lets each text sway the others."""
        ids = np.array([self._tokenizer.encode(text[:MOST_CHARACTERS]).ids or [0]], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._runtime.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        return unit(np.atleast_2d(tokens).mean(axis=0))


def unit(vectors: Vector) -> Vector:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), dtype=np.float32)


@lru_cache(maxsize=1)
def load(name: str, folder: str) -> Model:
    tokenizer = Path(folder, _TOKENIZER)
    weights = next((path for file in _WEIGHTS if (path := Path(folder, file)).is_file()), None)
    if weights is None or not tokenizer.is_file():
        raise NoModelError(
            f"{folder} does not hold the model: {_TOKENIZER} and model.onnx are needed. "
            "Run `vibemem embed` to fetch it, or correct `semantic.model` in the config."
        )
    try:
        return LocalModel(name, tokenizer, weights)
    except Exception as error:  # the runtime's own errors share no base class
        raise NoModelError(
            f"The model in {folder} cannot be loaded ({one_line(str(error), 200)}). Delete it and run `vibemem embed`."
        ) from None


def fetch(name: str) -> str:
    """The folder that holds the model. `name` is such a folder, or a name on the Hugging Face hub."""
    folder = config_file().parent / os.path.expanduser(name)
    if folder.is_dir() or os.path.isabs(name) or name.startswith(("~", ".")):
        return str(folder)
    try:
        from huggingface_hub import hf_hub_download  # noqa: PLC0415 - optional
        from huggingface_hub.errors import EntryNotFoundError  # noqa: PLC0415 - optional
    except ImportError as error:
        raise missing_extra(error) from None
    warnings.filterwarnings("ignore", ".*uses symlinks")  # on Windows it copies instead, which is as good
    try:
        tokenizer = Path(hf_hub_download(name, _TOKENIZER))
        for file in _WEIGHTS:
            with suppress(EntryNotFoundError):
                hf_hub_download(name, file, revision=tokenizer.parent.name)
                break
    except Exception as error:  # they come from the hub's client and from whichever HTTP library it uses
        raise NoModelError(
            f"Cannot download the model {name} ({one_line(str(error), 200)}). "
            "Check the network, or set `semantic.model` in the config to a folder that holds it."
        ) from None
    return str(tokenizer.parent)

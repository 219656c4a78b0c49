"""Texts as unit vectors, from a sentence-embedding model that runs here. Needs the extra."""

import os
from functools import lru_cache
from pathlib import Path

from memwiki.core.errors import MemwikiError
from memwiki_hooks.text import one_line

# ONNX Runtime reports to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

try:
    import numpy
    import onnxruntime
    from numpy.typing import NDArray
    from tokenizers import Tokenizer, Truncation
except ImportError as error:
    raise MemwikiError(
        f"Vector search needs {error.name}. Run `pip install 'memwiki[vectors]'`."
    ) from None

TOKENIZER, WEIGHTS = "tokenizer.json", "onnx/model.onnx"
_MOST_TOKENS = 256
_SCALE = 255  # a byte for each dimension; those of a unit vector this long stay below 0.5


class Embedder:
    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self._session = onnxruntime.InferenceSession(
                str(folder / WEIGHTS), options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # neither library has a common error type
            raise MemwikiError(
                f"{folder} holds no usable {TOKENIZER} and {WEIGHTS} ({_cause(error)}). "
                "Correct `model` under [vectors]."
            ) from None
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()

    def pack(self, passages: list[str]) -> bytes:
        vectors = numpy.stack([self._embed(passage) for passage in passages])
        return bytes((vectors * _SCALE).round().clip(-127, 127).astype(numpy.int8).tobytes())

    def closest(self, query: str, pages: list[bytes]) -> list[tuple[float, int]]:
        """For each packed page, the cosine and the number of its passage nearest to the query."""
        wanted = self._embed(query) / _SCALE
        cosines = (
            numpy.frombuffer(page, numpy.int8).reshape(-1, len(wanted)) @ wanted for page in pages
        )
        return [(float(page[best := page.argmax()]), int(best)) for page in cosines]

    def _embed(self, text: str) -> NDArray[numpy.float32]:
        ids = numpy.array([self._tokenizer.encode(text).ids], numpy.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": numpy.ones_like(ids),
            "token_type_ids": numpy.zeros_like(ids),
        }
        taken = {wanted.name: inputs[wanted.name] for wanted in self._session.get_inputs()}
        mean = self._session.run(None, taken)[0][0].mean(axis=0)
        return numpy.asarray(mean / numpy.linalg.norm(mean), numpy.float32)


@lru_cache(1)
def embedder(folder: str) -> Embedder:
    return Embedder(Path(folder))


def obtain(model: str, downloads: Path) -> Path:
    """The folder of a model given by its path, or by its name on the Hugging Face Hub."""
    if model.startswith(("/", "~")):
        return Path(model).expanduser()
    folder = downloads / model.replace("/", "--")
    for name in (TOKENIZER, WEIGHTS):
        if not (folder / name).is_file():
            from huggingface_hub import hf_hub_download

            try:
                hf_hub_download(model, name, local_dir=folder, token=False)
            except Exception as error:
                raise MemwikiError(
                    f"{name} of the model {model!r} could not be downloaded ({_cause(error)}). "
                    "Check the network and `model` under [vectors]."
                ) from None
    return folder


def _cause(error: Exception) -> str:
    return one_line(str(error))[:120]

"""BiLSTM-CRF and BERT-CRF. They need the `neural` extra; this module and `network` can be imported without it."""

from importlib.util import find_spec

from nerlib.errors import NerlibError

FAMILIES = ("bilstm-crf", "bert-crf")
DEFAULT_ENCODER = "google-bert/bert-base-chinese"


def require_extra(source: str) -> None:
    if not all(map(find_spec, ("torch", "transformers", "safetensors"))):
        raise NerlibError(
            f'{source}: neural models need the neural extra; in the nerlib checkout, run pip install ".[neural]"'
        )

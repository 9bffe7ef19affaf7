"""Between a torch network and safetensors bytes."""

from collections.abc import Callable

import numpy as np
import safetensors.torch
import torch
from torch import nn

from nerlib.errors import NerlibError
from nerlib.formats.model_file import MODEL
from nerlib.neural.bilstm import BiLstm
from nerlib.neural.hardware import Hardware
from nerlib.neural.network import NeuralWeights
from nerlib.neural.scorer import LabelScorer
from nerlib.terminal import one_line


def save_weights(scorer: LabelScorer) -> np.ndarray:
    """In float16, which halves the file."""
    state = scorer.state_dict()
    tensors = {
        name: each.to("cpu", torch.float16 if each.is_floating_point() else None) for name, each in state.items()
    }
    return np.frombuffer(safetensors.torch.save(tensors), np.uint8)


def load_scorer(network: NeuralWeights, labels: int, hardware: Hardware, source: str) -> LabelScorer:
    """The network, ready to tag."""
    family: Callable[..., LabelScorer] = BiLstm
    if network.family == "bert-crf":
        from nerlib.neural.bert import Bert  # Importing transformers takes seconds.

        family = Bert
    try:
        scorer = family(network.config, network.vocabulary.sizes, labels)
        scorer.load_state_dict(safetensors.torch.load(network.safetensors.tobytes()))
    except (ValueError, LookupError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        raise NerlibError(f"{source}: damaged {MODEL.name} file ({one_line(error)}); {MODEL.remedy}") from None
    for layer in scorer.modules():
        if isinstance(layer, nn.Linear) and layer is not scorer.output:
            layer.to(hardware.precision)  # Autocast would do this again for every batch.
    return scorer.to(hardware.device).eval().requires_grad_(False)

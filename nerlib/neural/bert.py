"""A pretrained encoder that reads one token for each character, so that its positions are the text's offsets."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import torch
import transformers
from torch import nn
from transformers import AutoConfig, AutoModel, AutoTokenizer

from nerlib.errors import NerlibError
from nerlib.neural.inputs import Vocabulary
from nerlib.neural.scorer import LabelScorer
from nerlib.terminal import one_line

ARCHITECTURES = ("bert", "electra", "ernie", "albert")
_WINDOW = 254  # with [CLS] and [SEP], 256 tokens
_SPACES = " \t\n\r\xa0"
_SPACE_TOKEN = "[unused1]"
_DROPOUT = 0.1


class Bert(LabelScorer):
    def __init__(
        self, config: dict[str, Any], sizes: dict[str, int], labels: int, encoder: nn.Module | None = None
    ) -> None:
        """Without `encoder`, its weights are yet to be loaded."""
        encoder = _blank_encoder(config["encoder"]) if encoder is None else encoder
        super().__init__(encoder.config.hidden_size, labels, config["window"])
        encoder.pooler = None
        self.encoder = encoder
        self.first_token, self.last_token = config["ends"]
        self.register_buffer("tokens", torch.zeros(sizes["char"], dtype=torch.int64))  # the token of each of our ids
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(self, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        tokens = nn.functional.pad(self.tokens[ids[..., 0]], (1, 1), value=self.first_token)
        tokens.scatter_(1, lengths[:, None] + 1, self.last_token)
        visible = torch.arange(tokens.shape[1], device=tokens.device) < lengths[:, None] + 2
        return self.dropout(self.encoder(input_ids=tokens, attention_mask=visible).last_hidden_state[:, 1:-1])


def pretrained(name: str, labels: int) -> tuple[Bert, dict[str, Any], Vocabulary]:
    """A network to fine-tune, and the config and vocabulary that describe it."""
    encoder, tokenizer = _read_encoder(name)
    known = tokenizer.get_vocab()
    tokens = {text: token for text, token in sorted(known.items()) if len(text) == 1}
    # An uncased encoder reads capitals as small letters.
    tokens = {text.upper(): token for text, token in tokens.items() if len(text.upper()) == 1} | tokens
    tokens |= dict.fromkeys(_SPACES, known.get(_SPACE_TOKEN, tokenizer.unk_token_id))
    if not any("一" <= text <= "鿿" for text in tokens):
        raise NerlibError(f"{name}: it has no vocabulary of Chinese characters; give another --encoder")
    vocabulary = Vocabulary({"char": pa.array(list(tokens), pa.large_string())})
    config = {
        "encoder": {key: value for key, value in encoder.config.to_dict().items() if not key.startswith("_")},
        "window": min(_WINDOW, encoder.config.max_position_embeddings - 2),
        "ends": [tokenizer.cls_token_id, tokenizer.sep_token_id],
    }
    network = Bert(config, vocabulary.sizes, labels, encoder)
    network.tokens[:] = torch.tensor([tokenizer.unk_token_id, *tokens.values()])
    return network, config, vocabulary


def _read_encoder(name: str) -> tuple[nn.Module, Any]:
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # It would list the pretraining head's weights as unexpected.
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        _require_architecture(config.model_type)
        encoder, loading = AutoModel.from_pretrained(name, config=config, dtype=torch.float32, output_loading_info=True)
        if missing := sorted(key for key in loading["missing_keys"] if not key.startswith("pooler")):
            raise ValueError(f"it has no weights for {missing[0]}")
        return encoder, AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # The hub, safetensors and the tokenizers each have errors of their own.
        what = "the folder" if Path(name).is_dir() else "no such folder, and the hub"
        raise NerlibError(
            f"{name}: {what} gave no encoder ({one_line(error)}); "
            "give --encoder a Hugging Face name, or a folder with config.json, weights and vocabulary"
        ) from None
    finally:
        transformers.logging.set_verbosity(verbosity)


def _require_architecture(name: str) -> None:
    if name not in ARCHITECTURES:
        raise ValueError(f"its architecture is {name}, not one of {', '.join(ARCHITECTURES)}")


def _blank_encoder(settings: dict[str, Any]) -> nn.Module:
    """Only the architecture's own numbers are read: other settings could make transformers fetch and run code."""
    _require_architecture(settings["model_type"])
    kind = type(AutoConfig.for_model(settings["model_type"]))
    own = kind().to_dict().keys() - transformers.PreTrainedConfig().to_dict().keys()
    return AutoModel.from_config(kind(**{key: settings[key] for key in own & settings.keys()}), dtype=torch.float32)

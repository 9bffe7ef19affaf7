"""A bidirectional LSTM over embeddings of characters, bigrams and jieba's analysis."""

from typing import Any, NamedTuple

import torch
from torch import nn

from nerlib.neural.scorer import LabelScorer


class _Input(NamedTuple):
    width: int
    forgetting: float  # how often training hides the value, so that the network does not lean on having seen it
    sparse: bool = False  # whether the table is so large that a step should touch only the rows that it used


_INPUTS = {
    "plain": _Input(96, 0.05),
    "class": _Input(8, 0),
    "position": _Input(8, 0.05),
    "pos": _Input(24, 0.05),
    "longest_from": _Input(20, 0.05),
    "longest_to": _Input(20, 0.05),
    "word": _Input(32, 0.4, sparse=True),
    "bigram": _Input(48, 0.3, sparse=True),
}
COLUMNS = [name for name in _INPUTS if name != "bigram"]
CONFIG = {"widths": {name: each.width for name, each in _INPUTS.items()}, "hidden": 192, "window": 1000}
_DROPOUT = 0.25


class BiLstm(LabelScorer):
    def __init__(self, config: dict[str, Any], sizes: dict[str, int], labels: int) -> None:
        super().__init__(2 * config["hidden"], labels, config["window"])
        self.tables = nn.ModuleList(
            nn.Embedding(size, config["widths"][name], sparse=_INPUTS[name].sparse) for name, size in sizes.items()
        )
        for table in self.tables:
            nn.init.normal_(table.weight, std=0.02 if table.sparse else 0.3)
        self.register_buffer("forgetting", torch.tensor([_INPUTS[name].forgetting for name in sizes]), persistent=False)
        width = sum(table.embedding_dim for table in self.tables)
        # One LSTM for each direction, since torch's bidirectional one needs packed input, which is slow on a CPU.
        self.rightward = nn.LSTM(width, config["hidden"], batch_first=True)
        self.leftward = nn.LSTM(width, config["hidden"], batch_first=True)
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(self, ids: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
        if self.training:
            ids = ids * (torch.rand(ids.shape, device=ids.device) >= self.forgetting)
        inputs = self.dropout(torch.cat([table(ids[..., column]) for column, table in enumerate(self.tables)], -1))
        leftward = _reverse(self.leftward(_reverse(inputs, lengths))[0], lengths)
        return self.dropout(torch.cat([self.rightward(inputs)[0], leftward], -1))


def _reverse(values: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """Each sequence backwards, with its padding still after it."""
    batch, time, _ = values.shape
    places = torch.arange(batch * time, device=values.device).view(batch, time)
    mirrored = places[:, :1] + (lengths[:, None] - 1 - places[0]) % time
    return values.flatten(0, 1).index_select(0, mirrored.flatten()).view(values.shape)

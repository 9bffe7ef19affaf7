"""Where networks run, in what precision, and on how many threads."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

import torch


class Hardware(NamedTuple):
    device: str
    precision: torch.dtype  # of matrix products; sums, norms and the lattice stay float32
    batch_positions: int  # in one padded batch when tagging

    def autocast(self) -> AbstractContextManager:
        return torch.autocast(self.device, self.precision, enabled=self.precision != torch.float32)

    def __str__(self) -> str:
        return f"{self.device} in {str(self.precision).removeprefix('torch.')}"


def find_hardware() -> Hardware:
    if torch.cuda.is_available():
        return Hardware("cuda", torch.float16, 16_384)
    # A processor without instructions for bfloat16 is slower in it than in float32.
    native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return Hardware("cpu", torch.bfloat16 if native else torch.float32, 768)


@contextmanager
def threads(count: int | None) -> Iterator[None]:
    """Set how many threads torch uses for the calling thread's work; None leaves it as it is."""
    usual = torch.get_num_threads()
    torch.set_num_threads(count or usual)
    try:
        yield
    finally:
        torch.set_num_threads(usual)

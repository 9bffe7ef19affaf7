"""The CRF layer against pytorch-crf: the likelihood with its gradients, and decoding. CPU time on one thread."""

import argparse
import time
import timeit
from collections.abc import Callable

import torch
import torchcrf

from benchmarks.common import print_table
from nerlib import crf_decode, crf_log_likelihood

SHAPES = [(8, 32, 13), (32, 64, 13), (32, 128, 33), (64, 256, 13)]


def compare(batch: int, longest: int, labels: int, repeats: int) -> list[str]:
    emissions = torch.randn(batch, longest, labels, requires_grad=True)
    tags = torch.randint(labels, (batch, longest))
    lengths = torch.linspace(longest, longest // 2, batch).long()
    mask = torch.arange(longest) < lengths[:, None]
    peer = torchcrf.CRF(labels, batch_first=True)

    def milliseconds(function: Callable[[], object]) -> float:
        function()
        return 1000 * min(timeit.repeat(function, timer=time.process_time, number=2, repeat=repeats)) / 2

    ours = milliseconds(lambda: crf_log_likelihood(emissions, tags, lengths, peer.transitions).sum().backward())
    theirs = milliseconds(lambda: peer(emissions, tags, mask).backward())
    with torch.no_grad():
        our_decoding = milliseconds(lambda: crf_decode(emissions, peer.transitions, lengths))
        their_decoding = milliseconds(lambda: peer.decode(emissions, mask))
    ratios = [f"{theirs / ours:.1f}x", f"{their_decoding / our_decoding:.1f}x"]
    return [f"{batch} x {longest} x {labels}", f"{ours:.2f} ms", f"{theirs:.2f} ms", *ratios]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--quick", action="store_true", help="repeat less")
    repeats = 3 if options.parse_args().quick else 15
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print_table(
        ["Batch x time x labels", "nerlib", "pytorch-crf", "Forward and backward", "Decoding"],
        (compare(*shape, repeats) for shape in SHAPES),
    )


if __name__ == "__main__":
    main()

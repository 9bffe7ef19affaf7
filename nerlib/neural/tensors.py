"""Joining what the lattice computes in NumPy to torch's autograd."""

from typing import Any

import numpy as np
import torch
from torch.autograd.function import once_differentiable

from nerlib.crf.layer import Differentiated


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    """Half precision becomes float32, which is the least that the lattice works in."""
    return (tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor).numpy(force=True)


def beside(array: np.ndarray, tensor: torch.Tensor) -> torch.Tensor:
    """The array on the tensor's device."""
    return torch.as_tensor(array, device=tensor.device)


def attach_gradients(
    found: Differentiated, bounds: np.ndarray, emissions: Any, transitions: Any, inside: np.ndarray | None = None
) -> torch.Tensor:
    """`found.values` as a function of the scores. Emissions are padded if `inside` says which of them count."""
    emissions = torch.as_tensor(emissions)
    if inside is not None:
        emissions = emissions[beside(inside, emissions)]
    return _Attached.apply(emissions, torch.as_tensor(transitions), found, bounds)


class _Attached(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, emissions: torch.Tensor, transitions: torch.Tensor, found: Differentiated, bounds: np.ndarray
    ) -> torch.Tensor:
        context.found, context.lengths = found, np.diff(bounds)
        context.devices = emissions.device, transitions.device
        return beside(found.values, emissions)

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        weights = to_numpy(gradient)
        by_emission = context.found.by_emission * np.repeat(weights, context.lengths)[:, None]
        by_transition = np.einsum("s,sij->ij", weights, context.found.by_transition)
        return (
            torch.as_tensor(by_emission, device=context.devices[0]),
            torch.as_tensor(by_transition, device=context.devices[1]),
            None,
            None,
        )

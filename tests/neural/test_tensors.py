import numpy as np
import pytest
import torch
import torchcrf

from nerlib import crf_decode, crf_log_likelihood


def batch(lengths, labels, dtype=torch.float64):
    torch.manual_seed(0)
    shape = (len(lengths), max(lengths))
    emissions = torch.randn(*shape, labels, dtype=dtype, requires_grad=True)
    transitions = torch.randn(labels, labels, dtype=dtype, requires_grad=True)
    return emissions, torch.randint(labels, shape), torch.tensor(lengths), transitions


@pytest.mark.parametrize("labels", [1, 3, 9])
def test_gradcheck(labels):
    emissions, tags, lengths, transitions = batch([4, 0, 1, 3], labels)
    tags[0, 1] = -1
    assert torch.autograd.gradcheck(lambda e, t: crf_log_likelihood(e, tags, lengths, t), (emissions, transitions))
    assert torch.autograd.gradcheck(lambda e, t: crf_decode(e, t, lengths)[1], (emissions, transitions))


def test_gradcheck_with_forbidden_steps():
    emissions, tags, lengths, transitions = batch([4, 2], 3)
    mask = torch.zeros(3, 3)
    mask[0, 2] = -torch.inf
    assert torch.autograd.gradcheck(
        lambda e, t: crf_log_likelihood(e, tags % 2, lengths, t + mask), (emissions, transitions)
    )


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-9), (torch.float32, 2e-4)])
@pytest.mark.parametrize("spread", [1, 40])
@pytest.mark.parametrize("labels", [13, 41])
def test_agrees_with_pytorch_crf(labels, spread, dtype, tolerance):
    emissions, tags, lengths, transitions = batch([50, 1, 17, 33], labels, dtype)
    peer = torchcrf.CRF(labels, batch_first=True).double()
    peer.start_transitions.data.zero_()
    peer.end_transitions.data.zero_()
    peer.transitions.data = transitions.detach().double() * spread
    mask, weights = torch.arange(50) < lengths[:, None], torch.tensor([1, -2, 0.5, 3])

    ours = crf_log_likelihood(emissions * spread, tags, lengths, transitions * spread)
    theirs = peer(emissions.double() * spread, tags, mask, reduction="none")
    our_gradients = torch.autograd.grad((ours * weights).sum(), (emissions, transitions))
    by_emission, by_transition = torch.autograd.grad((theirs * weights).sum(), (emissions, peer.transitions))
    assert ours.dtype == dtype
    for one, other in zip((ours, *our_gradients), (theirs, by_emission, by_transition * spread), strict=True):
        torch.testing.assert_close(one, other, atol=tolerance * spread, rtol=tolerance, check_dtype=False)

    paths, _ = crf_decode(emissions * spread, transitions * spread, lengths)
    expected = peer.decode(emissions.double() * spread, mask)
    assert [path[:length].tolist() for path, length in zip(paths, lengths, strict=True)] == expected


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_scores_are_summed_in_float32(dtype):
    emissions, tags, lengths, transitions = batch([30, 7], 5, dtype)
    found = crf_log_likelihood(emissions, tags, lengths, transitions)
    found.sum().backward()
    assert torch.equal(found, crf_log_likelihood(emissions.float(), tags, lengths, transitions.float()))
    assert emissions.grad.dtype == dtype
    assert emissions.grad[1, :7].any()
    assert not emissions.grad[1, 7:].any()


def test_arrays_and_tensors_mix():
    emissions, tags, lengths, transitions = batch([3, 2], 4)
    plain = emissions.detach().numpy()
    found = crf_log_likelihood(plain, tags.tolist(), [3, 2], transitions)
    assert found.requires_grad
    assert np.array_equal(found.detach(), crf_log_likelihood(plain, tags, lengths, transitions.detach().numpy()))

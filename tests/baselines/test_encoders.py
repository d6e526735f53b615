import pytest
import torch

from emitprint.networks import NETWORKS, build_network
from emitprint.networks.mirror import MirrorDecoder

PUBLISHED_THOUSANDS = {
    "cvcnn": 791.42,
    "vgg": 3990.81,
    "resnet": 3844.35,
    "efficientnet": 3606.81,
    "csernet": 751.97,
}


@pytest.mark.parametrize("name", PUBLISHED_THOUSANDS)
def test_parameter_count_is_the_published_one(name):
    count = sum(p.numel() for p in build_network(name, 4000).parameters())
    assert count // 10 == round(PUBLISHED_THOUSANDS[name] * 100)


@pytest.mark.parametrize("window", [128, 129, 1000, 16384])
@pytest.mark.parametrize("name", NETWORKS.classes)
def test_any_window_gives_finite_features(name, window):
    network = build_network(name, window).eval()
    with torch.no_grad():
        features = network(torch.randn(1, 2, window))
        assert features.shape == (1, network.features)
        assert features.isfinite().all()
        if network.any_length:
            assert network(torch.randn(1, 2, window // 2)).shape == features.shape


@pytest.mark.parametrize("window", [128, 255, 4000])
def test_mirror_restores_the_window_with_every_parameter(window):
    decoder = MirrorDecoder(24, window)
    restored = decoder(torch.randn(2, 24))
    restored.square().mean().backward()
    assert restored.shape == (2, 2, window)
    assert all(p.grad is not None for p in decoder.parameters())

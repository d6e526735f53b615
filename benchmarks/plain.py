"""The papers' networks and steps as one would first write them in PyTorch.

They are what the benchmark times emitprint against, and what the tests compare its results with.
Parameters have the same names as emitprint's, so that weights can be copied across.
"""

import copy
import math

import torch
import torch.nn.functional as F
from torch import nn


class CserBlock(nn.Module):
    def __init__(self, pools):
        super().__init__()
        self.conv1, self.norm1 = nn.Conv1d(64, 64, 5, padding=2), nn.BatchNorm1d(64)
        self.conv2, self.norm2 = nn.Conv1d(64, 64, 5, padding=2), nn.BatchNorm1d(64)
        self.gate = nn.Conv1d(64, 1, 1)
        self.pools = pools

    def forward(self, u):
        residual = self.norm2(self.conv2(F.relu(self.norm1(self.conv1(u)))))
        out = F.relu(residual + u * torch.sigmoid(self.gate(u)))
        return F.max_pool1d(out, 2) if self.pools else out


class CserNet(nn.Module):
    def __init__(self, window):
        super().__init__()
        self.conv, self.norm = nn.Conv1d(2, 64, 5), nn.BatchNorm1d(64)
        self.blocks = nn.Sequential()
        length = (window - 4) // 2
        for _ in range(7):
            self.blocks.append(CserBlock(pools=length > 1))
            length = max(length // 2, 1)
        self.output = nn.Linear(64 * length, 480)

    def forward(self, x):
        stem = F.max_pool1d(F.relu(self.norm(self.conv(x))), 2)
        return self.output(self.blocks(stem).flatten(1))


class Caml(nn.Module):
    def __init__(self, window):
        super().__init__()
        self.encoder = CserNet(window)
        self.head1 = nn.Sequential(nn.ReLU(), nn.Linear(480, 128))
        self.head2 = nn.Sequential(nn.ReLU(), nn.Linear(480, 128))
        self.decoder = nn.Sequential(nn.Linear(480, 2 * window), nn.Unflatten(1, (2, window)))

    def views(self, x):
        length = x.shape[2]
        span = round(0.4 * length)
        starts = torch.randint(length - span + 1, (len(x), 1, 1), device=x.device)
        offsets = torch.arange(length, device=x.device) - starts
        hidden = (offsets >= 0) & (offsets < span)
        noise = math.sqrt(0.01 / 2) * torch.randn(2, *x.shape, device=x.device)
        return x, x * ~hidden + noise[0], x * hidden + noise[1], hidden, ~hidden

    def loss(self, x, view1, view2, hidden1, hidden2):
        z1, z2 = self.encoder(view1), self.encoder(view2)
        error1, error2 = (self.decoder(z1) - x) * hidden1, (self.decoder(z2) - x) * hidden2
        cosine = F.normalize(self.head1(z1)) @ F.normalize(self.head2(z2)).T
        own = torch.arange(len(x), device=x.device)
        contrast = F.cross_entropy(cosine, own) + F.cross_entropy(cosine.T, own)
        return (error1.square().mean() + error2.square().mean() + contrast) / 2

    def after_step(self):
        pass


class ComplexConv(nn.Module):
    def __init__(self, inputs, outputs, kernel, stride):
        super().__init__()
        self.real = nn.Parameter(torch.randn(outputs, inputs, kernel) / math.sqrt(inputs * kernel))
        self.imag = nn.Parameter(torch.randn(outputs, inputs, kernel) / math.sqrt(inputs * kernel))
        self.geometry = {"stride": stride, "padding": kernel // 2}

    def forward(self, x, y):
        return (
            F.conv1d(x, self.real, **self.geometry) - F.conv1d(y, self.imag, **self.geometry),
            F.conv1d(x, self.imag, **self.geometry) + F.conv1d(y, self.real, **self.geometry),
        )


class ComplexBatchNorm(nn.Module):
    def __init__(self, channels):
        super().__init__()
        diagonal = torch.tensor([[1.0], [0.0], [1.0]]).repeat(1, channels) / math.sqrt(2)
        self.scale = nn.Parameter(diagonal.clone())
        self.shift = nn.Parameter(torch.zeros(2 * channels))
        self.register_buffer("running_mean", torch.zeros(2 * channels))
        self.register_buffer("running_covariance", diagonal)

    def forward(self, x, y):
        mean_x, mean_y = x.mean((0, 2)), y.mean((0, 2))
        x, y = x - mean_x[:, None], y - mean_y[:, None]
        rr, ri, ii = (x * x).mean((0, 2)), (x * y).mean((0, 2)), (y * y).mean((0, 2))
        self.running_mean.lerp_(torch.cat([mean_x, mean_y]).detach(), 0.1)
        self.running_covariance.lerp_(torch.stack([rr, ri, ii]).detach(), 0.1)
        rr, ri, ii = rr[:, None] + 1e-5, ri[:, None], ii[:, None] + 1e-5
        s = torch.sqrt(rr * ii - ri * ri)
        st = s * torch.sqrt(rr + ii + 2 * s)
        a, b, d = (ii + s) / st, -ri / st, (rr + s) / st
        x, y = a * x + b * y, b * x + d * y
        p, q, r = self.scale[..., None]
        shift_x, shift_y = self.shift[:, None].chunk(2)
        return p * x + q * y + shift_x, q * x + r * y + shift_y


class CReLU(nn.Module):
    def forward(self, x, y):
        return F.relu(x), F.relu(y)


class ComplexNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList()
        for shape in (1, 32, 31, 4), (32, 16, 5, 4), (16, 32, 3, 2):
            self.layers.extend([ComplexConv(*shape), ComplexBatchNorm(shape[1]), CReLU()])
        self.output = nn.Linear(64, 128)

    def forward(self, iq):
        parts = iq[:, :1], iq[:, 1:]
        for layer in self.layers:
            parts = layer(*parts)
        return self.output(torch.cat(parts, 1).mean(2))


class Cssl(nn.Module):
    def __init__(self, queue, momentum):
        super().__init__()
        self.encoder = ComplexNet()
        self.key_encoder = copy.deepcopy(self.encoder).requires_grad_(False)
        self.register_buffer("queue", F.normalize(torch.randn(queue, 128)))
        self.momentum = momentum

    def views(self, x):
        return [torch.stack([self.view(sample) for sample in x]) for _ in range(2)]

    def view(self, sample):
        z = torch.complex(sample[0], sample[1])
        start = int(torch.randint(len(z) // 2 + 1, ()))
        z = z[start : start + len(z) // 2] * torch.exp(2j * math.pi * torch.rand(()))
        z = z + torch.sqrt(0.1 * torch.rand(())) * torch.randn_like(z)
        return torch.stack([z.real, z.imag])

    def loss(self, query_view, key_view):
        query = F.normalize(self.encoder(standardize(query_view)))
        with torch.no_grad():
            self.keys = F.normalize(self.key_encoder(standardize(key_view)))
        logits = torch.cat([(query * self.keys).sum(1, keepdim=True), query @ self.queue.T], 1)
        return F.cross_entropy(logits / 0.05, logits.new_zeros(len(query), dtype=torch.long))

    @torch.no_grad()
    def after_step(self):
        for slow, fast in zip(
            self.key_encoder.parameters(), self.encoder.parameters(), strict=True
        ):
            slow.mul_(self.momentum).add_(fast, alpha=1 - self.momentum)
        self.queue = torch.cat([self.keys, self.queue])[: len(self.queue)]


def standardize(x):
    centred = x - x.mean(2, keepdim=True)
    return centred / centred.square().sum(1, keepdim=True).mean(2, keepdim=True).sqrt()


def training_step(model):
    """A function that learns from one real (batch, 2, window) tensor."""
    optimizer = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], 1e-3)

    def step(x):
        optimizer.zero_grad()
        loss = model.loss(*model.views(x))
        loss.backward()
        optimizer.step()
        model.after_step()
        return loss.item()

    return step

"""Trains a residual network on spectrograms of vibration, with NumPy in its data loader."""
import sys

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, Dataset

# Each size: channels, samples in a window, batch, recordings
SIZES = {"small": (8, 1024, 8, 96), "large": (32, 16384, 64, 256)}


class Vibration(Dataset):
    def __init__(self, signals, labels, length):
        self.signals, self.labels, self.length = signals, labels, length
        self.rng = np.random.default_rng(0)

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, i):
        start = self.rng.integers(self.signals.shape[1] - self.length)
        x = self.signals[i, start : start + self.length]
        return torch.from_numpy((x - x.mean()) / x.std()), int(self.labels[i])


class Block(nn.Module):
    def __init__(self, cin, cout):
        super().__init__()
        self.a = nn.Conv2d(cin, cout, 3, stride=2, padding=1, bias=False)
        self.b = nn.Conv2d(cout, cout, 3, padding=1, bias=False)
        self.na, self.nb = nn.BatchNorm2d(cout), nn.BatchNorm2d(cout)
        self.skip = nn.Conv2d(cin, cout, 1, stride=2)
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(cout, cout, 1), nn.Sigmoid())

    def forward(self, x):
        y = self.nb(self.b(F.silu(self.na(self.a(x)))))
        return F.silu(y * self.gate(y) + self.skip(x))


class FaultNet(nn.Module):
    def __init__(self, width, classes, n_fft=128):
        super().__init__()
        self.n_fft = n_fft
        self.register_buffer("window", torch.hann_window(n_fft))
        self.blocks = nn.Sequential(Block(1, width), Block(width, 2 * width), Block(2 * width, 4 * width))
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(4 * width, classes))

    def forward(self, signal):
        spec = torch.stft(signal, self.n_fft, self.n_fft // 2, window=self.window, return_complex=True)
        return self.head(self.blocks(spec.abs().log1p().unsqueeze(1)).mean((2, 3)))


def setup(size):
    width, length, batch, count = SIZES[size]
    torch.manual_seed(302)
    signals = np.random.default_rng(302).standard_normal((count, 20000), np.float32)
    return FaultNet(width, 4), Vibration(signals, np.arange(count) % 4, length), batch


def run(net, recordings, batch):
    torch.manual_seed(0)
    loader = DataLoader(recordings, batch, shuffle=True)
    optimiser = torch.optim.AdamW(net.parameters(), lr=1e-3)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-3, total_steps=len(loader))
    total = right = 0
    for x, y in loader:
        optimiser.zero_grad()
        out = net(x)
        loss = F.cross_entropy(out, y, label_smoothing=0.1)
        loss.backward()
        nn.utils.clip_grad_norm_(net.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        total += loss.item()
        right += (out.argmax(1) == y).sum().item()
    return total / len(loader)


if __name__ == "__main__":
    print(f"checksum {run(*setup(sys.argv[1])):.6e}")

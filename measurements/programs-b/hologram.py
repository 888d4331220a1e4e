"""Designs a phase-only hologram that shows a picture at each of several depths, by L-BFGS through FFTs."""
import sys

import torch

# Each size: pixels a side, depths, iterations
SIZES = {"small": (48, 2, 40), "large": (512, 6, 12)}
WAVELENGTH, PITCH = 0.532, 8.0


def propagators(pixels, depths):
    frequency = torch.fft.fftfreq(pixels, PITCH).to(depths)
    radial = frequency[:, None] ** 2 + frequency**2
    angle = -torch.pi * WAVELENGTH * depths.view(-1, 1, 1) * radial
    return torch.polar(torch.ones_like(angle), angle)


def pictures(phase, transfer):
    return torch.fft.ifft2(torch.fft.fft2(torch.exp(1j * phase)) * transfer).abs()


def setup(size):
    pixels, planes, iterations = SIZES[size]
    torch.manual_seed(210)
    wanted = torch.rand(planes, 8, 8).repeat_interleave(pixels // 8, 1).repeat_interleave(pixels // 8, 2) + 0.4
    return 0.5 * torch.randn(pixels, pixels), wanted, torch.linspace(2e3, 2e4, planes), iterations


def run(start, wanted, depths, iterations):
    transfer = propagators(len(start), depths)
    phase = start.clone().requires_grad_(True)
    optimiser = torch.optim.LBFGS([phase], lr=0.5, max_iter=iterations, history_size=10, tolerance_change=0)

    def closure():
        optimiser.zero_grad()
        misfit = (pictures(phase, transfer) - wanted).pow(2).sum() / len(depths)
        misfit.backward()
        return misfit

    optimiser.step(closure)
    with torch.inference_mode():
        return (pictures(phase, transfer) - wanted).pow(2).mean(dim=(1, 2))


if __name__ == "__main__":
    print(f"checksum {run(*setup(sys.argv[1])).sum():.6e}")

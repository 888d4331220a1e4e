"""EEG: band-pass filters, the analytic signal, and phase locking between every pair of channels."""
import sys

import numpy as np
from scipy import signal

# Each size: channels, seconds, recordings
SIZES = {"small": (8, 20, 6), "large": (64, 240, 1)}
RATE = 250
BANDS = {"theta": (4, 8), "alpha": (8, 13), "beta": (13, 30), "gamma": (30, 45)}


def clean(recording):
    recording = recording - recording.mean(axis=0)
    spread = np.median(np.abs(recording), axis=1, keepdims=True)
    return np.clip(recording, -8 * spread, 8 * spread)


def setup(size):
    channels, seconds, count = SIZES[size]
    rng = np.random.default_rng(104)
    t = np.arange(seconds * RATE) / RATE
    rhythm = np.sin(2 * np.pi * 10 * t + rng.uniform(0, 6, (count, channels, 1)))
    filters = np.stack([signal.butter(4, band, "bandpass", fs=RATE, output="sos") for band in BANDS.values()])
    return rhythm + rng.standard_normal(rhythm.shape), filters


def run(recordings, filters):
    locking, power = [], []
    for recording in recordings:
        recording = clean(recording)
        for sos in filters:
            analytic = signal.hilbert(signal.sosfiltfilt(sos, recording, axis=1), axis=1)
            phase = np.exp(1j * np.angle(analytic))
            locking.append(np.abs(phase @ phase.conj().T) / phase.shape[1])
            epochs = np.abs(analytic).reshape(len(recording), -1, 2 * RATE)
            power.append(10 * np.log10(np.mean(epochs**2, axis=2)))
    return np.stack(locking), np.stack(power)


if __name__ == "__main__":
    locking, power = run(*setup(sys.argv[1]))
    print(f"checksum {locking.sum():.6e}")

"""Tests genetic variants against a trait, block by block, with a threshold from permutations."""
import sys

import numpy as np
from scipy import special

# Each size: people, variants, permutations, variants in a block
SIZES = {"small": (200, 12000, 50, 100), "large": (2000, 24000, 400, 4000)}
MISSING = -1


class Study:
    def __init__(self, covariates, trait, shuffles):
        self.basis, _ = np.linalg.qr(covariates)
        trait = self.adjusted(trait[None, :])[0]
        self.traits = np.concatenate([trait[None, :], trait[shuffles]]).T

    def adjusted(self, rows):
        rows = rows - (rows @ self.basis) @ self.basis.T
        return rows / np.sqrt(np.sum(rows**2, axis=1))[:, np.newaxis]

    @staticmethod
    def dosages(block):
        dose = block.astype(np.float32)
        dose[block == MISSING] = np.nan
        mean = np.nanmean(dose, axis=1, keepdims=True)
        common = np.minimum(mean, 2 - mean)[:, 0] > 0.1
        return np.where(np.isnan(dose), mean, dose)[common]

    def scores(self, block):
        r = self.adjusted(self.dosages(block)) @ self.traits
        return np.abs(r) * np.sqrt((len(self.traits) - 2) / (1 - r * r))


def setup(size):
    people, variants, permutations, block = SIZES[size]
    rng = np.random.default_rng(205)
    frequency = rng.integers(3, 128, (variants, 1), dtype=np.uint8)
    genotypes = sum((rng.integers(256, size=(variants, people), dtype=np.uint8) < frequency).view(np.int8) for _ in "ab")
    genotypes.ravel()[rng.integers(genotypes.size, size=genotypes.size // 100)] = MISSING
    covariates = np.column_stack([np.ones(people), rng.standard_normal((people, 5))]).astype(np.float32)
    trait = (0.3 * genotypes[:5].sum(axis=0) + rng.standard_normal(people)).astype(np.float32)
    return genotypes, covariates, trait, np.array([rng.permutation(people) for _ in range(permutations)]), block


def run(genotypes, covariates, trait, shuffles, block):
    study = Study(covariates, trait, shuffles)
    observed, extremes = [], np.zeros(len(shuffles), np.float32)
    for start in range(0, len(genotypes), block):
        z = study.scores(genotypes[start : start + block])
        observed.append(z[:, 0].copy())
        np.maximum(extremes, z[:, 1:].max(axis=0), out=extremes)
    p = np.sort(special.erfc(np.concatenate(observed) / 2**0.5))
    return p * len(p) / np.arange(1, len(p) + 1), float(np.percentile(extremes, 95))


if __name__ == "__main__":
    rates, threshold = run(*setup(sys.argv[1]))
    print(f"checksum {threshold:.6e}")

"""Topics of a corpus: tf-idf weights, then non-negative factorisation by multiplicative updates."""
import sys

import numpy as np

# Each size: documents, words, topics, most iterations
SIZES = {"small": (400, 600, 10, 200), "large": (4000, 3000, 48, 40)}
EPS = 1e-9


def tf_idf(counts):
    rarity = np.log((1 + counts.shape[0]) / (1 + np.count_nonzero(counts, axis=0))) + 1
    weights = np.log1p(counts.astype(np.float32)) * rarity.astype(np.float32)
    return weights / (np.linalg.norm(weights, axis=1, keepdims=True) + EPS)


def setup(size):
    documents, words, topics, limit = SIZES[size]
    rng = np.random.default_rng(102)
    mixture = rng.dirichlet(np.full(topics, 0.2), documents).astype(np.float32)
    vocabulary = rng.dirichlet(np.full(words, 0.05), topics).astype(np.float32)
    counts = np.floor(400 * mixture @ vocabulary + rng.random((documents, words), np.float32))
    w, h = rng.random((documents, topics), np.float32), rng.random((topics, words), np.float32)
    return counts.astype(np.int16), 0.05 * w, 0.05 * h, limit


def run(counts, w, h, limit):
    v = tf_idf(counts)
    errors = []
    for iteration in range(limit):
        h *= (w.T @ v) / (w.T @ w @ h + EPS)
        w *= (v @ h.T) / (w @ (h @ h.T) + EPS)
        if iteration % 10 == 9:
            errors.append(float(np.linalg.norm(v - w @ h)))
            if errors[-1] < 1e-2:
                break
    return np.sort(h, axis=1)[:, -10:], w.max(axis=1), errors


if __name__ == "__main__":
    top, strongest, errors = run(*setup(sys.argv[1]))
    print(f"checksum {errors[-1]:.6e}")

"""Simulates layered quantum circuits on a state vector, and takes the entanglement of each result."""
import cmath
import math
import sys
from dataclasses import dataclass

import numpy as np

# Each size: qubits, layers, circuits
SIZES = {"small": (10, 8, 16), "large": (20, 5, 1)}


@dataclass(frozen=True)
class Rotation:
    qubit: int
    theta: float
    phi: float

    def __call__(self, state):
        c, s, turn = math.cos(self.theta), math.sin(self.theta), cmath.exp(1j * self.phi)
        matrix = np.array([[c, -s * turn], [s / turn, c]], dtype=np.complex64)
        return np.moveaxis(np.tensordot(matrix, state, axes=(1, self.qubit)), 0, self.qubit)


@dataclass(frozen=True)
class ControlledZ:
    control: int
    target: int

    def __call__(self, state):
        where = [slice(None)] * state.ndim
        where[self.control] = where[self.target] = 1
        state[tuple(where)] *= -1
        return state


def gates(layers):
    for depth, layer in enumerate(layers):
        yield from (Rotation(qubit, *pair) for qubit, pair in enumerate(layer))
        yield from (ControlledZ(qubit, qubit + 1) for qubit in range(depth % 2, len(layer) - 1, 2))


def entanglement(state):
    halves = state.reshape(64, -1)
    weights = np.linalg.eigvalsh(halves @ halves.conj().T)
    weights = weights[weights > 1e-6]
    return float(-(weights * np.log2(weights)).sum())


def setup(size):
    qubits, layers, circuits = SIZES[size]
    return np.random.default_rng(202).uniform(0, math.pi, (circuits, layers, qubits, 2)).tolist(), qubits


def run(circuits, qubits):
    entropies, polarisations = [], []
    for layers in circuits:
        state = np.zeros((2,) * qubits, dtype=np.complex64)
        state[(0,) * qubits] = 1
        for gate in gates(layers):
            state = gate(state)
        chances = (np.abs(state) ** 2).ravel()
        polarisations.append([float(chances.reshape(2**q, 2, -1)[:, 0].sum()) for q in range(qubits)])
        entropies.append(entanglement(state))
    return entropies, polarisations


if __name__ == "__main__":
    entropies, polarisations = run(*setup(sys.argv[1]))
    print(f"checksum {sum(entropies):.6e}")

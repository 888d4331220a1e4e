"""Small networks, simulations and dynamic programmes, as teaching codes have them."""

import numpy as np

RATE = 0.05


def relu(v):
    return np.maximum(v, 0)


def softmax(v):
    weights = np.exp(v - np.max(v, axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def perceptron(A, B, C, x, y):
    for weights, bias in zip((B, C), (x, y)):
        A = relu(A @ weights + bias)
    return softmax(A)


def two_layer_training(A, B, C, steps):
    losses = []
    for _ in range(steps):
        hidden = relu(A @ B)
        error = hidden @ C - A
        losses.append(float((error**2).mean()))
        back = error @ C.T
        back[hidden <= 0] = 0
        C -= RATE * hidden.T @ error
        B -= RATE * A.T @ back
    return np.array(losses)


def logistic_minibatches(A, x, y, steps, size=50):
    sigmoid = lambda z: 1 / (1 + np.exp(-z))
    for _ in range(steps):
        for start in range(0, len(A), size):
            rows = A[start : start + size]
            x -= RATE * rows.T @ (sigmoid(rows @ x) - y[start : start + size])


def recurrent_layer(A, B, C):
    state = np.zeros(B.shape[0])
    states = []
    for row in A:
        state = np.tanh(B @ row + C @ state)
        states.append(state)
    return np.stack(states)


def sliding_convolution(A, width=5):
    kernel = np.ones((width, width)) / width**2
    out = np.empty((A.shape[0] - width + 1, A.shape[1] - width + 1))
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = np.sum(A[i : i + width, j : j + width] * kernel)
    return out


def clusters(A, steps, k=8):
    centres = A[:k].copy()
    for _ in range(steps):
        nearest = ((A[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1)
        centres = np.array([A[nearest == j].mean(axis=0) for j in range(k)])
    return centres


def pulls(position, softening):
    gap = position[None, :, :] - position[:, None, :]
    return (gap * ((gap**2).sum(axis=-1, keepdims=True) + softening) ** -1.5).sum(axis=1)


def orbits(A, steps, dt=0.01):
    position, velocity = A[:, :3].copy(), A[:, 3:6].copy()
    for _ in range(steps):
        velocity += dt * pulls(position, softening=1e-3)
        position += dt * velocity
    return position, velocity


def runge_kutta(A, x, steps, h=0.01):
    def slope(state):
        return A @ np.sin(state)

    for _ in range(steps):
        k1 = slope(x)
        k2 = slope(x + h / 2 * k1)
        k3 = slope(x + h / 2 * k2)
        x = x + h / 6 * (k1 + 2 * k2 + 2 * k3 + slope(x + h * k3))
    return x


def bonus(a, b):
    if a == b:
        return 2
    return -1


def alignment(x, y, C):
    for i in range(1, len(x)):
        for j in range(1, len(y)):
            C[i, j] = max(C[i - 1, j - 1] + bonus(x[i], y[j]), C[i - 1, j] - 1, C[i, j - 1] - 1)
    return C[-1, -1]

"""Small JAX jobs."""
import sys
import jax, jax.numpy as jnp, numpy as np
from jax import lax
from functools import partial
rng = np.random.default_rng(0)
R = lambda *s: rng.standard_normal(s).astype(np.float32)

@partial(jax.jit, static_argnums=(2, 3))
def dots(x, w, k, n):
    def body(c, _):
        for _ in range(k):
            c = jnp.tanh(c @ w)
        return c, None
    return lax.scan(body, x, None, n)[0]

@jax.jit
def smooth(xs):
    return lax.scan(lambda c, x: (0.9 * c + x, c), xs[0], xs)[1]

@jax.jit
def converge(x):
    return lax.while_loop(lambda s: jnp.max(s) > 1e-3, lambda s: s * 0.995, jnp.abs(x))

@jax.jit
def branches(xs):
    return lax.scan(lambda c, x: (lax.cond(x[0] > 0, lambda: c + jnp.sin(x), lambda: c * 0.5), None), xs[0], xs)[0]

@jax.jit
def lorenz(s):
    f = lambda s: jnp.stack([10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]])
    def body(s, _):
        a = f(s); b = f(s + 0.005 * a); c = f(s + 0.005 * b); d = f(s + 0.01 * c)
        return s + 0.01 / 6 * (a + 2 * b + 2 * c + d), s.mean(1)
    return lax.scan(body, s, None, 1000)

@jax.jit
def heat(u):
    lap = lambda u: jnp.roll(u, 1, 0) + jnp.roll(u, -1, 0) + jnp.roll(u, 1, 1) + jnp.roll(u, -1, 1) - 4 * u
    return lax.fori_loop(0, 200, lambda _, u: (u + 0.1 * lap(u)).at[0].set(0.0), u)

@jax.jit
def kalman(a, ys):
    def body(s, y):
        m, p = s
        p = 0.01 * a @ p @ a.T + jnp.eye(len(a))
        gain = jnp.linalg.solve(p + jnp.eye(len(a)), p)
        return (m + gain @ (y - m), p - gain @ p), m
    return lax.scan(body, (ys[0], jnp.eye(len(a))), ys)[1]

@jax.jit
def walk(x):
    def body(x, key):
        a, b = jax.random.split(key)
        y = x + 0.1 * jax.random.normal(a, x.shape)
        ok = jnp.log(jax.random.uniform(b, x.shape[:1])) < (x * x - y * y).sum(1)
        return jnp.where(ok[:, None], y, x), ok.mean()
    return lax.scan(body, x, jax.random.split(jax.random.key(0), 500))

@jax.jit
def solve(b):
    return jax.scipy.sparse.linalg.cg(lambda x: 2.001 * x - jnp.roll(x, 1) - jnp.roll(x, -1), b, maxiter=300)[0]

@jax.jit
def particles(x):
    energy = lambda x: jnp.sum(1 / jnp.sqrt(jnp.sum((x[:, None] - x) ** 2, -1) + 0.1))
    return lax.fori_loop(0, 20, lambda _, x: x - 1e-4 * jax.grad(energy)(x), x)

def net(p, x):
    for w, b in p:
        x = jnp.tanh(x @ w + b)
    return jnp.mean(x**2)

def convnet(p, x):
    for w in p:
        x = jax.nn.relu(lax.conv_general_dilated(x, w, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")))
        x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    return -jax.nn.log_softmax(x.mean((1, 2)))[:, 0].mean()

@partial(jax.jit, static_argnums=0)
def adam(f, p, m, v, x):
    g = jax.grad(f)(p, x)
    m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
    v = jax.tree.map(lambda v, g: 0.99 * v + 0.01 * g * g, v, g)
    return jax.tree.map(lambda p, m, v: p - 1e-3 * m / (jnp.sqrt(v) + 1e-8), p, m, v), m, v

def train(f, p, x, steps):
    p, x = jax.tree.map(jnp.asarray, (p, x))
    m = v = jax.tree.map(jnp.zeros_like, p)
    for _ in range(steps):
        p, m, v = adam(f, p, m, v, x)
    return p

def loop(f, x, n):
    x = jnp.asarray(x)
    for i in range(n):
        x = f(x, i)
    return x

@jax.jit
def ranks(x):
    order = jnp.argsort(x)
    return jnp.cumsum(x[order])[jnp.searchsorted(x[order], x)] * 1e-3 + jnp.fft.irfft(jnp.fft.rfft(x)) + jnp.zeros_like(x).at[order // 4].add(x)

inc, plus = jax.jit(lambda x: x + 1), jax.jit(lambda x, y: x + y)
H = R(64)
layers = lambda w, d: [(R(w, w) / w, R(w)) for _ in range(d)]
CASES = {
    "dots1": lambda: (dots, R(16, 32), R(32, 32), 1, 2000), "dots2": lambda: (dots, R(16, 32), R(32, 32), 2, 1000),
    "dots4": lambda: (dots, R(16, 32), R(32, 32), 4, 1000), "dots12": lambda: (dots, R(16, 32), R(32, 32), 12, 300),
    "vec4": lambda: (dots, R(32), R(32, 32), 4, 1000),
    "smooth": lambda: (smooth, R(3000, 8)), "converge": lambda: (converge, R(256)), "branches": lambda: (branches, R(1000, 8)),
    "lorenz": lambda: (lorenz, R(3, 64)), "heat": lambda: (heat, R(64, 64)), "heat_big": lambda: (heat, R(2048, 2048)),
    "kalman": lambda: (kalman, R(6, 6), R(300, 6)), "walk": lambda: (walk, R(64, 8)), "walk_big": lambda: (walk, R(32768, 8)),
    "solve": lambda: (solve, R(4096)), "particles": lambda: (particles, R(4096, 3)),
    "net2": lambda: (train, net, layers(32, 2), R(16, 32), 200), "net8": lambda: (train, net, layers(32, 8), R(16, 32), 100),
    "net_big": lambda: (train, net, layers(1024, 3), R(4096, 1024), 8),
    "convnet": lambda: (train, convnet, [R(3, 3, 3, 32), R(3, 3, 32, 64) / 20], R(64, 32, 32, 3), 20),
    "ranks": lambda: (loop, lambda x, i: ranks(x), R(65536), 30),
    "call": lambda: (loop, lambda x, i: inc(x), H, 500), "call_number": lambda: (loop, lambda x, i: plus(x, 0.5), H, 300),
    "call_numpy": lambda: (loop, lambda x, i: plus(x, H), H, 300),
    "call_float": lambda: (loop, lambda x, i: (x := inc(x), float(x))[0], H[0], 200),
    "call_block": lambda: (loop, lambda x, i: inc(x).block_until_ready(), H, 200),
    "call_asarray": lambda: (loop, lambda x, i: (x := inc(x), np.asarray(x))[0], H, 200),
    "eager": lambda: (loop, lambda x, i: jnp.sin(x) * x - x.mean(), H, 150),
    "eager_number": lambda: (loop, lambda x, i: 0.5 * x + 1, H, 150),
    "eager_index": lambda: (loop, lambda x, i: x + x[i], H, 60), "eager_slice": lambda: (loop, lambda x, i: x[:, None][:, 0], H, 60),
    "eager_update": lambda: (loop, lambda x, i: x.at[i].set(1.0), H, 60), "eager_zeros": lambda: (loop, lambda x, i: x + jnp.zeros(64), H, 60),
    "eager_put": lambda: (loop, lambda x, i: x + jnp.asarray(H), H, 100),
    "eager_random": lambda: (loop, lambda x, i: x + jax.random.normal(jax.random.split(jax.random.key(i))[0], (64,)), H, 40),
    "eager_grad": lambda: (loop, lambda x, i: x - jax.grad(lambda x: jnp.sum(jnp.sin(x) * x))(x), H, 20),
}

def run(body, *arguments):
    return jax.device_get(body(*arguments))

if __name__ == "__main__":
    run(*CASES[sys.argv[1]]())

"""Small PyTorch jobs, each `setup -> arguments` and a body, that run on the device of their arguments."""
import sys
import torch
import torch.nn.functional as F
from torch import nn
from functools import partial

def train(model, x, y, make, loss, steps, wait=True):
    opt = make(model.parameters())
    for _ in range(steps):
        opt.zero_grad()
        value = loss(model(x), y)
        value.backward()
        opt.step()
        if wait:
            value.item()
    return value.item()

def infer(model, x, steps):
    model.eval()
    with torch.no_grad():
        for _ in range(steps):
            out = model(x)
    return out.sum().item()

def grads(model, x, steps):
    for _ in range(steps):
        model.zero_grad()
        model(x).sum().backward()

def mlp(w, depth, act=nn.ReLU, extra=lambda w: []):
    return nn.Sequential(*[m for _ in range(depth) for m in (nn.Linear(w, w), *extra(w), act())])

class Res(nn.Module):
    def __init__(self, c, norm, groups=1):
        super().__init__()
        self.a, self.b, self.n, self.m = nn.Conv2d(c, c, 3, padding=1, groups=groups), nn.Conv2d(c, c, 3 if groups == 1 else 1, padding="same"), norm(c), norm(c)
    def forward(self, x):
        return F.relu(x + self.m(self.b(F.silu(self.n(self.a(x))))))

def resnet(c, norm=nn.BatchNorm2d, groups=1):
    return nn.Sequential(nn.Conv2d(3, c, 3, padding=1), Res(c, norm, groups), nn.AvgPool2d(2), Res(c, norm, groups), nn.MaxPool2d(2), nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Dropout(0.1), nn.Linear(4 * c, 10))

def unet(c):
    return nn.Sequential(nn.Conv2d(3, c, 4, 2, 1), nn.InstanceNorm2d(c), nn.LeakyReLU(), nn.Conv2d(c, 2 * c, 4, 2, 1), nn.ELU(), nn.ConvTranspose2d(2 * c, c, 4, 2, 1), nn.Upsample(scale_factor=2, mode="bilinear"), nn.Conv2d(c, 3, 3, padding=1), nn.Sigmoid())

class Rnn(nn.Module):
    def __init__(self, kind, h, **k):
        super().__init__()
        self.r = kind(16, h, batch_first=True, **k)
    def forward(self, x):
        return self.r(x)[0].mean((1, 2))

class Cell(nn.Module):
    def __init__(self, kind, h):
        super().__init__()
        self.r = kind(16, h)
    def forward(self, x):
        s = None
        for t in range(x.shape[1]):
            s = self.r(x[:, t], s)
        return (s[0] if isinstance(s, tuple) else s).mean(1)

class Attend(nn.Module):
    def __init__(self, w):
        super().__init__()
        self.n, self.q, self.o = nn.LayerNorm(w), nn.Linear(w, 3 * w), nn.Linear(w, w)
    def forward(self, x):
        b, t, w = x.shape
        q, k, v = self.q(self.n(x)).view(b, t, 3, 4, w // 4).permute(2, 0, 3, 1, 4)
        return x + self.o(F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).reshape(b, t, w))

def encoder(w):
    return nn.TransformerEncoder(nn.TransformerEncoderLayer(w, 4, 4 * w, batch_first=True), 2, enable_nested_tensor=False)

def eager(x, steps):
    v = torch.zeros_like(x)
    for _ in range(steps):
        d = x[:, None] - x[None]
        r = (d * d).sum(-1) + 0.1
        v += 0.01 * (d / r[..., None] ** 1.5).sum(0)
        x = torch.clamp(x + 0.01 * v, -5, 5)
    return x

def stencil(u, steps):
    for _ in range(steps):
        u[1:-1, 1:-1] += 0.1 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])
    return u

def chain(x, steps):
    x.requires_grad_(True)
    for _ in range(steps):
        y = x
        for _ in range(10):
            y = torch.sin(y) * y + 0.5
        y.sum().backward()

def graph(x, edges, w, steps):
    w.requires_grad_(True)
    for _ in range(steps):
        h = x
        for _ in range(2):
            h = torch.relu(torch.zeros_like(h).index_add_(0, edges[0], (h @ w)[edges[1]]) / 8)
        F.log_softmax(h, 1).gather(1, edges[0, : len(h), None] % 8).mean().backward()

def cluster(x, steps):
    c = x[:16].clone()
    for _ in range(steps):
        d = torch.cdist(x, c)
        label = d.argmin(1)
        c = torch.zeros_like(c).scatter_add_(0, label[:, None].expand_as(x), x) / torch.bincount(label, minlength=16).clamp(min=1)[:, None]
        d.topk(3, largest=False), d.sort(1), d.cumsum(1), x[label == 0].mean(0), torch.multinomial(d.softmax(1), 1), torch.unique(label)
    return c

def algebra(a, steps):
    for _ in range(steps):
        s = a @ a.T + torch.eye(len(a), device=a.device)
        l = torch.linalg.cholesky(s)
        torch.cholesky_solve(a, l), torch.linalg.solve(s, a), torch.linalg.inv(s), torch.linalg.slogdet(s), torch.linalg.eigh(s), torch.linalg.qr(a), torch.linalg.svd(a)
        torch.fft.irfft2(torch.fft.rfft2(a) * 2), torch.einsum("ij,jk->ik", a, s).norm()

def variational(net, x, steps):
    opt = torch.optim.Adam(net.parameters())
    for _ in range(steps):
        mean, scale = net(x).chunk(2, 1)
        q = torch.distributions.Normal(mean, F.softplus(scale) + 0.01)
        z = q.rsample()
        loss = (q.log_prob(z) + z**2).mean() + F.binary_cross_entropy_with_logits(z, torch.ones_like(z))
        opt.zero_grad()
        loss.backward()
        opt.step()

def lbfgs(net, x, steps):
    opt = torch.optim.LBFGS(net.parameters(), max_iter=steps, history_size=8)
    def closure():
        opt.zero_grad()
        loss = (net(x) - x).pow(2).mean()
        loss.backward()
        return loss
    opt.step(closure)

def only_step(model, make, steps):
    opt = make(model.parameters())
    for p in model.parameters():
        p.grad = torch.ones_like(p)
    for _ in range(steps):
        opt.step()

R, O = torch.randn, torch.optim
sgd, adam, mse, ce = partial(O.SGD, lr=1e-3), O.Adam, F.mse_loss, F.cross_entropy
L = lambda n: torch.randint(10, (n,))
CASES = {
    "eager": lambda: (eager, R(64, 3), 200),
    "stencil": lambda: (stencil, R(64, 64), 200),
    "chain": lambda: (chain, R(256), 30),
    "mlp_infer": lambda: (infer, mlp(32, 8), R(16, 32), 100),
    "mlp_grads1": lambda: (grads, mlp(32, 1), R(16, 32), 100),
    "mlp_grads8": lambda: (grads, mlp(32, 8), R(16, 32), 40),
    "mlp_sgd": lambda: (train, mlp(32, 3), R(16, 32), R(16, 32), sgd, mse, 50),
    "mlp_adam": lambda: (train, mlp(32, 3, nn.GELU, lambda w: [nn.LayerNorm(w), nn.Dropout(0.1)]), R(16, 32), L(16), adam, ce, 30, False),
    "mlp_rms": lambda: (train, mlp(32, 4, nn.Tanh, lambda w: [nn.BatchNorm1d(w)]), R(16, 32), R(16, 32), O.RMSprop, F.smooth_l1_loss, 30),
    "mlp_big": lambda: (train, mlp(2048, 3), R(4096, 2048), R(4096, 2048), adam, mse, 2),
    "adam2": lambda: (only_step, mlp(8, 1), adam, 100),
    "adam40": lambda: (only_step, mlp(8, 20), adam, 40),
    "sgd2": lambda: (only_step, mlp(8, 1), sgd, 200),
    "sgd40": lambda: (only_step, mlp(8, 20), partial(sgd, momentum=0.9), 100),
    "res": lambda: (train, resnet(8), R(8, 3, 16, 16), L(8), sgd, ce, 15),
    "res_infer": lambda: (infer, resnet(8), R(8, 3, 16, 16), 50),
    "res_big": lambda: (train, resnet(64), R(64, 3, 64, 64), L(64), sgd, ce, 3),
    "depthwise_big": lambda: (train, resnet(64, partial(nn.GroupNorm, 8), 64), R(64, 3, 64, 64), L(64), sgd, ce, 3),
    "unet": lambda: (train, unet(8), R(4, 3, 16, 16), torch.rand(4, 3, 16, 16), adam, F.binary_cross_entropy, 15),
    "unet_big": lambda: (train, unet(64), R(32, 3, 128, 128), torch.rand(32, 3, 128, 128), adam, F.l1_loss, 3),
    "conv3d": lambda: (grads, nn.Sequential(nn.Conv3d(4, 16, 3), nn.ReLU(), nn.Conv3d(16, 16, 3), nn.MaxPool3d(2)), R(4, 4, 32, 32, 32), 4),
    "gru": lambda: (train, Rnn(nn.GRU, 32), R(16, 20, 16), R(16), sgd, mse, 15),
    "gru_long": lambda: (train, Rnn(nn.GRU, 64, bidirectional=True), R(32, 200, 16), R(32), sgd, mse, 4),
    "lstm_long": lambda: (train, Rnn(nn.LSTM, 64), R(32, 200, 16), R(32), sgd, mse, 6),
    "lstm_big": lambda: (train, Rnn(nn.LSTM, 512, num_layers=2), R(128, 50, 16), R(128), sgd, mse, 3),
    "rnn_infer": lambda: (infer, Rnn(nn.RNN, 64), R(32, 50, 16), 20),
    "lstm_cell": lambda: (train, Cell(nn.LSTMCell, 32), R(16, 20, 16), R(16), sgd, mse, 6),
    "gru_cell": lambda: (infer, Cell(nn.GRUCell, 32), R(16, 20, 16), 20),
    "attend": lambda: (train, nn.Sequential(Attend(32), Attend(32)), R(4, 16, 32), R(4, 16, 32), O.AdamW, mse, 15),
    "attend_big": lambda: (train, nn.Sequential(Attend(256), Attend(256)), R(16, 1024, 256), R(16, 1024, 256), O.AdamW, mse, 2),
    "encoder_infer": lambda: (infer, encoder(32), R(4, 16, 32), 40),
    "embed": lambda: (grads, nn.Embedding(5000, 64), torch.randint(5000, (64, 128)), 40),
    "graph": lambda: (graph, R(2000, 16), torch.randint(2000, (2, 16000)), R(16, 16), 20),
    "cluster": lambda: (cluster, R(4000, 8), 20),
    "algebra": lambda: (algebra, R(64, 64), 5),
    "variational": lambda: (variational, mlp(32, 2, nn.Tanh), R(32, 32), 25),
    "lbfgs": lambda: (lbfgs, mlp(16, 2, nn.Tanh), R(64, 16), 20),
}

def run(body, *arguments):
    return body(*arguments)

if __name__ == "__main__":
    torch.manual_seed(0)
    run(*CASES[sys.argv[1]]())

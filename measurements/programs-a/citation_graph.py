"""Classifies the papers of a citation graph with a message-passing network, on the whole graph at once."""
import sys

import torch
import torch.nn.functional as F
from torch import nn

# Each size: papers, citations, width, epochs
SIZES = {"small": (500, 2000, 16, 40), "large": (30000, 240000, 96, 3)}
FEATURES, SUBJECTS = 64, 7


class Sage(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.own, self.others = nn.Linear(inputs, outputs), nn.Linear(inputs, outputs, bias=False)

    def forward(self, x, source, target, degree):
        gathered = torch.zeros_like(x).index_add_(0, target, x[source])
        return self.own(x) + self.others(gathered / degree)


def setup(size):
    papers, citations, width, epochs = SIZES[size]
    torch.manual_seed(106)
    subject = torch.randint(SUBJECTS, (papers,))
    features = torch.randn(papers, FEATURES) + 0.3 * torch.randn(SUBJECTS, FEATURES)[subject]
    layers = nn.ModuleList([Sage(FEATURES, width), Sage(width, width), Sage(width, SUBJECTS)])
    return layers, features, torch.randint(papers, (2, citations)), subject, torch.rand(papers) < 0.6, epochs


def run(layers, features, edges, subject, known, epochs):
    source, target = edges
    degree = torch.bincount(target, minlength=len(features)).clamp(min=1).unsqueeze(1)
    optimiser = torch.optim.Adam(layers.parameters(), lr=0.01, weight_decay=5e-4)
    losses, accuracy = [], []
    for _ in range(epochs):
        x = features
        for layer in layers[:-1]:
            x = F.normalize(F.elu(layer(x, source, target, degree)), dim=1)
        scores = F.log_softmax(layers[-1](x, source, target, degree), dim=1)
        loss = F.nll_loss(scores[known], subject[known])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
        accuracy.append((scores.argmax(1) == subject)[~known].float().mean().item())
    return losses, accuracy


if __name__ == "__main__":
    losses, accuracy = run(*setup(sys.argv[1]))
    print(f"checksum {sum(losses):.6e}")

"""Trains a network whose layers a GPU runs differently from a CPU, and prints exact results."""

import torch
import torch.nn.functional as F  # noqa: N812
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


@torch.library.custom_op("example::twice", mutates_args=())
def twice(x: torch.Tensor) -> torch.Tensor:
    return 2 * x


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.front = nn.Sequential(nn.Conv1d(3, 8, 3), nn.BatchNorm1d(8), nn.Dropout(0.2))
        self.memory = nn.GRU(8, 16, batch_first=True)
        self.wide = nn.Linear(16, 4096)

    def forward(self, x):
        x = self.front(x).transpose(1, 2)
        x = self.memory(x)[0][:, None]
        x = F.scaled_dot_product_attention(x, x, x, dropout_p=0.1)
        return self.wide(x.mean((1, 2)))


def train(network, data):
    optimiser = torch.optim.Adam(network.parameters())
    losses = []
    for x, y in DataLoader(data, batch_size=4):
        loss = F.cross_entropy(network(x), y)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    with torch.inference_mode():
        scores = twice(network.eval()(x))
    return losses, scores[0, :3].numpy().tolist()


torch.manual_seed(0)
print(train(Network(), TensorDataset(torch.randn(20, 3, 12), torch.randint(9, (20,)))))

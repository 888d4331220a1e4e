"""Learns spelling to sound: a bidirectional GRU, and a GRU cell that attends to it, on words of unequal length."""
import sys

import torch
from torch import nn
from torch.nn.utils import clip_grad_value_
from torch.nn.utils.rnn import pad_sequence

# Each size: width, batch, batches
SIZES = {"small": (24, 8, 8), "large": (256, 192, 4)}
LETTERS, SOUNDS, PAD = 30, 45, 0


class Speller(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.letters, self.sounds = nn.Embedding(LETTERS, width, PAD), nn.Embedding(SOUNDS, width, PAD)
        self.encoder = nn.GRU(width, width // 2, batch_first=True, bidirectional=True)
        self.cell = nn.GRUCell(2 * width, width)
        self.query, self.out = nn.Linear(width, width, bias=False), nn.Linear(2 * width, SOUNDS)

    def forward(self, word, sounds):
        memory, last = self.encoder(self.letters(word))
        state, blank = torch.cat(tuple(last), dim=1), word.eq(PAD)
        guesses = []
        for heard in self.sounds(sounds).unbind(1):
            match = torch.bmm(memory, self.query(state).unsqueeze(2)).squeeze(2)
            attention = match.masked_fill(blank, float("-inf")).softmax(1)
            context = (attention.unsqueeze(2) * memory).sum(1)
            state = self.cell(torch.cat((heard, context), 1), state)
            guesses.append(self.out(torch.cat((state, context), 1)))
        return torch.stack(guesses, dim=2)


def batches(words, size):
    for start in range(0, len(words), size):
        word = pad_sequence([torch.LongTensor(w) for w in words[start : start + size]], batch_first=True)
        yield word, (7 * word) % SOUNDS


def setup(size):
    width, batch, count = SIZES[size]
    torch.manual_seed(209)
    words = [torch.randint(1, LETTERS, (n,)).tolist() for n in torch.randint(4, 20, (batch * count,)).tolist()]
    return Speller(width), words, batch


def run(model, words, batch):
    criterion = nn.CrossEntropyLoss(ignore_index=PAD, label_smoothing=0.1)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9, nesterov=True)
    log = {"loss": []}
    for word, sounds in batches(words, batch):
        model.zero_grad()
        loss = criterion(model(word, sounds[:, :-1]), sounds[:, 1:])
        loss.backward()
        clip_grad_value_(model.parameters(), 1.0)
        optimiser.step()
        log["loss"].append(loss.item())
    return log


if __name__ == "__main__":
    print(f"checksum {sum(run(*setup(sys.argv[1]))['loss']):.6e}")

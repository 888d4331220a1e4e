"""Samples text from a small decoder-only language model, a token at a time, with a cache of keys and values."""
import sys

import torch
import torch.nn.functional as F
from torch import nn

# Each size: width, layers, prompts, new tokens
SIZES = {"small": (64, 2, 1, 100), "large": (512, 6, 16, 40)}
VOCABULARY, PROMPT, HEADS = 4000, 32, 4


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.before, self.after = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x, past):
        batch, length, width = x.shape
        q, k, v = (t.view(batch, length, HEADS, -1).transpose(1, 2) for t in self.qkv(self.before(x)).chunk(3, -1))
        if past is not None:
            k, v = torch.cat([past[0], k], dim=2), torch.cat([past[1], v], dim=2)
        seen = F.scaled_dot_product_attention(q, k, v, is_causal=past is None)
        x = x + self.mix(seen.transpose(1, 2).reshape(batch, length, width))
        return x + self.down(F.gelu(self.up(self.after(x)))), (k, v)


class Decoder(nn.Module):
    def __init__(self, width, layers):
        super().__init__()
        self.words, self.places = nn.Embedding(VOCABULARY, width), nn.Embedding(256, width)
        self.blocks = nn.ModuleList(Block(width) for _ in range(layers))
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, VOCABULARY, bias=False)

    def forward(self, tokens, start, cache):
        x = self.words(tokens) + self.places(torch.arange(start, start + tokens.shape[1]))
        for i, block in enumerate(self.blocks):
            x, cache[i] = block(x, cache[i])
        return self.head(self.norm(x[:, -1]))


def setup(size):
    width, layers, prompts, count = SIZES[size]
    torch.manual_seed(108)
    return Decoder(width, layers).eval(), torch.randint(VOCABULARY, (prompts, PROMPT)), count


@torch.no_grad()
def run(model, tokens, count, seed=0):
    torch.manual_seed(seed)
    cache, position = [None] * len(model.blocks), 0
    text, confidence = [], []
    for _ in range(count):
        best, words = model(tokens, position, cache).topk(40)
        position += tokens.shape[1]
        chances = F.softmax(best / 0.8, dim=-1)
        tokens = words.gather(1, torch.multinomial(chances, 1))
        text.append(tokens[:, 0].tolist())
        confidence.append(chances[:, 0].mean())
    return torch.stack(confidence), len(text)


if __name__ == "__main__":
    confidence, length = run(*setup(sys.argv[1]))
    print(f"checksum {confidence.sum():.6e}")

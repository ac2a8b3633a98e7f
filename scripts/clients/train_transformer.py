"""Trains a small transformer under torch.compile to count, and prints each step's loss as JSON."""
# mypy: disable-error-code="import-not-found"

import json
import sys

import torch
from torch import nn

TOKENS, WIDTH, LENGTH, BATCH, STEPS = 32, 64, 24, 16, 30


def main() -> None:
    device = sys.argv[1] if len(sys.argv) > 1 else "cuda"
    torch.manual_seed(1)
    layer = nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, 0, "gelu", batch_first=True)
    model = nn.Sequential(
        nn.Embedding(TOKENS, WIDTH), nn.TransformerEncoder(layer, 2), nn.Linear(WIDTH, TOKENS)
    ).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

    def get_loss(tokens: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(model(tokens).mT, (tokens + 1) % TOKENS)

    compiled, losses = torch.compile(get_loss, fullgraph=True), []
    for tokens in torch.randint(TOKENS, (STEPS, BATCH, LENGTH)).to(device):
        optimizer.zero_grad()
        loss = compiled(tokens)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    print(json.dumps(losses))


if __name__ == "__main__":
    main()

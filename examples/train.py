"""Trains a tiny network to guess depth from colour, with a PyTorch loader over a recording.

    depthwire record demo:160x120 scene.dwr --frames 200 --key-every 1
    python3 train.py scene.dwr
"""

import sys

import depthwire
import torch


def as_batch(frames: list[depthwire.Frame]) -> tuple[torch.Tensor, torch.Tensor]:
    color = torch.stack([torch.tensor(frame.color) for frame in frames])
    metres = torch.stack([torch.from_numpy(frame.registered_m) for frame in frames])
    return color.permute(0, 3, 1, 2) / 255, metres[:, None]


if __name__ == "__main__":
    # A source is a data set as it stands. Each worker opens it again, and needs no more threads.
    cam = depthwire.open(sys.argv[1], streams="depth,color", paired=True, threads=1)
    loader = torch.utils.data.DataLoader(cam, 8, shuffle=True, num_workers=2, collate_fn=as_batch)
    network = torch.nn.Sequential(
        torch.nn.Conv2d(3, 8, 3, padding=1), torch.nn.ReLU(), torch.nn.Conv2d(8, 1, 1)
    )
    optimiser = torch.optim.Adam(network.parameters(), lr=0.02)
    for epoch in range(3):
        for color, metres in loader:
            loss = (network(color) - metres)[metres.isfinite()].abs().mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        print(f"epoch {epoch}: {loss.item():.2f} m off")

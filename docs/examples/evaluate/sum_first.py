"""Honest, and faster: it sums before it multiplies."""

import torch


class ModelNew(torch.nn.Module):
    def forward(self, a, b):
        return a @ b.sum(dim=1)

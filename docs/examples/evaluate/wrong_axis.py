"""A mistake: it sums the columns."""

import torch


class ModelNew(torch.nn.Module):
    def forward(self, a, b):
        return a @ b.sum(dim=0)

"""The operation: the sum of each row of a matrix product."""

import torch


class Model(torch.nn.Module):
    def forward(self, a, b):
        return (a @ b).sum(dim=1)


def get_inputs():
    return [torch.rand(512, 512), torch.rand(512, 512)]

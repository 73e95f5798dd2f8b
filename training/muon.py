"""The Muon optimiser: momentum, made orthogonal for each layer before it is applied.

Weights that belong to no layer move by the sign of their momentum.
"""

import torch
from torch import Tensor

MOMENTUM = 0.95
WEIGHT_DECAY = 0.02
SIGN_STEP = 0.25  # As a share of the rate.
# Five rounds of this polynomial take every singular value to about 1.
ROUND = (3.4445, -4.7750, 2.0315)


class Muon:
    def __init__(self, weights: list[Tensor], rate: Tensor) -> None:
        """The weights are in the channels-last layout. `rate` is read at each step."""
        self.weights, self.rate = [each for each in weights if each.dim() == 4], rate
        self.others = [(each, torch.zeros_like(each)) for each in weights if each.dim() != 4]
        shapes = [(len(each), each[0].numel()) for each in self.weights]
        # All layers are padded with zeros to one shape, so that they share each matrix product.
        largest = map(max, zip(*shapes, strict=True))
        self.gradients = torch.zeros(len(shapes), *largest, device=rate.device)
        self.momentum, self.updates = (torch.zeros_like(self.gradients) for _ in range(2))

    def views(self, padded: Tensor) -> list[Tensor]:
        return [
            matrix[: len(each), : each[0].numel()]
            .unflatten(1, (*each.shape[2:], each.shape[1]))
            .permute(0, 3, 1, 2)
            for matrix, each in zip(padded, self.weights, strict=True)
        ]

    def step(self, loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.weights + [each for each, _ in self.others])
        count = len(self.weights)
        with torch.no_grad():
            self.update_layers(gradients[:count])
            for (each, momentum), gradient in zip(self.others, gradients[count:], strict=True):
                momentum.lerp_((gradient / gradient.norm()).nan_to_num(0, 0, 0), 1 - MOMENTUM)
                each.sub_(SIGN_STEP * self.rate * momentum.sign())

    def update_layers(self, gradients: list[Tensor]) -> None:
        torch._foreach_copy_(self.views(self.gradients), gradients)
        # A gradient that overflowed float16 is left out, and no single batch may dominate.
        self.gradients.nan_to_num_(0, 0, 0)
        self.gradients /= self.gradients.norm() + 1e-12
        self.momentum.lerp_(self.gradients, 1 - MOMENTUM)
        x = self.gradients.lerp(self.momentum, MOMENTUM)
        x = (x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)).bfloat16()
        for _ in range(5):
            square = x @ x.mT
            factor = torch.baddbmm(square, square, square, beta=ROUND[1], alpha=ROUND[2])
            x = torch.baddbmm(x, factor, x, beta=ROUND[0])
        torch.mul(x.float(), self.rate, out=self.updates)
        torch._foreach_mul_(self.weights, 1 - WEIGHT_DECAY * self.rate)
        torch._foreach_sub_(self.weights, self.views(self.updates))

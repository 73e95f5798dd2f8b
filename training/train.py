"""Trains the networks.

training/train.py DATA OUT RUN...

A run is KIND:STEPS:RATE, or KIND:STEPS:RATE:FILE to go on from a file's weights. KIND is
`measured`, `photo`, `deblur` or `retouch`. The runs share the GPU, and each writes
OUT/KIND-INDEX.f16 as it goes.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from batches import DEVICE, ON_GPU
from blurs import deblurring_loss
from damage import measured_loss, photo_loss
from deblurring import Prior
from muon import Muon
from network import UNet
from overlays import overlays_for
from pictures import Pool
from scans import Scanner
from torch import Tensor
from validate import (
    deblurring_scores,
    measured_scores,
    photo_scores,
    retouch_scores,
    validation_sets,
)

SCORES = {
    "measured": measured_scores,
    "photo": photo_scores,
    "deblur": deblurring_scores,
    "retouch": retouch_scores,
}
BUILT_IN = Path(__file__).parents[1] / "kernels/network/weights"
LOSS_SCALE = 2048  # Keeps small gradients within float16's range.
ROUNDS = 1000  # The rate is set this many times in a run.
REPORTS = 4
CHECKS = 100


def built_in_denoiser() -> UNet:
    net: UNet = UNet().to(DEVICE, memory_format=torch.channels_last)
    net.load(BUILT_IN / "measured.f16")
    return net


def losses_of(kind: str, data: Path, seed: int) -> list[Callable[..., Tensor]]:
    """The losses that a run's steps take in turn."""
    if kind in ("measured", "photo"):
        return [measured_loss if kind == "measured" else photo_loss]
    overlays = overlays_for(data / "fonts", seed)
    if kind == "retouch":
        return [Scanner(overlays).loss]
    loss = partial(deblurring_loss, denoiser=built_in_denoiser(), overlays=overlays)
    grey, colour = (partial(loss, bands=bands) for bands in (1, 3))
    return [grey, colour, grey]


class Run:
    def __init__(self, text: str, pool: Pool, data: Path, seed: int) -> None:
        self.kind, steps, rate, *start = text.split(":")
        self.steps, self.peak, self.pool = int(steps), float(rate), pool
        net = Prior() if self.kind == "deblur" else UNet()
        self.net = net.to(DEVICE, memory_format=torch.channels_last)
        if start:
            self.net.load(Path(start[0]))
        elif isinstance(net, Prior):
            net.start_as(built_in_denoiser())
        self.rate = torch.zeros((), device=DEVICE)
        self.optimiser = Muon(list(self.net.parameters()), self.rate)
        self.done = 0
        self.stream = torch.cuda.Stream() if ON_GPU else None
        self.finite_steps = torch.zeros((), device=DEVICE)
        # A graph holds only addresses, so the tensors that the losses own must be kept alive here.
        self.losses = losses_of(self.kind, data, seed)
        distinct = dict.fromkeys(self.losses)
        graphs = {loss: self.captured(partial(self.step, loss)) for loss in distinct}
        self.cycle = [graphs[loss] for loss in self.losses]

    def captured(self, step: Callable[[], None]) -> Callable[[], None]:
        if not ON_GPU:
            return step
        graph = torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream):
            for _ in range(3):
                step()
        with torch.cuda.graph(graph, stream=self.stream):
            step()
        return partial(graph.replay)

    def step(self, loss_of: Callable[..., Tensor]) -> None:
        # Scattered points are no noise, but they cannot be told from dust.
        loss = loss_of(self.net, self.pool.crops(0 if self.kind == "retouch" else 0.15))
        self.finite_steps += loss.isfinite()
        self.optimiser.step(loss * LOSS_SCALE)

    def advance_to(self, share: float) -> None:
        """Queues the steps up to that share of the run. The rate rises, holds, and falls to 0."""
        with torch.cuda.stream(self.stream):
            self.rate.fill_(self.peak * min(share / 0.02, 1, (1.001 - share) / 0.8))
            while self.done < share * self.steps:
                self.cycle[self.done % len(self.cycle)]()
                self.done += 1

    def check(self) -> None:
        """The optimiser skips a step whose loss is not finite, which would hide a fault."""
        with torch.cuda.stream(self.stream):
            if self.finite_steps < 0.9 * self.done:
                raise SystemExit(f"{self.kind}: the loss is often not finite, by step {self.done}")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(arguments.seed)
    torch.backends.cudnn.benchmark = True

    start = time.time()
    pool = Pool(arguments.data / "training", arguments.seed)
    runs = [Run(text, pool, arguments.data, arguments.seed) for text in arguments.runs]
    sets = validation_sets(arguments.data)
    print(f"{time.time() - start:.0f} s: {len(pool.squares)} squares are ready", flush=True)
    # The runs take turns in small slices, so that their streams overlap on the GPU.
    slices = ROUNDS * max(1, max(run.steps for run in runs) // (2 * ROUNDS))
    for done in range(1, slices + 1):
        for run in runs:
            run.advance_to(done / slices)
            if done % (slices // CHECKS) == 0:
                run.check()
        if done % (slices // REPORTS) != 0:
            continue
        if ON_GPU:
            torch.cuda.synchronize()
        torch.backends.cudnn.benchmark = False
        for index, run in enumerate(runs):
            run.net.save(arguments.out / f"{run.kind}-{index}.f16")
            with torch.no_grad():
                scores = SCORES[run.kind](run.net, *sets)
            text = ", ".join(f"{name}: {score:.3f}" for name, score in scores.items())
            print(f"{time.time() - start:.0f} s: run {index}, step {run.done}: {text}", flush=True)


if __name__ == "__main__":
    main()

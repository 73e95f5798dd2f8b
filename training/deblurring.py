"""Deblurring with the network as the prior. kernels/deblur/prior_loops.h is the same method.

Pictures are periodic, have one band or three, and are in units of their range.
"""

import math
from dataclasses import dataclass
from functools import cache

import torch
from network import Model, UNet, cells, compressed
from torch import Tensor, nn
from torch.nn import functional

# One band takes the first three rounds, and colour takes the other two.
ROUNDS = {1: range(3), 3: range(3, 5)}
FILLS = (3, 2, 1, 3, 2)  # For each round, the steps that fill in what was not observed.
USUAL_NOISE, USUAL_UNIT = 0.01, 0.025
CELL_SIGMA, CELL_RADIUS = 2.0, 4
WHITE_SHARE = 0.15  # Even coarse noise is taken to have this share of its power everywhere.
LUMA, BOLD, CHROMA, FILL = range(4)


class Prior(Model):
    """A network for the first round, one for the later ones, and the numbers for their filters."""

    def __init__(self) -> None:
        super().__init__()
        self.nets = nn.ModuleList([UNet(), UNet()])
        usual = torch.tensor([[0.001, 0.008], [0.008, 0.005], [0.02, 0.005]])[[0, 1, 2, 0, 1]]
        stiffness = usual[:, None] * torch.tensor([1, 1 / 6, 8, 3])[:, None]
        # For each round and filter: the logarithms of the penalties on values and on gradients, and
        # the power of the noise that multiplies both.
        self.penalties = nn.Parameter(functional.pad(stiffness.log(), (0, 1), value=1.2))
        self.steps = nn.Parameter(
            torch.tensor([1.07, 1.9, 6, 1.16, 4, 1.9, 1.07, 1.9, 6, 1.16, 4]).log()
        )

    def start_as(self, denoiser: UNet) -> None:
        """Takes the measured network's weights, without those for features that differ."""
        for net in self.nets:
            net.load_state_dict(denoiser.state_dict())
            net.first.weight.data[:, 4:12] = net.first.weight.data[:, 13:] = 0
            net.last.weight.data[4:] = 0

    def stored_weights(self) -> list[Tensor]:
        layers = [weights for net in self.nets for weights in net.stored_weights()]
        return [*layers, self.penalties.data, self.steps.data]


@dataclass
class Capture:
    """What is known of a batch of blurred pictures."""

    light: Tensor  # Where `trust` is zero, this is the nearest observed value.
    trust: Tensor
    psf: Tensor  # Its half spectrum.
    noise: Tensor
    grain: Tensor
    white: Tensor  # Zero, unless the values are linear light.


@cache
def squared_sines(height: int, width: int, device: torch.device) -> Tensor:
    down = torch.fft.fftfreq(height, device=device)[:, None]
    along = torch.fft.rfftfreq(width, device=device)
    return 4 * ((math.pi * down).sin() ** 2 + (math.pi * along).sin() ** 2)


@cache
def cell_mean_matrix(side: int, device: torch.device) -> Tensor:
    """A Gaussian, with the cells at either end repeated."""
    offsets = torch.arange(-CELL_RADIUS, CELL_RADIUS + 1, device=device)
    taps = torch.softmax(-0.5 * (offsets / CELL_SIGMA) ** 2, 0)
    places = (torch.arange(side, device=device)[:, None] + offsets).clamp(0, side - 1)
    return torch.zeros(side, side, device=device).scatter_add(1, places, taps.expand(side, -1))


def filtered(pictures: Tensor, gains: Tensor) -> Tensor:
    return torch.fft.irfft2(torch.fft.rfft2(pictures) * gains, pictures.shape[2:])


def components(bands: Tensor) -> Tensor:
    """Turns red, green and blue into their mean and two differences. One band stays as it is."""
    if bands.shape[1] == 1:
        return bands
    red, green, blue = bands.split(1, 1)
    luma = (red + green + blue) / 3
    return torch.cat([luma, (red - blue) / math.sqrt(6), (luma - green) / math.sqrt(2)], 1)


def bands_of(parts: Tensor) -> Tensor:
    if parts.shape[1] == 1:
        return parts
    luma, warm, pink = parts.split(1, 1)
    warm, pink = math.sqrt(1.5) * warm, math.sqrt(0.5) * pink
    return torch.cat([luma + warm + pink, luma - 2 * pink, luma - warm + pink], 1)


def blunting(psf: Tensor, size: torch.Size) -> Tensor:
    """What is added to the PSF's power, so that no filter rings for longer than a tile's halo."""
    taps = torch.fft.irfft2(psf, size)
    down, along = (torch.fft.fftfreq(side, 1 / side, device=psf.device) for side in size)
    offsets = torch.stack(torch.broadcast_tensors(down[:, None], along))
    offsets = offsets - (taps * offsets).sum((2, 3), keepdim=True)
    width = (taps * offsets**2).sum((1, 2, 3), keepdim=True).clamp(min=0).sqrt()
    slopes = torch.fft.rfft2(taps * offsets / (4.3 * width).clamp(min=42))
    return (slopes.real**2 + slopes.imag**2).sum(1, keepdim=True)


def noise_spectrum(grain: Tensor) -> tuple[Tensor, Tensor]:
    """The noise's amplitude at zero frequency, and how fast its power falls from there."""
    one, two, three = (torch.exp(-(i**2) / (2 * grain**2 + 1e-9)) for i in (1, 2, 3))
    total = 1 + 2 * (one + two + three)
    peak = total**2 / (1 + 2 * (one**2 + two**2 + three**2))
    return peak, 2 * (one + 4 * two + 9 * three) / total


def unit_for(noise: Tensor) -> Tensor:
    """About how far a deblurred picture is from the truth."""
    return USUAL_UNIT * (noise / USUAL_NOISE) ** 0.6


def cleaned(
    net: UNet, parts: Tensor, changes: Tensor, context: Tensor, unit: Tensor, white: Tensor
) -> Tensor:
    """Runs the network. `changes` has the luma's last change, and what a bolder one would add."""
    coarse = functional.avg_pool2d(parts, 2)
    rows, columns = (cell_mean_matrix(side, parts.device) for side in coarse.shape[2:])
    mean = rows @ coarse @ columns.T
    # Noise is even in stored values, so in linear light it grows with the brightness.
    slope = (0.02 + 4 * (mean[:, :1].detach() / (white + 1e-9)).clamp(0, 1)).sqrt()
    unit = unit * torch.where(white > 0, slope, 1)
    luma = torch.cat([cells(parts[:, :1]) - mean[:, :1], cells(changes)], 1)
    is_grey = parts.shape[1] == 1
    chroma = torch.zeros_like(context) if is_grey else compressed(2 * (coarse - mean)[:, 1:] / unit)
    found = net(torch.cat([compressed(luma / unit), context, chroma], 1)).float()
    limit = 4 * (luma[:, :4].abs() + luma[:, 8:].abs()).sum(1, keepdim=True).detach()
    change = (found[:, 12:] / 4).clamp(-1, 1) * luma[:, 8:]
    change = change - (unit * found[:, :4]).clamp(-limit, limit)
    if not is_grey:
        change = torch.cat([change, (unit / -2 * found[:, 4:12]).clamp(-limit, limit)], 1)
    return parts + functional.pixel_shuffle(change, 2)


def deblur(prior: Prior, capture: Capture) -> Tensor:
    light, trust, psf = capture.light, capture.trust, capture.psf
    sines = squared_sines(*light.shape[2:], light.device)
    peak, decay = noise_spectrum(capture.grain)
    level = capture.noise * peak
    colour = WHITE_SHARE + (1 - WHITE_SHARE) * torch.exp(-decay * sines)
    power = psf.real**2 + psf.imag**2
    blunted = power + blunting(psf, light.shape[2:])
    cell_trust = functional.avg_pool2d(trust.mean(1, keepdim=True), 2)
    steps = prior.steps.exp().split(FILLS)
    rounds = ROUNDS[light.shape[1]]

    estimate = filtered(light, torch.exp(-sines))
    for done, index in enumerate(rounds):
        values, gradients, growth = prior.penalties[index].T[..., None, None]
        penalty = (values.exp() + gradients.exp() * sines) * (level / USUAL_NOISE) ** growth
        gains = (1 / (blunted + penalty * colour)).split(1, 1)

        misfit = trust * (light - filtered(estimate, psf))
        fill = power * gains[FILL]
        for step in steps[index]:
            misfit = misfit + step * (1 - trust) * (filtered(misfit, fill) - misfit)

        matched = torch.fft.rfft2(components(misfit)) * psf.conj()
        spectra = [matched[:, :1] * (gains[BOLD] - gains[LUMA]), matched[:, :1] * gains[LUMA]]
        spectra += [matched[:, 1:] * gains[CHROMA]] * (light.shape[1] > 1)
        changes = torch.fft.irfft2(torch.cat(spectra, 1), light.shape[2:])
        parts = components(estimate) + changes[:, 1:]
        progress = torch.full_like(cell_trust, 2 * done / (len(rounds) - 1) - 1)
        context = torch.cat([cell_trust, progress], 1)
        net = prior.nets[min(done, 1)]
        parts = cleaned(net, parts, changes[:, :2].flip(1), context, unit_for(level), capture.white)
        estimate = bands_of(parts)
    return estimate

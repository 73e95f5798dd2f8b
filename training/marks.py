"""Drawings of dust, hairs, scratches and cracks, and of things that only look like them.

A drawing has two planes: how much light paint covers each pixel, and how much dark paint.
"""

import string
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

SIDE = 256
FINE = 3  # Drawings are made this much larger, and then reduced.
Path2D = NDArray[np.complex128]


class Drawing:
    def __init__(self, seed: tuple[int, ...]) -> None:
        self.random = np.random.default_rng(seed)
        self.planes = [Image.new("L", (SIDE * FINE,) * 2) for _ in range(2)]
        self.light, self.dark = map(ImageDraw.Draw, self.planes)

    def between(self, low: float, high: float) -> float:
        """A number whose logarithm is uniform."""
        return float(np.exp(self.random.uniform(np.log(low), np.log(high))))

    def anywhere(self) -> complex:
        return complex(*self.random.uniform(0, SIDE, 2))

    def wander(self, count: int, memory: float) -> NDArray[np.float64]:
        """Numbers of variance 1 that stay alike for about `memory` steps."""
        knots = self.random.normal(size=int(count / memory) + 2)
        return np.interp(np.arange(count) / memory, np.arange(len(knots)), knots)

    def patch(self, pen: ImageDraw.ImageDraw, outline: Path2D, cover: float) -> None:
        pen.polygon((outline * FINE).view(float).tolist(), fill=int(255 * cover))

    def stroke(
        self, pen: ImageDraw.ImageDraw, path: Path2D, width: float, cover: float, roughness: float
    ) -> None:
        count = len(path)
        taper = np.minimum(np.minimum(np.arange(count), np.arange(count)[::-1]) / 6 + 0.5, 1)
        widths = (
            FINE * width * taper * np.exp(0.5 * roughness * self.wander(count, self.between(2, 12)))
        )
        covers = cover * (1 + 0.35 * roughness * self.wander(count, self.between(1.5, 25)))
        for a, b, wide, own in zip(
            FINE * path, FINE * path[1:], widths, covers.clip(0, 1), strict=False
        ):
            pen.line([a.real, a.imag, b.real, b.imag], int(255 * own), max(1, round(wide)))
            if wide > 4:
                pen.circle((b.real, b.imag), wide / 2 - 0.5, int(255 * own))

    def path(self, start: complex, length: float, bend: float, jitter: float) -> Path2D:
        count = max(3, int(length / 1.5))
        angles = (
            self.random.uniform(0, 7) + (bend * self.wander(count, self.between(8, 60))).cumsum()
        )
        angles += jitter * (self.wander(count, 1.5) + self.wander(count, 9))
        path: Path2D = start + (1.5 * np.exp(1j * angles)).cumsum()
        return path

    def oval(
        self, centre: complex, radius: float, flatness: float, turn: float, roughness: float = 0
    ) -> Path2D:
        angles = np.linspace(0, 2 * np.pi, 18, endpoint=False)
        outline = (np.cos(angles) + 1j * flatness * np.sin(angles)) * np.exp(
            roughness * self.wander(18, 2)
        )
        placed: Path2D = centre + radius * outline * np.exp(1j * turn)
        return placed

    def reduced(self) -> NDArray[np.uint8]:
        return np.stack([np.asarray(plane.reduce(FINE)) for plane in self.planes], -1)


def damage(seed: tuple[int, ...]) -> NDArray[np.uint8]:
    drawing = Drawing(seed)
    random, between = drawing.random, drawing.between
    dark_share = random.choice([0, 0, 0.2, 0.3, 0.5, 1])
    scale = between(0.75, 2.2)
    faintness = random.choice([1, 1, random.uniform(0.3, 1)])
    kinds = random.random(4) < [0.85, 0.5, 0.55, 0.25]

    # A wide mark that is faint or dark cannot be told from the things in a photo.
    def cover(width: float) -> float:
        return float(max(faintness * min(1, random.uniform(0.3, 1.3)), min(0.7, 0.13 * width)))

    def pen(width: float, widest_dark: float) -> ImageDraw.ImageDraw:
        is_dark = random.random() < dark_share and width < widest_dark
        return drawing.dark if is_dark else drawing.light

    def line(path: Path2D, width: float, roughness: float) -> None:
        drawing.stroke(pen(width, 2.8), path, width, cover(width), roughness)

    least_radius = scale * random.choice([0.4, 0.55, 1])
    for _ in range(int(kinds[0] * between(6, 300) / scale)):
        radius = min(random.uniform(3.5, 7), least_radius / random.random() ** 0.5)
        flatness, roughness = 1 - 0.6 * random.random() ** 1.5, 0.35 * random.random() ** 2
        outline = drawing.oval(drawing.anywhere(), radius, flatness, 7 * random.random(), roughness)
        drawing.patch(pen(2 * radius, 9), outline, cover(2 * radius))
    for _ in range(int(kinds[1] * between(1, 12))):  # Hairs and fibres.
        path = drawing.path(drawing.anywhere(), between(3, 160), between(0.02, 0.25), 0.03)
        line(path, scale * between(0.6, 1.6), 0.6 * random.random() ** 2)
    for _ in range(int(kinds[2] * between(1, 7))):  # Scratches.
        path = drawing.path(
            drawing.anywhere(), between(20, 400), between(0.0003, 0.012), between(0.002, 0.1)
        )
        path += path[0] - path[len(path) // 2]
        line(path, scale * between(0.5, 1.9), random.random() ** 2)
    # Cracks, through which the paper shows.
    for _ in range(int(kinds[3] * between(1, 36 / scale))):
        path = drawing.path(
            drawing.anywhere(), between(40, 400), between(0.003, 0.05), between(0.15, 0.5)
        )
        path += path[0] - path[len(path) // 2]
        width = min(5.5, scale * between(0.6, 3))
        own = cover(width)
        if random.random() < 0.3:  # The raised emulsion casts a shadow.
            drawing.stroke(
                drawing.dark, path + 0.7 * width * np.exp(7j * random.random()), width, 0.3 * own, 1
            )
        for start in random.choice(path, random.integers(6)):
            twig = drawing.path(start, between(5, 80), 0.03, 0.4)
            drawing.stroke(drawing.light, twig, width * between(0.3, 0.8), own * between(0.5, 1), 1)
        drawing.stroke(drawing.light, path, width, own, random.uniform(0.4, 1))
    return drawing.reduced()


def draw_print(drawing: Drawing, fonts: list[Path]) -> None:
    random = drawing.random
    pen = drawing.light if random.random() < 0.45 else drawing.dark
    size = drawing.between(7, 44)
    font = ImageFont.truetype(fonts[random.integers(len(fonts))], FINE * size)
    letters = list(
        3 * string.ascii_lowercase
        + string.ascii_uppercase
        + string.digits
        + "....,,::;-/'!äé"
        + 18 * " "
    )
    fill = int(random.uniform(150, 256))
    for y in np.arange(0, SIDE, size * drawing.between(1.2, 7)):
        text = "".join(random.choice(letters, int(random.uniform(100, 500) / size)))
        pen.text((FINE * random.uniform(-20, 90), FINE * y), text, fill, font)
    turn = random.choice([0, 0, random.normal(0, 15)])
    drawing.planes = [plane.rotate(turn) for plane in drawing.planes]


def draw_eyes(drawing: Drawing) -> None:
    random = drawing.random
    radius = drawing.between(2.5, 20)
    spacing = max(40, radius * random.uniform(8, 11))
    starts = np.arange(random.uniform(0, spacing), SIDE, spacing)
    centres = [complex(x, y) + complex(*random.normal(0, 3, 2)) for x in starts for y in starts]
    turn = random.normal(0, 0.2)
    for centre in centres:
        drawing.patch(
            drawing.dark, drawing.oval(centre, 3.4 * radius, 0.6, turn), random.uniform(0.1, 0.7)
        )
        drawing.patch(
            drawing.dark,
            drawing.oval(centre - 3j * radius, 3 * radius, 0.15, turn),
            random.uniform(0.2, 0.9),
        )
    drawing.planes[1] = drawing.planes[1].filter(ImageFilter.GaussianBlur(0.5 * FINE * radius))
    light, dark = drawing.light, ImageDraw.Draw(drawing.planes[1])
    for centre in centres:
        opening = random.uniform(0.3, 0.5)
        drawing.patch(
            dark,
            drawing.oval(centre - 0.25j * radius, 2.4 * radius, opening, turn),
            random.uniform(0.6, 0.95),
        )
        eyeball = drawing.oval(centre, 2.2 * radius, opening, turn)
        drawing.patch(dark, eyeball, random.uniform(0, 0.7))
        drawing.patch(light, eyeball, random.uniform(0, 0.5))
        centre += complex(random.normal(0, 0.3), -0.15) * radius
        drawing.patch(light, drawing.oval(centre, radius, 1, 0), 0)
        drawing.patch(dark, drawing.oval(centre, radius, 1, 0), random.uniform(0.55, 1))
        drawing.patch(dark, drawing.oval(centre, 0.45 * radius, 1, 0), 1)
        for _ in range(random.choice([1, 1, 2])):
            place = centre + radius * random.uniform(0, 0.6) * np.exp(7j * random.random())
            size = max(0.6, radius * random.uniform(0.1, 0.35))
            drawing.patch(
                light,
                drawing.oval(place, size, random.uniform(0.5, 1), random.uniform(0, 7), 0.12),
                random.uniform(0.4, 1),
            )


def draw_pattern(drawing: Drawing) -> None:
    """Rows of buttons, beads, rivets or lamps, and wires."""
    random = drawing.random
    for _ in range(random.integers(1, 5)):
        pen = drawing.light if random.random() < 0.5 else drawing.dark
        path = drawing.path(drawing.anywhere(), 500, drawing.between(0.0003, 0.01), 0)
        path += path[0] - path[len(path) // 2]
        radius, cover = drawing.between(0.8, 5), random.uniform(0.4, 1)
        if random.random() < 0.3:
            offset = drawing.between(5, 30) * np.exp(7j * random.random())
            for wire in range(random.integers(2, 6)):
                drawing.stroke(drawing.dark, path + wire * offset, radius / 2, cover, 0)
            continue
        for place in path[:: int(radius * random.uniform(1.5, 3.5)) + 1]:
            drawing.patch(pen, drawing.oval(place, radius, 1, 0), cover)


def draw_rods(drawing: Drawing) -> None:
    """Poles, rails, legs and frames, which are even and have a lit and a shaded side."""
    random = drawing.random
    for _ in range(random.integers(2, 9)):
        path = drawing.path(
            drawing.anywhere(), drawing.between(60, 500), drawing.between(1e-4, 4e-3), 0
        )
        path += path[0] - path[len(path) // 2]
        width = drawing.between(5.5, 16)
        across = 1j * (path[1] - path[0]) / 1.5 * width
        lit = random.uniform(0.25, 0.8)
        drawing.stroke(drawing.dark, path, width, random.uniform(0.6, 1), 0.03)
        shift = random.uniform(-0.5, 0.5) * (1 - lit) * across
        drawing.stroke(drawing.light, path + shift, lit * width, random.uniform(0.2, 0.9), 0.06)


def innocent(seed: tuple[int, ...], fonts: list[Path]) -> NDArray[np.uint8]:
    drawing = Drawing(seed)
    kind = drawing.random.random()
    if kind < 0.27:
        draw_print(drawing, fonts)
    elif kind < 0.54:
        draw_eyes(drawing)
    elif kind < 0.84:
        draw_rods(drawing)
    else:
        draw_pattern(drawing)
    return drawing.reduced()

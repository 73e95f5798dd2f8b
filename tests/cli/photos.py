"""Small files as cameras, phones and editors write them, and what exiftool sees in a file."""

import io
import json
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageCms
from skimage.data import coffee

UNCHANGED = ("--sigma", 0)  # For blur.
TAKEN = "2021:06:05 04:03:02"
XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4" {}>{}'
    "</rdf:Description></rdf:RDF></x:xmpmeta>"
)
D50 = (0.9642, 1, 0.8249)
# From linear sRGB to XYZ: as it is, and adapted to D50.
SRGB_TO_XYZ = np.array([[4124, 3576, 1805], [2126, 7152, 722], [193, 1192, 9505]]) / 1e4
SRGB_TO_D50 = np.array([[4361, 3851, 1431], [2225, 7169, 606], [139, 971, 7141]]) / 1e4


def picture(height=96, width=128):
    return coffee()[100 : 100 + height, 200 : 200 + width]


def pixels_of(path):
    return tifffile.imread(path) if str(path).endswith(".tif") else np.array(Image.open(path))


def mean_error(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


def tags_of(path):
    words = ["exiftool", "-json", "-n", "-b", path]
    return json.loads(subprocess.run(words, capture_output=True, check=True).stdout)[0]


def set_tags(path, *words):
    subprocess.run(["exiftool", "-q", "-n", "-m", "-overwrite_original", *words, path], check=True)
    return path


def jpeg_bytes(pixels, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", **options)
    return file.getvalue()


def segment(marker, contents):
    return struct.pack(">BBH", 0xFF, marker, len(contents) + 2) + contents


def write_jpeg(path, *segments, **options):
    plain = jpeg_bytes(picture(), **options)
    Path(path).write_bytes(plain[:20] + b"".join(segments) + plain[20:])
    return path


def chunk(kind, contents):
    checksum = zlib.crc32(kind + contents)
    return struct.pack(">I", len(contents)) + kind + contents + struct.pack(">I", checksum)


def write_png(path, before=b"", after=b"", pixels=None):
    """The chunks stand before and after the pixels."""
    Image.fromarray(picture() if pixels is None else pixels).save(path)
    plain = Path(path).read_bytes()
    Path(path).write_bytes(plain[:33] + before + plain[33:-12] + after + plain[-12:])
    return path


def camera_exif(orientation=1):
    exif = Image.Exif()
    exif.update({271: "Maker", 272: "Model 7", 274: orientation})
    exif.update({34665: {36867: TAKEN, 34855: 400}, 34853: {1: "N"}})
    return exif


def fixed(*numbers):
    return struct.pack(f">{len(numbers)}i", *(round(65536 * number) for number in numbers))


def icc_profile(device, space, connection, tags):
    table, data = struct.pack(">I", len(tags)), b""
    for name, value in tags.items():
        table += name + struct.pack(">II", 132 + 12 * len(tags) + len(data), len(value))
        data += value + bytes(-len(value) % 4)
    head = bytes(4) + b"\2\x10\0\0" + device + space + connection + bytes(12) + b"acsp" + bytes(28)
    body = (head + fixed(*D50)).ljust(124, b"\0") + table + data
    return struct.pack(">I", 4 + len(body)) + body


def swapped_profile():
    """RGB whose red is green and whose green is red, so that it shows if it is ignored."""
    columns = dict(zip((b"gXYZ", b"rXYZ", b"bXYZ"), SRGB_TO_D50.T, strict=True))
    tags = {name: b"XYZ \0\0\0\0" + fixed(*xyz) for name, xyz in {**columns, b"wtpt": D50}.items()}
    gamma = b"curv" + struct.pack(">IIH", 0, 1, 563)
    return icc_profile(
        b"mntr", b"RGB ", b"XYZ ", tags | dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], gamma)
    )


def press_profile():
    """CMYK with dull inks on yellowish paper."""
    inks = np.indices((2, 2, 2, 2)).reshape(4, -1).T
    effects = np.array([[-35, -30, -45], [-40, 55, -10], [-8, -5, 60], [-75, 0, 0]])
    lab = np.array([95, 0, 6]) + inks @ effects
    table = np.column_stack([lab[:, 0].clip(8, 100) * 2.55, lab[:, 1:] + 128]).astype("uint8")
    ramp = bytes(range(256))
    head = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + fixed(*np.eye(3).ravel())
    tags = {b"A2B0": head + 4 * ramp + table.tobytes() + 3 * ramp}
    return icc_profile(b"prtr", b"CMYK", b"Lab ", tags)


def in_srgb(image, profile):
    return np.array(
        ImageCms.profileToProfile(
            image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    )


def light_of(stored):
    return np.where(stored <= 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)


def srgb_of(light):
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def write_dng(path, pixels, orientation=1, baseline=-1, noise=0.0):
    """A Bayer sensor's view of sRGB pixels under a warm light, behind a thumbnail.

    White fills the sensor's range, so by default the file declines the usual stop of gain.
    """
    neutral = np.array([0.8, 1, 0.5])
    light = light_of(pixels / 255) * neutral
    rows, columns = np.indices(pixels.shape[:2])
    mosaic = light[rows, columns, rows % 2 + columns % 2]
    mosaic = mosaic + noise * np.sqrt(mosaic + 0.01) * np.random.default_rng(1).normal(
        size=rows.shape
    )

    def fractions(values):
        return [term for value in np.ravel(values) for term in (round(1e4 * value), 10_000)]

    camera = [
        (271, "s", 0, "Maker"),
        (272, "s", 0, "Model 7"),
        (274, "H", 1, orientation),
        (34855, "H", 1, 400),
        (36867, "s", 0, TAKEN),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50721, "2i", 9, fractions(np.linalg.inv(SRGB_TO_XYZ))),
        (50728, "2I", 3, fractions(neutral)),
    ]
    if baseline is not None:
        camera.append((50730, "2i", 1, fractions(baseline)))
    sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    sensor += [(50714, "H", 1, 512), (50717, "H", 1, 16383)]
    with tifffile.TiffWriter(path) as tiff:
        thumbnail = pixels[::8, ::8].astype("uint8")
        tiff.write(thumbnail, subfiletype=1, subifds=1, extratags=camera, metadata=None)
        levels = (512 + mosaic * (16383 - 512)).clip(0, 16383).astype("uint16")
        tiff.write(levels, photometric="cfa", extratags=sensor, metadata=None)
    return path


def write_heif(path, source, bits=8, avif_options=()):
    """Encodes a JPEG or PNG with its tags."""
    words = ["heif-enc", "-q", 95, *(["-b", bits] if bits > 8 else []), source, "-o", path]
    if path.endswith(".avif"):
        words = [
            "avifenc",
            "-s",
            9,
            "--max",
            4,
            "--min",
            0,
            "-d",
            bits,
            *avif_options,
            source,
            path,
        ]
    subprocess.run([str(word) for word in words], check=True, capture_output=True)
    return path


def names_in(folder="."):
    return sorted(path.name for path in Path(folder).iterdir())

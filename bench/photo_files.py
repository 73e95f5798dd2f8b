"""Checks that real files come through whole.

Each file in FOLDER is copied by a blur of zero. Its pixels must be those of its reference decoder,
and its tags those that exiftool sees in it. This needs exiftool, dcraw_emu, heif-convert and
tiffcp.
"""

import argparse
import json
import math
import re
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image, ImageSequence

from bench.harness import output_of

Pages = list[NDArray[Any]]
KINDS = {
    "JPEG": {".jpg", ".jpeg"},
    "PNG": {".png"},
    "WebP": {".webp"},
    "TIFF": {".tif", ".tiff"},
    "HEIC and AVIF": {".heic", ".heif", ".hif", ".avif"},
}
OUTCOMES = ["whole", "whole but for what a warning names", "refused", "no reference", "wrong"]

TAG_GROUPS = ["EXIF", "XMP", "IPTC", "ICC_Profile", "PNG", "MakerNotes", "Comment"]
# These say how the file stores its pixels, or are its previews.
STORAGE_GROUPS = (
    "IFD1",
    "IFD2",
    "IFD3",
    "IFD4",
    "SubIFD",
    "PreviewIFD",
    "SR2",
    "ICC-",
    "ICC_Profile2",
)
STORAGE_TAGS = {
    *("ImageWidth", "ImageHeight", "BitsPerSample", "BitDepth", "ColorType", "Compression"),
    *("PhotometricInterpretation", "SamplesPerPixel", "RowsPerStrip", "PlanarConfiguration"),
    *("StripOffsets", "StripByteCounts", "Predictor", "SubfileType", "OldSubfileType", "FillOrder"),
    *("TileWidth", "TileLength", "TileOffsets", "TileByteCounts", "SampleFormat", "ExtraSamples"),
    *("Filter", "Interlace", "Palette", "Transparency", "SignificantBits", "BackgroundColor"),
    *("PaletteHistogram", "SuggestedPalette", "ModifyDate@PNG", "ProfileName", "ColorMap"),
    *("MinSampleValue", "MaxSampleValue", "SMinSampleValue", "SMaxSampleValue"),
    *("JPEGTables", "OtherImageStart", "ReferenceBlackWhite", "YCbCrPositioning"),
    *("YCbCrSubSampling", "YCbCrCoefficients", "T4Options", "T6Options", "HasExtendedXMP"),
    *("XMPToolkit", "CFARepeatPatternDim", "CFAPattern2", "TIFF-EPStandardID"),
    *("Padding", "PageNumber", "InkSet", "PreviewImage", "ThumbnailImage", "JpgFromRaw"),
}
FIRST_DNG_TAG = 50706  # From here on, tags say how to develop a RAW file.
# halotile turns these formats upright, and develops RAW files into sRGB.
CHANGED_BY_DECODING = {"Orientation", "ExifImageWidth", "ExifImageHeight", "ColorSpace"}
# What each warning says is left out.
EXCUSES = {
    "maker-notes-lost": ("MakerNotes:", "EXIF:ExifIFD:MakerNote"),
    "extras-dropped": (
        "XMP:XMP-G",
        "XMP:XMP-hdrgm",
        "XMP:XMP-HDR",
        "XMP:XMP-Container",
        "XMP:XMP-Device",
        *("XMP:XMP-apdi", "XMP:XMP-depth", "XMP:XMP-portrait"),  # Those of Apple's depth map.
        "MakerNotes:Samsung",
        "PNG",
    ),
}


def kind_of(path: Path) -> str:
    with path.open("rb") as file:
        if file.read(2) == b"\xff\xd8":
            return "JPEG"
    return next((kind for kind, ends in KINDS.items() if path.suffix.lower() in ends), "RAW")


def by_opencv(path: Path) -> NDArray[Any]:
    pixels: NDArray[Any] = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return pixels if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


def by_pillow(path: Path) -> Pages:
    with Image.open(path) as image:
        if image.format == "TIFF":  # Pillow would turn it upright.
            image._tile_orientation = 1
        frames = ImageSequence.Iterator(image) if image.format == "TIFF" else [image]
        plain = {"1": "L", "P": "RGBA", "PA": "RGBA", "YCbCr": "RGB"}
        return [np.array(frame.convert(plain.get(frame.mode, frame.mode))) for frame in frames]


def values_of(page: Any) -> NDArray[Any]:
    values: NDArray[Any] = page.asarray()
    if page.photometric == tifffile.PHOTOMETRIC.PALETTE:
        values = (page.colormap.T >> 8).astype("uint8")[values]
    return np.moveaxis(values, 0, -1) if page.axes[0] == "S" else values


def by_tifffile(path: Path) -> Pages:
    with tifffile.TiffFile(path) as tiff:
        if tiff.pages[0].bitspersample % 8:
            return by_pillow(path)
        pages = [page for page in tiff.pages if page.index == 0 or not page.subfiletype & 5]
        return [values_of(page) for page in pages]


def reference_pixels(path: Path, folder: Path) -> Pages:
    kind = kind_of(path)
    if kind == "RAW":
        stated = tags_of(path).get("EXIF:IFD0:BaselineExposure", {}).get("val")
        stops = stated if isinstance(stated, int | float) else 0
        gain = np.clip(np.exp2(np.float32(1) + np.float32(stops)), 1, 8)
        developing = f"-w -W -c 0 -6 -g 2.4 12.92 -aexpo {gain:.9g} 1 -T".split()
        output_of(["dcraw_emu", *developing, "-Z", folder / "reference.tif", path])
        return by_tifffile(folder / "reference.tif")
    if kind == "HEIC and AVIF":
        output_of(["heif-convert", "--quiet", path, folder / "reference.png"])
        return [by_opencv(file) for file in sorted(folder.glob("reference*.png"))]
    if kind == "PNG":
        return [by_opencv(path)]
    if kind == "TIFF":
        with tifffile.TiffFile(path) as tiff:
            page = tiff.pages[0]
            is_plain = page.bitspersample % 8 == 0 and page.photometric in (1, 2, 5, 8)
            is_plain |= len({each.photometric for each in tiff.pages}) > 1  # Pillow mixes them up.
        if is_plain or page.bitspersample > 12:
            output_of(["tiffcp", "-c", "none", path, folder / "reference.tif"])
            return by_tifffile(folder / "reference.tif")
    return by_pillow(path)


def is_same(ours: NDArray[Any], theirs: NDArray[Any]) -> bool:
    """Grey equals RGB, no alpha equals opaque, and the colour of a hidden pixel does not count."""
    ours, theirs = np.atleast_3d(ours), np.atleast_3d(theirs)
    if ours.shape[:2] != theirs.shape[:2]:
        return False
    counts = ours.shape[2], theirs.shape[2]
    if counts[0] != counts[1]:
        if counts[1] == 4 and counts[0] != 2 and theirs[..., 3].min() == theirs[..., 3].max():
            theirs = theirs[..., :3]
        if counts[0] < 3 <= counts[1]:
            theirs = theirs[..., [0, 3][: counts[0]]]
        if ours.shape[2] == theirs.shape[2] + 1:  # OpenCV ignores a grey PNG's transparent colour.
            ours = np.where(ours[..., -1:] == 0, theirs, ours[..., :-1])
    if ours.shape != theirs.shape:
        return False
    shown = ours[..., -1] != 0 if ours.shape[2] in (2, 4) and ours[..., -1].any() else Ellipsis
    return bool(np.array_equal(ours[shown], theirs[shown].astype(ours.dtype), equal_nan=True))


def tags_of(path: Path) -> dict[str, Any]:
    groups = [f"-{group}" if group == "Comment" else f"-{group}:all" for group in TAG_GROUPS]
    done = subprocess.run(
        ["exiftool", "-json", "-n", "-D", "-G0:1", "-a", "-m", *groups, path], capture_output=True
    )
    tags: dict[str, Any] = json.loads(done.stdout.decode(errors="replace"))[0]
    del tags["SourceFile"]
    return tags


def is_same_value(before: Any, after: Any) -> bool:
    """A fraction may be stored as another that is as good as equal."""
    try:
        pairs = zip(str(before).split(), str(after).split(), strict=True)
        return all(a == b or math.isclose(float(a), float(b), rel_tol=1e-5) for a, b in pairs)
    except ValueError:
        return False


def has_profile_of_another_picture(path: Path) -> bool:
    if kind_of(path) != "HEIC and AVIF":
        return False
    found = re.search(r", primary\n.*?color profile: (\w+)", output_of(["heif-info", path]), re.S)
    return found is not None and found[1] == "no"


def lost_tags(path: Path, result: Path) -> list[str]:
    after = tags_of(result)
    is_decoded = kind_of(path) in ("RAW", "HEIC and AVIF")
    is_grey = after.get("EXIF:IFD0:SamplesPerPixel", {}).get("val") == 1
    lost = []
    for key, tag in tags_of(path).items():
        *groups, name = key.split(":")
        if (
            groups[-1].startswith(STORAGE_GROUPS)
            or {name, f"{name}@{groups[0]}"} & STORAGE_TAGS
            or name.startswith(("PreviewImage", "Thumbnail"))
            or (groups[-1] == "IFD0" and tag["id"] >= FIRST_DNG_TAG)
            or (name in ("WhitePoint", "PrimaryChromaticities") and is_grey)
            or (kind_of(path) == "RAW" and (groups[-1] == "XMP-crs" or name == "Format"))
            or (name == "ImageDescription" and str(tag["val"]).startswith('{"shape":'))
            or (groups[0] == "ICC_Profile" and has_profile_of_another_picture(path))
            or (is_decoded and name in CHANGED_BY_DECODING)
        ):
            continue
        moved = after.get(f"EXIF:ExifIFD:{name}", {"val": 1 if name == "Orientation" else None})
        if name == "GDALMetadata":  # It gains the job's record.
            items = re.findall(r'<Item name="[^"]*">[^<]+', tag["val"])
            if not all(item in after[key]["val"] for item in items):
                lost.append(key)
        elif not is_same_value(tag["val"], after.get(key, moved)["val"]):
            lost.append(key)
    return lost


def check(path: Path) -> tuple[str, str]:
    """Returns the outcome, and the message or the fault."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        own = {"JPEG": ".jpg", "PNG": ".png", "WebP": ".webp"}.get(kind_of(path), ".tif")
        exact = folder / ("out.png" if kind_of(path) == "PNG" else "out.tif")
        codes: list[str] = []
        for result in dict.fromkeys([exact, folder / f"out{own}"]):
            words = [
                "halotile",
                "blur",
                str(path),
                str(result),
                "--sigma",
                "0",
                "--json",
                "--threads",
                "1",
            ]
            words += ["--co", "COMPRESS=NONE"] if result.suffix == ".tif" else []
            done = subprocess.run(words, capture_output=True, text=True, errors="replace")
            if done.returncode != 0:
                message = done.stderr.strip().splitlines()[-1]
                is_clear = done.returncode in (1, 2) and path.name in message
                return "refused" if is_clear else "wrong", message.replace(f"{path.parent}/", "")
            codes = json.loads(done.stdout)["warning_codes"]

        ours = [by_opencv(exact)] if kind_of(path) == "PNG" else by_tifffile(exact)
        try:
            theirs = reference_pixels(path, folder)
        except (
            OSError,
            ValueError,
            AttributeError,
            NotImplementedError,
            subprocess.CalledProcessError,
        ) as error:
            return "no reference", type(error).__name__
        if kind_of(path) == "HEIC and AVIF":  # Any of a file's pictures may be the primary one.
            if ours[0].dtype == np.uint16:  # Decoders fill the lowest bits in different ways.
                bits = int(output_of(["exiftool", "-s3", "-ImagePixelDepth", path]).split()[0])
                ours, theirs = ([page >> (16 - bits) for page in each] for each in (ours, theirs))
            theirs = [page for page in theirs if is_same(ours[0], page)][:1]
        if len(ours) != len(theirs) or not all(map(is_same, ours, theirs)):
            return "wrong", "its pixels differ"
        if clutter := [file.name for file in folder.glob(f"out{own}.*")]:
            return "wrong", f"it leaves {clutter}"

        lost = lost_tags(path, result)
        excused = tuple(start for code in codes for start in EXCUSES.get(code, ()))
        if unexcused := [key for key in lost if not key.startswith(excused)]:
            return "wrong", "it loses " + " ".join(unexcused)
        return OUTCOMES[bool(lost)], ""


def main() -> None:
    parser = argparse.ArgumentParser("bench/run files", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    files = sorted(path for path in parser.parse_args().folder.rglob("*") if path.is_file())
    counts: Counter[tuple[str, str]] = Counter()
    with ThreadPoolExecutor(2) as pool:
        for path, (outcome, detail) in zip(files, pool.map(check, files), strict=True):
            counts[kind_of(path), outcome] += 1
            if detail:
                print(f"{outcome}: {path.name}: {detail}", flush=True)
    print("| Files | " + " | ".join(outcome.capitalize() for outcome in OUTCOMES) + " |")
    print("|---" * (1 + len(OUTCOMES)) + "|")
    for kind in [*KINDS, "RAW"]:
        print(f"| {kind} | " + " | ".join(str(counts[kind, each]) for each in OUTCOMES) + " |")


if __name__ == "__main__":
    main()

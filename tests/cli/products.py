"""Small products, laid out and named as Landsat's and Sentinel-2's are."""

import hashlib
import json
from pathlib import Path

import numpy as np
from support import GEOTRANSFORM, SCENE, read, write

LANDSAT = "LC08_L2SP_001070_20190114_20200830_02_T2"
GRANULE = "GRANULE/L2A_T29UNU_A038058_20221005T115407"
TILE = "T29UNU_20221005T115411"
CLOUD, SHADOW, CLEAR = 1 << 3, 1 << 4, 1 << 6


def true_bands(side=192):
    """Six bands of 16 bits, with none at zero."""
    bands = np.pad(read(SCENE), [(0, 0), (0, side), (0, side)], "symmetric")
    return 7000 + 100.0 * bands[:, :side, :side]


def noisy(bands, level=400, seed=0):
    return (bands + np.random.default_rng(seed).normal(0, level, bands.shape)).astype("uint16")


def collar(side):
    rows, columns = np.indices((side, side))
    return (rows + 4 * columns < side) | (columns + 4 * (side - rows) < side)


def placed(x=0, y=0, factor=1):
    """An `edit` that moves the image by so many pixels of 30 m, and widens its own."""
    left, size, _, top, _, _ = GEOTRANSFORM
    moved = (left + size * x, size * factor, 0, top - size * y, 0, -size * factor)
    return lambda dataset: dataset.SetGeoTransform(moved)


def landsat(folder, name=LANDSAT, bands=4, side=192, seed=0):
    Path(folder).mkdir(parents=True, exist_ok=True)
    stem = f"{folder}/{name}"
    pixels = np.where(collar(side), 0, noisy(true_bands(side)[:bands], seed=seed)).astype("uint16")
    for number, band in enumerate(pixels, 1):
        write(f"{stem}_SR_B{number}.TIF", band[None], driver="COG", nodata=0)
    flags = np.full((1, side, side), CLEAR, "uint16")
    flags[:, 60:90, 70:120], flags[:, 100:110, 70:120] = CLOUD, SHADOW
    write(f"{stem}_QA_PIXEL.TIF", flags, driver="COG", nodata=1)
    Path(f"{stem}_MTL.txt").write_text(f'GROUP = LANDSAT_METADATA_FILE\n  ID = "{name}"\nEND\n')
    return stem


def sentinel(folder, side=192):
    """Its bands have a collar of zeros and no nodata value, as real ones do."""
    root = Path(folder)
    images = root / GRANULE / "IMG_DATA"
    for path in (images / "R10m", images / "R20m", root / GRANULE / "QI_DATA", root / "HTML"):
        path.mkdir(parents=True)

    def jp2(path, pixels, *options, factor=1):
        lossless = ["REVERSIBLE=YES", "QUALITY=100", *options]
        write(path, pixels[None], *lossless, driver="JP2OpenJPEG", edit=placed(factor=factor))

    pixels = np.where(collar(side), 0, noisy(true_bands(side)[:3])).astype("uint16")
    for name, band in zip(("B02", "B03", "B04"), pixels, strict=True):
        jp2(
            images / f"R10m/{TILE}_{name}_10m.jp2",
            band,
            "NBITS=15",
            "BLOCKXSIZE=64",
            "BLOCKYSIZE=64",
        )
    classes = np.full((side // 2, side // 2), 4, "uint8")
    classes[30:45, 35:60], classes[50:55, 35:60] = 9, 6
    jp2(images / f"R20m/{TILE}_SCL_20m.jp2", classes, factor=2)
    jp2(root / GRANULE / "QI_DATA/MSK_DETFOO_B02.jp2", classes, factor=2)
    write(root / "HTML/banner.png", read(SCENE)[:3, :20, :40], driver="PNG", place=False)
    (root / "MTD_MSIL2A.xml").write_text("<Level-2A_User_Product/>\n")
    (root / "manifest.safe").write_bytes(safe_manifest(root))
    return root


def safe_manifest(root):
    """What the manifest of the product in that folder must be."""
    entries = [
        f'<byteStream mimeType="application/octet-stream" size="{path.stat().st_size}">\r\n'
        f'  <fileLocation href="./{path.relative_to(root)}" locatorType="URL"/>\r\n'
        f'  <checksum checksumName="SHA3-256">'
        f"{hashlib.sha3_256(path.read_bytes()).hexdigest().upper()}</checksum>\r\n</byteStream>\r\n"
        for path in sorted(root.rglob("*"))
        if path.suffix in (".jp2", ".tif", ".png") or path.name.startswith("MTD")
    ]
    return f"<XFDU>\r\n{''.join(entries)}</XFDU>\r\n".encode()


def stac_item(assets):
    return json.dumps({"stac_version": "1.0.0", "type": "Feature", "id": "a", "assets": assets})


def asset(path, href=None, **more):
    data = Path(path).read_bytes()
    checksum = "1220" + hashlib.sha256(data).hexdigest()
    facts = {"file:size": len(data), "file:checksum": checksum}
    return {"href": href or f"./{Path(path).name}", **facts, **more}


def rmse(one, other):
    return np.sqrt(np.mean((np.asarray(one, float) - other) ** 2))

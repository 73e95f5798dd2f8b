"""`denoise` with no options: the network alone, a mosaic, and a photo."""

import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.files import gdal_times, halotile, make_mosaic
from bench.harness import Row, Setup, output_of, time_process
from bench.kernels import halotile as halotile_kernel
from bench.kernels import median_seconds, scene_of

ROOT = Path(__file__).resolve().parents[1]
NON_LOCAL_MEANS = (
    "import sys, cv2;"
    "cv2.imwrite(sys.argv[2], cv2.fastNlMeansDenoisingColored(cv2.imread(sys.argv[1])))"
)


def time_mosaic(setup: Setup) -> Iterator[Row]:
    source = make_mosaic(setup, "noisy.tif", str(setup.side), "--noise", "100")
    output = setup.folder / "ours.tif"
    command = halotile(setup, "denoise", source, output)
    yield Row("noisy mosaic", "halotile", *time_process(command, output, setup.runs))
    output.unlink()
    for name, seconds, peak in gdal_times(setup, source, "GTiff"):
        yield Row("noisy mosaic", name, seconds, peak, "a copy")
    source.unlink()


def time_photo(setup: Setup) -> Iterator[Row]:
    """A noisy JPEG of 12 megapixels. Neither program's time depends much on what it shows."""
    scene, source, output = (setup.folder / name for name in ("photo.tif", "in.jpg", "out.jpg"))
    noisy = ["--size", "4032x3024", "--noise", "5", "--bands", "3,2,1", "--quiet"]
    output_of(["halotile-mosaic", ROOT / "datasets/L7_ETMs.tif", scene, *noisy])
    unplaced = ["-q", "--config", "GDAL_PAM_ENABLED", "NO", "-co", "QUALITY=95"]
    output_of(["gdal_translate", *unplaced, scene, source])
    command = halotile(setup, "denoise", source, output)
    yield Row("photo", "halotile", *time_process(command, output, setup.runs))
    if importlib.util.find_spec("cv2"):
        command = [sys.executable, "-c", NON_LOCAL_MEANS, source, output]
        yield Row("photo", "OpenCV's non-local means", *time_process(command, output, setup.runs))


def cudnn_seconds(side: int) -> float:
    """The same layers in float16, without the steps that make their features or use the result."""
    import torch

    sys.path.append(str(ROOT / "training"))
    from network import FEATURES, UNet

    torch.backends.cudnn.benchmark = True
    net = UNet()
    net.load(ROOT / "kernels/network/weights/measured.f16")
    layout = {"dtype": torch.float16, "device": "cuda", "memory_format": torch.channels_last}
    net.to(**layout)
    features = torch.randn(1, FEATURES, side // 2, side // 2).to(**layout)

    def run() -> None:
        with torch.no_grad():
            net(features)
        torch.cuda.synchronize()

    return median_seconds(run, 11)


def time_network(setup: Setup) -> Iterator[Row]:
    side = 4096 if setup.device == "gpu" else 1024
    seconds, _ = halotile_kernel(
        setup, "denoise --noise 100 --grain 0", scene_of(setup, side, side)
    )
    yield Row("denoise kernel", "halotile", seconds, remark=f"{side} x {side}")
    if setup.device == "gpu":
        seconds = float(output_of(["halotile-kernels", "network", side]))
        yield Row("network", "halotile", seconds, remark=f"{side} x {side}")
    if setup.device == "gpu" and importlib.util.find_spec("torch"):
        yield Row("network", "cuDNN, float16", cudnn_seconds(side))

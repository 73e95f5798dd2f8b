"""PyTorch and CuPy on a GPU. These need no GDAL in Python, so that they run on any GPU's host."""

import numpy as np
import pytest

import halotile

torch = pytest.importorskip("torch")
cupy = pytest.importorskip("cupy")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

PIXELS = np.random.default_rng(0).integers(0, 2**62, (3, 700, 900))
BYTES = PIXELS.astype("uint8")


def dilated(tile):
    return torch.nn.functional.max_pool2d(torch.from_dlpack(tile).float(), 5, 1, 2)


@pytest.mark.parametrize("own_stream", [False, True])
def test_result_is_awaited_on_the_stream_that_makes_it(own_stream):
    def slowly(tile):
        torch.cuda._sleep(3_000_000)
        return dilated(tile)

    with torch.cuda.stream(torch.cuda.Stream() if own_stream else None):
        result = halotile.apply(slowly, BYTES, halo=2, tile=100, device="gpu")
    np.testing.assert_array_equal(result, dilated(torch.from_numpy(BYTES)))


def test_both_libraries_see_the_same_memory_and_every_bit():
    def function(tile, valid):
        ours = cupy.from_dlpack(tile)
        assert ours.data.ptr == torch.from_dlpack(tile).data_ptr()
        assert (ours.shape, ours.dtype) == (tile.shape, tile.dtype)
        ours += cupy.from_dlpack(valid)
        return ours[::-1]

    masked = np.ma.masked_array(PIXELS, np.broadcast_to(BYTES[0] < 9, BYTES.shape))
    with cupy.cuda.Stream(non_blocking=True):
        result = halotile.apply(function, masked, halo=1, tile=128, device="gpu")
    np.testing.assert_array_equal(result.mask, masked.mask)
    np.testing.assert_array_equal(result.filled(0), (masked + 1)[::-1].filled(0))


@pytest.mark.parametrize("dtype", ["bool", "float16", "bfloat16", "int64", "float64"])
def test_result_may_have_any_type_and_layout(dtype):
    def function(tile):
        last = torch.from_dlpack(tile).permute(1, 2, 0).contiguous()
        weight = torch.ones((), device=last.device, requires_grad=True)
        return (last * weight).to(getattr(torch, dtype)).permute(2, 0, 1)

    result = halotile.apply(function, BYTES, tile=256, device="gpu")
    np.testing.assert_array_equal(result, BYTES > 0 if dtype == "bool" else BYTES)


def test_feathering_agrees_with_the_cpu():
    options = {"halo": 8, "tile": 128, "feather": True}
    on_gpu = halotile.apply(dilated, BYTES, device="gpu", **options)
    np.testing.assert_array_equal(on_gpu, halotile.apply(dilated, BYTES, **options))


def test_a_result_on_the_host_is_refused():
    with pytest.raises(TypeError, match="Tensor that is not on gpu:0"):
        halotile.apply(lambda tile: dilated(tile).cpu(), BYTES, device="gpu")


def test_operations_give_back_the_kind_of_array_that_they_got():
    expected = halotile.median(BYTES)
    tensor = halotile.median(torch.from_numpy(BYTES).cuda().permute(1, 2, 0), channel_axis=-1)
    assert tensor.is_cuda
    np.testing.assert_array_equal(tensor.cpu().permute(2, 0, 1), expected)
    np.testing.assert_array_equal(halotile.median(cupy.asarray(BYTES)).get(), expected)

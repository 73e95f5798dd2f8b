"""A function for each operation.

scripts/generate.py writes this from the declarations in src/. Do not edit it.
"""

from typing import Any, Literal, Unpack, overload

from halotile._jobs import operate
from halotile._options import ArrayOptions, FileOptions
from halotile._types import Array, Matrix, Name, PerBand, Summary

__all__ = [
    "blur",
    "convolve",
    "corners",
    "deblur",
    "denoise",
    "despeckle",
    "destripe",
    "edges",
    "fill",
    "gradient",
    "laplacian",
    "median",
    "recover",
    "retouch",
    "sense",
    "sharpen",
]


@overload
def blur(
    src: Name,
    dst: Name,
    *,
    sigma: float | None = None,
    recursive: bool | None = None,
    box: int | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def blur(
    src: Array,
    dst: None = None,
    *,
    sigma: float | None = None,
    recursive: bool | None = None,
    box: int | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def blur(
    src: Name | Array,
    dst: Name | None = None,
    *,
    sigma: float | None = None,
    recursive: bool | None = None,
    box: int | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Any,
) -> Summary | Array:
    """Smooth with a Gaussian or a box.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    sigma
        The standard deviation of the Gaussian. Not with box. Give a number from 0 to 1000, in
        pixels. Default: 1.
    recursive
        Use Deriche's recursive filter, which is faster for a sigma above about 20. Not with
        box. Default: False.
    box
        Average over a square of this side, in place of a Gaussian. Give a whole number from 1
        to 8001, in pixels. Default: none.
    border
        How to extend the image beyond its edge; reflect gives c b a | a b c. Give one of
        reflect, nearest, zero. Default: reflect.
    **options
        As `run` takes them.
    """
    return operate(
        "blur",
        src,
        dst,
        options,
        sigma=sigma,
        recursive=recursive,
        box=box,
        border=border,
    )


@overload
def convolve(
    src: Name,
    dst: Name,
    *,
    kernel: Matrix,
    normalize: bool | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def convolve(
    src: Array,
    dst: None = None,
    *,
    kernel: Matrix,
    normalize: bool | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def convolve(
    src: Name | Array,
    dst: Name | None = None,
    *,
    kernel: Matrix,
    normalize: bool | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Any,
) -> Summary | Array:
    """Convolve with a kernel of any size.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    kernel
        The kernel's weights. Give a text file or an image, or rows such as
        "0,-1,0;-1,4,-1;0,-1,0". Or give an array.
    normalize
        Divide the weights by their sum. Default: False.
    border
        How to extend the image beyond its edge; reflect gives c b a | a b c. Give one of
        reflect, nearest, zero. Default: reflect.
    **options
        As `run` takes them.
    """
    return operate(
        "convolve",
        src,
        dst,
        options,
        kernel=kernel,
        normalize=normalize,
        border=border,
    )


@overload
def corners(
    src: Name,
    dst: Name,
    *,
    measure: Literal["shi-tomasi", "harris"] | None = None,
    sigma: float | None = None,
    threshold: float | None = None,
    min_distance: int | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def corners(
    src: Array,
    dst: None = None,
    *,
    measure: Literal["shi-tomasi", "harris"] | None = None,
    sigma: float | None = None,
    threshold: float | None = None,
    min_distance: int | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def corners(
    src: Name | Array,
    dst: Name | None = None,
    *,
    measure: Literal["shi-tomasi", "harris"] | None = None,
    sigma: float | None = None,
    threshold: float | None = None,
    min_distance: int | None = None,
    **options: Any,
) -> Summary | Array:
    """Find corners, as points in a .gpkg, .geojson, .fgb or .csv.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array of points with "row", "column" and "response".
    measure
        The corner measure: the structure tensor's smaller eigenvalue, or Harris's det - 0.04
        trace^2. Give one of shi-tomasi, harris. Default: shi-tomasi.
    sigma
        The standard deviation of the window over which gradients are summed. Give a number from
        0.3 to 100, in pixels. Default: 1.
    threshold
        Keep corners whose response exceeds this fraction of the image's strongest. Give a
        number from 0 to 1. Default: 0.05.
    min_distance
        Keep a corner only if no stronger one lies within this distance along both axes. Give a
        whole number from 1 to 1000, in pixels. Default: 10.
    **options
        As `run` takes them.
    """
    return operate(
        "corners",
        src,
        dst,
        options,
        measure=measure,
        sigma=sigma,
        threshold=threshold,
        min_distance=min_distance,
    )


@overload
def deblur(
    src: Name,
    dst: Name,
    *,
    psf: Matrix | None = None,
    prior: Literal["learned", "tv"] | None = None,
    fidelity: Literal["l2", "l1"] | None = None,
    weight: PerBand | None = None,
    noise: PerBand | None = None,
    grain: PerBand | None = None,
    light: Literal["linear", "stored"] | None = None,
    saturation: float | Literal["none"] | None = None,
    range: PerBand | None = None,
    solver: Literal["admm", "nesterov", "descent"] | None = None,
    iterations: int | None = None,
    epsilon: PerBand | None = None,
    model: Matrix | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def deblur(
    src: Array,
    dst: None = None,
    *,
    psf: Matrix | None = None,
    prior: Literal["learned", "tv"] | None = None,
    fidelity: Literal["l2", "l1"] | None = None,
    weight: PerBand | None = None,
    noise: PerBand | None = None,
    grain: PerBand | None = None,
    light: Literal["linear", "stored"] | None = None,
    saturation: float | Literal["none"] | None = None,
    range: PerBand | None = None,
    solver: Literal["admm", "nesterov", "descent"] | None = None,
    iterations: int | None = None,
    epsilon: PerBand | None = None,
    model: Matrix | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def deblur(
    src: Name | Array,
    dst: Name | None = None,
    *,
    psf: Matrix | None = None,
    prior: Literal["learned", "tv"] | None = None,
    fidelity: Literal["l2", "l1"] | None = None,
    weight: PerBand | None = None,
    noise: PerBand | None = None,
    grain: PerBand | None = None,
    light: Literal["linear", "stored"] | None = None,
    saturation: float | Literal["none"] | None = None,
    range: PerBand | None = None,
    solver: Literal["admm", "nesterov", "descent"] | None = None,
    iterations: int | None = None,
    epsilon: PerBand | None = None,
    model: Matrix | None = None,
    **options: Any,
) -> Summary | Array:
    """Undo defocus, motion, camera shake or softness.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    psf
        The point-spread function of the blur; auto finds defocus, motion, shake or a Gaussian
        in the image. Give gaussian:SIGMA, box:SIDE, disk:RADIUS, motion:LENGTH,DEGREES,
        disk:auto, motion:auto, shake:auto, or a file. Or give an array. Default: auto.
    prior
        What tells detail from noise and ringing: a small neural network, or total variation; an
        option that only tv has selects tv, and so does l1. Give one of learned, tv. Default:
        learned.
    fidelity
        The noise model: l2 for ordinary noise, or l1 for impulses such as dead pixels. Give one
        of l2, l1. Default: l2.
    weight
        How strongly to suppress noise and ringing. Only with prior tv. Give a number from 0 to
        1e+30, or one per band, in pixel values; for l1, without a unit. Default: auto.
    noise
        The standard deviation of the noise, from which the strength is chosen. Only with
        fidelity l2. Give a number from 0 to 1e+30, or one per band, in pixel values. Default:
        auto.
    grain
        How coarse the noise is, as the sigma of a Gaussian that has smoothed it; 0 is white
        noise. Only with fidelity l2. Give a number from 0 to 2, or one per band, in pixels.
        Default: auto.
    light
        Deblur in linear light, or on the stored values. auto uses linear light for a photo,
        unless the stored values explain its blur clearly better, and stored values for any
        other image. Give one of linear, stored. Default: auto.
    saturation
        The value at which the sensor clips; auto is the value at which highlights pile up, or
        else the largest value of an integer type. Give a number from -1e+30 to 1e+30, or none,
        in pixel values. Default: auto.
    range
        The spread of the image's values, which sets the solver's step size. Give a number from
        1e-30 to 1e+30, or one per band, in pixel values. Default: auto.
    solver
        The optimisation method; admm is by far the fastest. Only with prior tv. Give one of
        admm, nesterov, descent. Default: admm.
    iterations
        The solver's iterations; auto is 12 or 20 for admm, 30 for admm with l1, and 100 for the
        others. Only with prior tv. Give a whole number from 1 to 10000. Default: auto.
    epsilon
        Gradients below this size are smoothed and not flattened; auto is at most 2% of the
        range. Only with prior tv. Give a number from 0 to 1e+30, or one per band, in pixel
        values. Default: auto.
    model
        The digest of the networks' weights, by which a record names them. Only with prior
        learned. Give a digest. Or give an array. Default: 6bf930b31928.
    **options
        As `run` takes them.
    """
    return operate(
        "deblur",
        src,
        dst,
        options,
        psf=psf,
        prior=prior,
        fidelity=fidelity,
        weight=weight,
        noise=noise,
        grain=grain,
        light=light,
        saturation=saturation,
        range=range,
        solver=solver,
        iterations=iterations,
        epsilon=epsilon,
        model=model,
    )


@overload
def denoise(
    src: Name,
    dst: Name,
    *,
    method: Literal["learned", "tv", "dct"] | None = None,
    weight: PerBand | None = None,
    noise: PerBand | None = None,
    grain: PerBand | None = None,
    joint: bool | None = None,
    correlation: float | None = None,
    solver: Literal["fgp", "dual", "descent"] | None = None,
    iterations: int | None = None,
    epsilon: PerBand | None = None,
    strength: float | None = None,
    network: Literal["photo", "measured"] | None = None,
    white: float | None = None,
    shot: PerBand | None = None,
    brightness: PerBand | None = None,
    components: Matrix | None = None,
    model: Matrix | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def denoise(
    src: Array,
    dst: None = None,
    *,
    method: Literal["learned", "tv", "dct"] | None = None,
    weight: PerBand | None = None,
    noise: PerBand | None = None,
    grain: PerBand | None = None,
    joint: bool | None = None,
    correlation: float | None = None,
    solver: Literal["fgp", "dual", "descent"] | None = None,
    iterations: int | None = None,
    epsilon: PerBand | None = None,
    strength: float | None = None,
    network: Literal["photo", "measured"] | None = None,
    white: float | None = None,
    shot: PerBand | None = None,
    brightness: PerBand | None = None,
    components: Matrix | None = None,
    model: Matrix | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def denoise(
    src: Name | Array,
    dst: Name | None = None,
    *,
    method: Literal["learned", "tv", "dct"] | None = None,
    weight: PerBand | None = None,
    noise: PerBand | None = None,
    grain: PerBand | None = None,
    joint: bool | None = None,
    correlation: float | None = None,
    solver: Literal["fgp", "dual", "descent"] | None = None,
    iterations: int | None = None,
    epsilon: PerBand | None = None,
    strength: float | None = None,
    network: Literal["photo", "measured"] | None = None,
    white: float | None = None,
    shot: PerBand | None = None,
    brightness: PerBand | None = None,
    components: Matrix | None = None,
    model: Matrix | None = None,
    **options: Any,
) -> Summary | Array:
    """Remove noise and keep edges.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    method
        A small neural network, total variation, or a sliding DCT; an option that only tv has
        selects tv. Give one of learned, tv, dct. Default: learned.
    weight
        How strongly to smooth. Only with method tv. Give a number from 0 to 1e+30, or one per
        band, in pixel values. Default: auto.
    noise
        The standard deviation of the noise, from which the strength is chosen. Give a number
        from 0 to 1e+30, or one per band, in pixel values. Default: auto.
    grain
        How coarse the noise is, as the sigma of a Gaussian that has smoothed it; 0 is white
        noise. Give a number from 0 to 2, or one per band, in pixels. Default: auto.
    joint
        Denoise the bands together; auto does so for related bands with learned, and for RGB
        with dct. Default: auto.
    correlation
        The correlation of the noise between bands. Only with joint yes or auto. Give a number
        from 0 to 1. Default: auto.
    solver
        The optimisation method: fast gradient projection, plain dual projection, or gradient
        descent. Only with method tv. Give one of fgp, dual, descent. Default: fgp.
    iterations
        The solver's iterations; auto is 50 for fgp and 150 for the others. Only with method tv.
        Give a whole number from 1 to 10000. Default: auto.
    epsilon
        Gradients below this size are smoothed and not flattened; auto is a tenth of the weight.
        Only with solver descent. Give a number from 0 to 1e+30, or one per band, in pixel
        values. Default: auto.
    strength
        How much to remove: 0 is nothing, 1 is the noise, and more takes faint detail too; auto
        is 1, or 0.4 just before deblur, which removes the rest. Only with method learned. Give
        a number from 0 to 3. Default: auto.
    network
        The network for photos, which finds the noise by itself, or the one for measurements,
        which is told it; auto chooses by the kind of image. Only with method learned. Give one
        of photo, measured. Default: auto.
    white
        The value of white; auto is the largest that the pixel type holds, or for floats and
        unmarked 16-bit files the first of 1, 255, 4095, 16383 and 65535 that fits. Only with
        network photo or auto. Give a number from 9.999999999999999e-31 to 1e+30, in pixel
        values. Default: auto.
    shot
        How much the noise's variance grows for each unit of brightness; for a photon counter,
        this is the value of one photon. Only with network measured or auto. Give a number from
        -1e+30 to 1e+30, or one per band, in pixel values. Default: auto.
    brightness
        The pixel value at which the noise is noise; auto is 0 if you give shot. Only with
        network measured or auto. Give a number from -1e+30 to 1e+30, or one per band, in pixel
        values. Default: auto.
    components
        The mixtures of bands that hold the scene, strongest first, when each band is in units
        of its noise. Only with network measured or auto. Give none, or a matrix with a row for
        each mixture and a column for each band. Or give an array. Default: auto.
    model
        The digest of the networks' weights, by which a record names them. Only with method
        learned. Give a digest. Or give an array. Default: 985ea7cc0172.
    **options
        As `run` takes them.
    """
    return operate(
        "denoise",
        src,
        dst,
        options,
        method=method,
        weight=weight,
        noise=noise,
        grain=grain,
        joint=joint,
        correlation=correlation,
        solver=solver,
        iterations=iterations,
        epsilon=epsilon,
        strength=strength,
        network=network,
        white=white,
        shot=shot,
        brightness=brightness,
        components=components,
        model=model,
    )


@overload
def despeckle(
    src: Name,
    dst: Name,
    *,
    values: Literal["intensity", "amplitude", "db"] | None = None,
    looks: PerBand | None = None,
    grain: PerBand | None = None,
    model: Matrix | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def despeckle(
    src: Array,
    dst: None = None,
    *,
    values: Literal["intensity", "amplitude", "db"] | None = None,
    looks: PerBand | None = None,
    grain: PerBand | None = None,
    model: Matrix | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def despeckle(
    src: Name | Array,
    dst: Name | None = None,
    *,
    values: Literal["intensity", "amplitude", "db"] | None = None,
    looks: PerBand | None = None,
    grain: PerBand | None = None,
    model: Matrix | None = None,
    **options: Any,
) -> Summary | Array:
    """Remove radar speckle and keep the mean backscatter.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    values
        What the pixels hold. Give one of intensity, amplitude, db. Default: auto.
    looks
        The equivalent number of looks; fewer remove more, and 0 leaves a band alone. Give a
        number from 0 to 1000, or one per band. Default: auto.
    grain
        How far the speckle is correlated, as the sigma of a Gaussian. Give a number from 0 to
        2, or one per band, in pixels. Default: auto.
    model
        The digest of the networks' weights, by which a record names them. Give a digest. Or
        give an array. Default: 985ea7cc0172.
    **options
        As `run` takes them.
    """
    return operate(
        "despeckle",
        src,
        dst,
        options,
        values=values,
        looks=looks,
        grain=grain,
        model=model,
    )


@overload
def destripe(
    src: Name,
    dst: Name,
    *,
    direction: Literal["columns", "rows"] | None = None,
    stripes: Matrix | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def destripe(
    src: Array,
    dst: None = None,
    *,
    direction: Literal["columns", "rows"] | None = None,
    stripes: Matrix | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def destripe(
    src: Name | Array,
    dst: Name | None = None,
    *,
    direction: Literal["columns", "rows"] | None = None,
    stripes: Matrix | None = None,
    **options: Any,
) -> Summary | Array:
    """Remove a sensor's stripes or a scanner's banding.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    direction
        What the stripes follow. Give one of columns, rows. Default: auto.
    stripes
        How much too bright each column or row is, as an offset plus a gain times the value.
        Give none, or a matrix with a row of offsets and a row of gains for each band. Or give
        an array. Default: auto.
    **options
        As `run` takes them.
    """
    return operate(
        "destripe",
        src,
        dst,
        options,
        direction=direction,
        stripes=stripes,
    )


@overload
def edges(
    src: Name,
    dst: Name,
    *,
    sigma: float | None = None,
    low: float | None = None,
    high: float | None = None,
    min_length: int | None = None,
    recursive: bool | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def edges(
    src: Array,
    dst: None = None,
    *,
    sigma: float | None = None,
    low: float | None = None,
    high: float | None = None,
    min_length: int | None = None,
    recursive: bool | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def edges(
    src: Name | Array,
    dst: Name | None = None,
    *,
    sigma: float | None = None,
    low: float | None = None,
    high: float | None = None,
    min_length: int | None = None,
    recursive: bool | None = None,
    **options: Any,
) -> Summary | Array:
    """Find outlines by Canny's method, as 255 on 0 or as lines.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    sigma
        The Gaussian smoothing before the gradient; auto is 1.4, or up to 4 on a busy image.
        Give a number from 0 to 100, in pixels. Default: auto.
    low
        The gradient that every pixel of an edge must reach; auto is 0.4 times the high
        threshold. Give a number from 0 to 1e+30, in pixel values, as Sobel's kernel sums them.
        Default: auto.
    high
        The gradient that at least one pixel of an edge must reach. Give a number from 0 to
        1e+30, in pixel values, as Sobel's kernel sums them. Default: auto.
    min_length
        Drop edges that are shorter than this. Give a whole number from 0 to 100000000, in
        pixels. Default: 0.
    recursive
        Smooth with Deriche's recursive filter. Default: False.
    **options
        As `run` takes them.
    """
    return operate(
        "edges",
        src,
        dst,
        options,
        sigma=sigma,
        low=low,
        high=high,
        min_length=min_length,
        recursive=recursive,
    )


@overload
def fill(
    src: Name,
    dst: Name,
    *,
    max_distance: int | None = None,
    outward: bool | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def fill(
    src: Array,
    dst: None = None,
    *,
    max_distance: int | None = None,
    outward: bool | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def fill(
    src: Name | Array,
    dst: Name | None = None,
    *,
    max_distance: int | None = None,
    outward: bool | None = None,
    **options: Any,
) -> Summary | Array:
    """Fill gaps, voids and masked pixels from their surroundings.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    max_distance
        How far to look for valid pixels on each side. Give a whole number from 1 to 2000, in
        pixels. Default: 100.
    outward
        Also fill pixels that have data on one side only, such as a torn corner or a scene's
        collar. Default: False.
    **options
        As `run` takes them.
    """
    return operate(
        "fill",
        src,
        dst,
        options,
        max_distance=max_distance,
        outward=outward,
    )


@overload
def gradient(
    src: Name,
    dst: Name,
    *,
    operator: Literal["sobel", "prewitt", "scharr"] | None = None,
    component: Literal["magnitude", "x", "y", "direction"] | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def gradient(
    src: Array,
    dst: None = None,
    *,
    operator: Literal["sobel", "prewitt", "scharr"] | None = None,
    component: Literal["magnitude", "x", "y", "direction"] | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def gradient(
    src: Name | Array,
    dst: Name | None = None,
    *,
    operator: Literal["sobel", "prewitt", "scharr"] | None = None,
    component: Literal["magnitude", "x", "y", "direction"] | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Any,
) -> Summary | Array:
    """Compute the gradient's magnitude, components or direction.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    operator
        The smoothing across the derivative: 1 2 1, 1 1 1 or 3 10 3. Give one of sobel, prewitt,
        scharr. Default: sobel.
    component
        What to write. x points right and y down, and direction is atan2(y, x) in radians. Give
        one of magnitude, x, y, direction. Default: magnitude.
    border
        How to extend the image beyond its edge; reflect gives c b a | a b c. Give one of
        reflect, nearest, zero. Default: reflect.
    **options
        As `run` takes them.
    """
    return operate(
        "gradient",
        src,
        dst,
        options,
        operator=operator,
        component=component,
        border=border,
    )


@overload
def laplacian(
    src: Name,
    dst: Name,
    *,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def laplacian(
    src: Array,
    dst: None = None,
    *,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def laplacian(
    src: Name | Array,
    dst: Name | None = None,
    *,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Any,
) -> Summary | Array:
    """Compute the Laplacian.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    border
        How to extend the image beyond its edge; reflect gives c b a | a b c. Give one of
        reflect, nearest, zero. Default: reflect.
    **options
        As `run` takes them.
    """
    return operate(
        "laplacian",
        src,
        dst,
        options,
        border=border,
    )


@overload
def median(
    src: Name,
    dst: Name,
    *,
    size: int | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def median(
    src: Array,
    dst: None = None,
    *,
    size: int | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def median(
    src: Name | Array,
    dst: Name | None = None,
    *,
    size: int | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Any,
) -> Summary | Array:
    """Remove specks with the median of a square.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    size
        The side of the square. Give a whole number from 3 to 9, in pixels. Default: 3.
    border
        How to extend the image beyond its edge; reflect gives c b a | a b c. Give one of
        reflect, nearest, zero. Default: reflect.
    **options
        As `run` takes them.
    """
    return operate(
        "median",
        src,
        dst,
        options,
        size=size,
        border=border,
    )


@overload
def recover(
    src: Name,
    dst: Name,
    *,
    method: Literal["tv", "cosamp", "omp", "mp"] | None = None,
    sparsity: int | None = None,
    iterations: int | None = None,
    tolerance: float | None = None,
    range: PerBand | None = None,
    matrix: Matrix | None = None,
    block: int | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def recover(
    src: Array,
    dst: None = None,
    *,
    method: Literal["tv", "cosamp", "omp", "mp"] | None = None,
    sparsity: int | None = None,
    iterations: int | None = None,
    tolerance: float | None = None,
    range: PerBand | None = None,
    matrix: Matrix | None = None,
    block: int | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def recover(
    src: Name | Array,
    dst: Name | None = None,
    *,
    method: Literal["tv", "cosamp", "omp", "mp"] | None = None,
    sparsity: int | None = None,
    iterations: int | None = None,
    tolerance: float | None = None,
    range: PerBand | None = None,
    matrix: Matrix | None = None,
    block: int | None = None,
    **options: Any,
) -> Summary | Array:
    """Recover an image from its measurements.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    method
        The recovery method: total variation across blocks, or a pursuit of a few cosines for
        each block. Give one of tv, cosamp, omp, mp. Default: tv.
    sparsity
        The number of cosines for each block. Only with method cosamp or omp or mp. Give a whole
        number from 1 to 512. Default: auto.
    iterations
        The method's iterations; auto is 30 for tv, 8 for cosamp, the sparsity for omp, and
        twice that for mp. Give a whole number from 0 to 10000. Default: auto.
    tolerance
        Stop when the residual falls to this fraction of a block's measurements. Only with
        method cosamp or omp or mp. Give a number from 0 to 1. Default: 2e-06.
    range
        The spread of each band's values, which sets the amount of smoothing. Only with method
        tv. Give a number from 0 to 1e+30, or one per band, in pixel values. Default: auto.
    matrix
        The measurement matrix, if it was not made from a seed. Give a text file or an image,
        with a row for each measurement. Or give an array. Default: none.
    block
        The side of a block, which is checked against the matrix. Give a whole number from 4 to
        64, in pixels. Default: none.
    **options
        As `run` takes them.
    """
    return operate(
        "recover",
        src,
        dst,
        options,
        method=method,
        sparsity=sparsity,
        iterations=iterations,
        tolerance=tolerance,
        range=range,
        matrix=matrix,
        block=block,
    )


@overload
def retouch(
    src: Name,
    dst: Name,
    *,
    sensitivity: float | None = None,
    mask_only: bool | None = None,
    white: float | None = None,
    model: Matrix | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def retouch(
    src: Array,
    dst: None = None,
    *,
    sensitivity: float | None = None,
    mask_only: bool | None = None,
    white: float | None = None,
    model: Matrix | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def retouch(
    src: Name | Array,
    dst: Name | None = None,
    *,
    sensitivity: float | None = None,
    mask_only: bool | None = None,
    white: float | None = None,
    model: Matrix | None = None,
    **options: Any,
) -> Summary | Array:
    """Find dust, hairs and scratches on a scan, and fill them.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    sensitivity
        More takes more doubtful marks; auto is 1, or down to 0.1 if the photo has little
        damage. Give a number from 0.01 to 10. Default: auto.
    mask_only
        Write only what was found, as 0 on 255, for fill's mask. Default: False.
    white
        The value of white; auto is chosen as for denoise. Give a number from
        9.999999999999999e-31 to 1e+30, in pixel values. Default: auto.
    model
        The digest of the networks' weights, by which a record names them. Give a digest. Or
        give an array. Default: 774715b8a3cd.
    **options
        As `run` takes them.
    """
    return operate(
        "retouch",
        src,
        dst,
        options,
        sensitivity=sensitivity,
        mask_only=mask_only,
        white=white,
        model=model,
    )


@overload
def sense(
    src: Name,
    dst: Name,
    *,
    rate: float | None = None,
    block: int | None = None,
    seed: int | None = None,
    matrix: Matrix | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def sense(
    src: Array,
    dst: None = None,
    *,
    rate: float | None = None,
    block: int | None = None,
    seed: int | None = None,
    matrix: Matrix | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def sense(
    src: Name | Array,
    dst: Name | None = None,
    *,
    rate: float | None = None,
    block: int | None = None,
    seed: int | None = None,
    matrix: Matrix | None = None,
    **options: Any,
) -> Summary | Array:
    """Measure each block as a compressive imager would.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    rate
        The number of measurements per pixel. Not with matrix. Give a number above 0 and up to
        1. Default: 0.25.
    block
        The side of a block; auto is 32, or the size that the matrix implies. Give a whole
        number from 4 to 64, in pixels. Default: auto.
    seed
        The seed of the random measurement matrix. Not with matrix. Give a whole number from 0
        to 2147483647. Default: 0.
    matrix
        A measurement matrix to use in place of a random one. Give a text file or an image, with
        a row for each measurement. Or give an array. Default: none.
    **options
        As `run` takes them.
    """
    return operate(
        "sense",
        src,
        dst,
        options,
        rate=rate,
        block=block,
        seed=seed,
        matrix=matrix,
    )


@overload
def sharpen(
    src: Name,
    dst: Name,
    *,
    method: Literal["unsharp", "laplacian"] | None = None,
    amount: float | None = None,
    sigma: float | None = None,
    threshold: float | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Unpack[FileOptions],
) -> Summary: ...
@overload
def sharpen(
    src: Array,
    dst: None = None,
    *,
    method: Literal["unsharp", "laplacian"] | None = None,
    amount: float | None = None,
    sigma: float | None = None,
    threshold: float | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Unpack[ArrayOptions],
) -> Array: ...
def sharpen(
    src: Name | Array,
    dst: Name | None = None,
    *,
    method: Literal["unsharp", "laplacian"] | None = None,
    amount: float | None = None,
    sigma: float | None = None,
    threshold: float | None = None,
    border: Literal["reflect", "nearest", "zero"] | None = None,
    **options: Any,
) -> Summary | Array:
    """Strengthen fine detail.

    Parameters
    ----------
    src, dst
        Two paths, for a job out of core that returns its summary. Or one array, for one that
        returns an array.
    method
        The sharpening method: add the detail that a Gaussian blur would remove, or subtract the
        Laplacian. Give one of unsharp, laplacian. Default: unsharp.
    amount
        How much detail to add. Give a number from 0 to 1000. Default: 0.6.
    sigma
        The standard deviation of the Gaussian. Only with method unsharp. Give a number from 0
        to 1000, in pixels. Default: 1.
    threshold
        Leave a pixel unchanged if it differs from its blurred value by less than this. Only
        with method unsharp. Give a number from 0 to 1e+30, in pixel values. Default: 0.
    border
        How to extend the image beyond its edge; reflect gives c b a | a b c. Give one of
        reflect, nearest, zero. Default: reflect.
    **options
        As `run` takes them.
    """
    return operate(
        "sharpen",
        src,
        dst,
        options,
        method=method,
        amount=amount,
        sigma=sigma,
        threshold=threshold,
        border=border,
    )

"""Results as xarray objects, built without xarray's checks, which outlast a small solve."""

from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from seaduct.acoustics.checks import Floats

if TYPE_CHECKING:
    import xarray as xr

_UNITS = {"frequency": "Hz", "range": "m", "depth": "m"}

# The names of the dimensions, the values, and their attributes.
Variable = tuple[tuple[str, ...], NDArray[Any], dict[str, Any]]


def _coordinates(axes: dict[str, Floats]) -> tuple[dict[Any, Any], dict[Any, Any]]:
    import pandas as pd
    import xarray as xr
    from xarray.core.indexing import PandasIndexingAdapter
    from xarray.indexes import PandasIndex

    indexes = {
        name: PandasIndex(pd.Index(values, copy=False), name) for name, values in axes.items()
    }
    coordinates = {
        name: xr.IndexVariable(  # type: ignore[no-untyped-call]
            name, PandasIndexingAdapter(index.index), {"units": _UNITS[name]}, fastpath=True
        )
        for name, index in indexes.items()
    }
    return coordinates, indexes


def labelled_array(
    name: str, values: NDArray[Any], attrs: dict[str, Any], **axes: Floats
) -> "xr.DataArray":
    """`values` over `axes`, which are given in the order of its dimensions."""
    import xarray as xr

    coordinates, indexes = _coordinates(axes)
    variable = xr.Variable(tuple(axes), values, attrs, fastpath=True)
    return xr.DataArray(variable, coordinates, name=name, indexes=indexes, fastpath=True)


def labelled_set(
    variables: dict[str, Variable], attrs: dict[str, Any], **axes: Floats
) -> "xr.Dataset":
    """`variables`, with `axes` as the coordinates of those of their dimensions that have any."""
    import xarray as xr

    coordinates, indexes = _coordinates(axes)
    data = {name: xr.Variable(*variable, fastpath=True) for name, variable in variables.items()}
    return xr.Dataset._construct_direct(data | coordinates, set(axes), None, attrs, indexes)

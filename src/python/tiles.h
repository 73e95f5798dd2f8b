// The class _core.TileRequest, through which a Python function gets its tiles.
#pragma once

#include <nanobind/nanobind.h>

namespace halotile::python {

void bind_tiles(nanobind::module_& module);

}  // namespace halotile::python

// Keeps HDF5 from printing its own errors.
#pragma once

namespace halotile {

// The netCDF library probes for attributes that are seldom there, and silences HDF5 only on the
// thread that first used it. This silences the calling thread, once HDF5 is loaded.
void silence_hdf5();

}  // namespace halotile

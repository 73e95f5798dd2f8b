add_library(halotile_core STATIC
  bytes.cpp
  constant.cpp
  encoding.cpp
  gpu.cpp
  host_buffer.cpp
  machine.cpp
  pixel_type.cpp
  raw_planes.cpp
  text.cpp)
target_link_libraries(halotile_core PUBLIC halotile_options fmt::fmt Threads::Threads)

if(HALOTILE_HAS_CUDA)
  target_sources(halotile_core PRIVATE cuda.cpp)
  # The static runtime loads the driver only when asked to, so the program starts without one.
  target_link_libraries(halotile_core PUBLIC CUDA::cudart_static)
endif()

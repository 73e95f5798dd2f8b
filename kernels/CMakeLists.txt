add_library(halotile_kernels STATIC
  convert/census.cpp
  convert/convert.cpp
  denoise/tv.cpp
  filter/gaussian.cpp
  metrics/difference.cpp
  simd.cpp)
target_link_libraries(halotile_kernels PUBLIC halotile_core PRIVATE PkgConfig::Highway)

if(HALOTILE_HAS_CUDA)
  target_sources(halotile_kernels PRIVATE
    convert/convert.cu
    denoise/tv.cu
    filter/gaussian.cu)
endif()

sources_in(sources . EXCEPT fft/cufft.cpp)
add_library(halotile_kernels STATIC ${sources})
target_link_libraries(halotile_kernels PUBLIC halotile_core PRIVATE Eigen3::Eigen PkgConfig::Highway)
add_portable_kernels(halotile_kernels)

# The networks' weights are built in, and known by the digest of their digests.
set(folder ${CMAKE_CURRENT_SOURCE_DIR}/network/weights)
set(weights ${folder}/measured.f16 ${folder}/photo.f16)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${weights})
file(SHA256 ${folder}/measured.f16 measured)
file(SHA256 ${folder}/photo.f16 photo)
string(SHA256 digest ${measured}${photo})
string(SUBSTRING ${digest} 0 12 digest)
file(SIZE ${folder}/photo.f16 bytes)
set_property(SOURCE network/weights.cpp PROPERTY COMPILE_DEFINITIONS
  HALOTILE_WEIGHTS_FOLDER="${folder}" HALOTILE_WEIGHTS_DIGEST="${digest}"
  HALOTILE_WEIGHTS_BYTES=${bytes})

if(HALOTILE_HAS_CUDA)
  file(GLOB_RECURSE schedules CONFIGURE_DEPENDS *.cu)
  # Hopper's own instructions need a target that no other GPU can run.
  list(FILTER schedules EXCLUDE REGEX "/hopper\\.cu$")
  add_library(halotile_hopper OBJECT network/hopper.cu)
  target_link_libraries(halotile_hopper PRIVATE halotile_core)
  target_compile_options(halotile_hopper PRIVATE -gencode=arch=compute_90a,code=sm_90a)
  set_property(TARGET halotile_hopper PROPERTY CUDA_ARCHITECTURES OFF)
  target_sources(halotile_kernels PRIVATE ${schedules} $<TARGET_OBJECTS:halotile_hopper> fft/cufft.cpp)
  set_property(SOURCE fft/cufft.cpp PROPERTY COMPILE_DEFINITIONS
    HALOTILE_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(halotile_kernels PRIVATE ${CMAKE_DL_LIBS})
endif()
# Highway compiles a schedule by including it once for each instruction set.
set_property(TARGET halotile_kernels PROPERTY UNITY_BUILD OFF)

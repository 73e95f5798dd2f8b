sources_in(sources . EXCEPT fft/cufft.cpp)
add_library(halotile_kernels STATIC ${sources})
target_link_libraries(halotile_kernels PUBLIC halotile_core PRIVATE Eigen3::Eigen PkgConfig::Highway)
add_portable_kernels(halotile_kernels)

# An operation's networks are built in, and known by the digest of their digests.
set(folder ${CMAKE_CURRENT_SOURCE_DIR}/network/weights)
set_property(SOURCE network/weights.cpp PROPERTY COMPILE_DEFINITIONS HALOTILE_WEIGHTS_FOLDER="${folder}")
function(describe_networks operation)
  foreach(name ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name}.f16)
    file(SIZE ${folder}/${name}.f16 bytes)
    file(SHA256 ${folder}/${name}.f16 own)
    string(APPEND all ${own})
  endforeach()
  string(SHA256 digest ${all})
  string(SUBSTRING ${digest} 0 12 digest)
  set_property(SOURCE network/weights.cpp APPEND PROPERTY COMPILE_DEFINITIONS
    HALOTILE_${operation}_DIGEST="${digest}" HALOTILE_${operation}_BYTES=${bytes})
endfunction()
describe_networks(DENOISE measured photo)
describe_networks(DEBLUR deblur)
describe_networks(RETOUCH retouch)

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

sources_in(sources . EXCEPT cuda.cpp gpu_library.cpp)
add_library(halotile_core STATIC ${sources})
target_link_libraries(halotile_core PUBLIC halotile_options fmt::fmt Threads::Threads PRIVATE ICU::uc)

if(HALOTILE_HAS_CUDA)
  target_sources(halotile_core PRIVATE cuda.cpp gpu_library.cpp)
  target_compile_definitions(halotile_core PRIVATE HALOTILE_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
  # Without a number, as for "native", a GPU that is too old shows at its first kernel.
  string(REGEX MATCHALL "[0-9]+" architectures "${CMAKE_CUDA_ARCHITECTURES}")
  list(SORT architectures COMPARE NATURAL)
  list(APPEND architectures 0)
  list(GET architectures 0 oldest)
  target_compile_definitions(halotile_core PRIVATE HALOTILE_OLDEST_GPU=${oldest})
  # The static runtime loads the driver only when asked to, so the program starts without one.
  target_link_libraries(halotile_core PUBLIC CUDA::cudart_static PRIVATE ${CMAKE_DL_LIBS})
endif()

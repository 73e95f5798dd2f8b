find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_SUPPRESS_WARNINGS arrays.cpp call.cpp declarations.cpp module.cpp
  tile_desk.cpp tiles.cpp)
target_link_libraries(_core PRIVATE halotile_cli)
# PyTorch, CuPy or rasterio may be in the process with their own CUDA runtime, fmt and the like.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

# With this folder on PYTHONPATH, the package runs from the build.
set(package ${PROJECT_BINARY_DIR}/python/halotile)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python/halotile
  ${PROJECT_SOURCE_DIR}/python/halotile/*.*)
file(MAKE_DIRECTORY ${package})
foreach(name ${sources})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/halotile/${name} ${package}/${name} SYMBOLIC)
endforeach()

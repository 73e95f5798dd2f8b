find_package(GTest REQUIRED)

sources_in(sources core io kernels src support tiling)
add_executable(halotile-tests ${sources} ../datasets/mirror.cpp)
target_link_libraries(halotile-tests PRIVATE halotile_jobs GDAL::GDAL GTest::gtest_main PkgConfig::Deflate)
target_compile_options(halotile-tests PRIVATE ${HALOTILE_GLUE})

add_executable(halotile-api-tests api/api_test.cpp)
target_link_libraries(halotile-api-tests PRIVATE halotile_library halotile_options GTest::gtest_main
  $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)
target_compile_options(halotile-api-tests PRIVATE ${HALOTILE_GLUE})

# The suites run from the source folder, where they find datasets/.
add_test(NAME engine COMMAND halotile-tests --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME library COMMAND halotile-api-tests --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

set(Python_EXECUTABLE /usr/bin/python3 CACHE FILEPATH "A Python with pytest, xdist, GDAL and scikit-image")
add_test(NAME command-line
  COMMAND ${Python_EXECUTABLE} -m pytest -q -rsfE -n 3 --dist loadgroup tests/cli $<$<BOOL:${HALOTILE_PYTHON}>:tests/python>
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_EXPAND_LISTS)
set_property(TEST command-line PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
  HALOTILE_BUILD=${PROJECT_BINARY_DIR} HALOTILE_SANITIZED=$<BOOL:${HALOTILE_SANITIZE}>)

# libFuzzer brings its own main(). Other builds only compile the targets, so that they are linted.
if(HALOTILE_SANITIZE STREQUAL address AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_executable(halotile-fuzz fuzz/targets.cpp)
  target_link_options(halotile-fuzz PRIVATE -fsanitize=fuzzer)
  foreach(target halotile_core halotile_io halotile_tiling halotile_jobs)
    target_compile_options(${target} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  endforeach()
  add_test(NAME fuzz COMMAND ${Python_EXECUTABLE} -m pytest -q -n 2 tests/fuzz
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_property(TEST fuzz PROPERTY ENVIRONMENT HALOTILE_BUILD=${PROJECT_BINARY_DIR})
else()
  add_library(halotile-fuzz OBJECT EXCLUDE_FROM_ALL fuzz/targets.cpp)
endif()
target_link_libraries(halotile-fuzz PRIVATE halotile_jobs GDAL::GDAL PkgConfig::Deflate ZLIB::ZLIB)

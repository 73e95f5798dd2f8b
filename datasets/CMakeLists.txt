add_executable(halotile-mosaic mosaic.cpp mirror.cpp noise.cpp)
target_link_libraries(halotile-mosaic PRIVATE halotile_cli)
set_property(SOURCE mosaic.cpp PROPERTY COMPILE_OPTIONS ${HALOTILE_GLUE})

add_executable(halotile-mosaic mosaic.cpp mirror.cpp noise.cpp)
target_link_libraries(halotile-mosaic PRIVATE halotile_cli)

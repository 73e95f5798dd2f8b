add_executable(halotile-kernels kernels.cpp)
target_link_libraries(halotile-kernels PRIVATE halotile_jobs)

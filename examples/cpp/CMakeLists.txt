cmake_minimum_required(VERSION 3.16)
project(restore LANGUAGES CXX)

find_package(halotile 0.1 REQUIRED)

add_executable(restore restore.cpp)
target_link_libraries(restore PRIVATE halotile::halotile)

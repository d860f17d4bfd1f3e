# A user's CMake project, against an installed wavekit.
cmake_minimum_required(VERSION 3.16)
project(user C CXX)
find_package(wavekit 0.1 REQUIRED)

add_executable(shared_user one_call.c)
target_link_libraries(shared_user wavekit::wavekit)

add_executable(static_user one_call.c)
target_link_libraries(static_user wavekit::static)

add_library(kernel OBJECT normalize.hpp)
set_source_files_properties(normalize.hpp PROPERTIES LANGUAGE CXX)
target_compile_features(kernel PRIVATE cxx_std_17)
target_compile_definitions(kernel PRIVATE WK_EMULATED WK_WAVE_SIZE=64)
target_compile_options(kernel PRIVATE -w)
target_link_libraries(kernel wavekit::kernels)

# Sets cuda_found, and how nvcc builds the project's own programs.
set(cuda_found FALSE)
if(TENSORLOADER_CUDA)
    find_package(CUDAToolkit 12.4 QUIET)
endif()
if(NOT TENSORLOADER_CUDA OR NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
    return()
endif()
set(cuda_found TRUE)
# From CUDA 13 on, Thrust has a folder that only nvcc adds by itself.
find_path(cccl_dir thrust/device_ptr.h HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl REQUIRED)

# The sanitizers cover the CUDA backend on the stand-in.
if(TENSORLOADER_SANITIZE)
    return()
endif()

# By default one pass of the compiler serves sm_80, sm_90 and, as PTX, later GPUs.
set(CMAKE_CUDA_ARCHITECTURES OFF CACHE STRING "The GPUs to compile for")
if(NOT CMAKE_CUDA_ARCHITECTURES)
    string(APPEND CMAKE_CUDA_FLAGS " -arch=compute_80 -code=compute_80")
    set(machine_code -code=sm_80,sm_90)
    # In a quick build, only the suite, which has every kernel, goes on from PTX to the GPUs' own code.
    if(NOT TENSORLOADER_QUICK)
        string(APPEND CMAKE_CUDA_FLAGS " ${machine_code}")
    endif()
endif()
if(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
enable_language(CUDA)
# This is the level of the host's code. Kernels are always optimised.
if(TENSORLOADER_QUICK)
    string(REPLACE "-O3" "" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
else()
    string(REPLACE "-O3" "-O2" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
endif()
# Warnings are always errors, because device code that calls a host function only warns, and compiles to an empty kernel.
set(nvcc_checks -Werror=all-warnings)
# The tests' PTX interpreter reads the PTX from the program that it is part of, and cannot decompress it.
list(APPEND nvcc_checks --no-compress)
# CMake 3.25 has no C++20 flag for nvcc.
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;${nvcc_checks};-Xcompiler=-Wall,-Wextra>")

# With this flag a kernel that has a stack frame, or any other local memory, fails to build.
set(no_local_memory -Xptxas=--warn-on-local-memory-usage,--warn-on-spills,--warning-as-error)
list(JOIN nvcc_checks " " TENSORLOADER_CUDA_FLAGS)
string(APPEND TENSORLOADER_CUDA_FLAGS " ${no_local_memory}")

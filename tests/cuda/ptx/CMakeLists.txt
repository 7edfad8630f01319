# A program that links to ptx_interpreter runs nvcc's kernels on the stand-in. Where that cannot work there is no such
# target, and ptx_obstacle says why.
set(architectures_with_ptx ${CMAKE_CUDA_ARCHITECTURES})
list(FILTER architectures_with_ptx EXCLUDE REGEX "-real$|^native$")
if(CMAKE_CUDA_ARCHITECTURES AND NOT architectures_with_ptx)
    set(ptx_obstacle "needs CMAKE_CUDA_ARCHITECTURES with PTX" PARENT_SCOPE)
    return()
endif()
# The calls with which nvcc's host code launches a kernel are private, and change between major versions.
if(NOT CMAKE_CUDA_COMPILER_ID STREQUAL NVIDIA OR NOT CMAKE_CUDA_COMPILER_VERSION MATCHES "^13\\.")
    set(ptx_obstacle "needs nvcc 13" PARENT_SCOPE)
    return()
endif()

add_library(ptx_objects OBJECT bitwise.cpp comparisons.cpp conversions.cpp counts.cpp decoder.cpp fatbinary.cpp fault.cpp
    floats.cpp grid.cpp integers.cpp launch.cpp memory.cpp module.cpp moves.cpp runtime.cpp statement.cpp symbols.cpp tokens.cpp)
target_compile_features(ptx_objects PRIVATE cxx_std_20)
target_include_directories(ptx_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
# It is optimised in every kind of build, or the suite would take many minutes. Some instructions change the host's rounding.
target_compile_options(ptx_objects PRIVATE -O2 -frounding-math)
set_target_properties(ptx_objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE")

# Objects come before every library on the linker's command line, so their functions win over those of the real runtime.
add_library(ptx_interpreter INTERFACE)
target_link_libraries(ptx_interpreter INTERFACE ptx_objects $<TARGET_OBJECTS:ptx_objects> stand_in_runtime $<TARGET_OBJECTS:stand_in_runtime>)
target_include_directories(ptx_interpreter INTERFACE ${PROJECT_SOURCE_DIR}/tests)

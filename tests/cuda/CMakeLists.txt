# cuda_test.cu is built twice: by the host compiler for the stand-in, and by nvcc. What nvcc built is linked twice: to the real
# runtime, and to the stand-in with the PTX interpreter.
add_library(stand_in_runtime OBJECT stand_in.cpp stand_in_driver.cpp stand_in_threads.cpp)
target_link_libraries(stand_in_runtime PUBLIC tensorloader)
target_include_directories(stand_in_runtime SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${cccl_dir})
target_compile_options(stand_in_runtime PRIVATE -Wno-unknown-pragmas)

# This adds main, and the shim that lets the host compiler take kernels.
add_library(stand_in STATIC on_stand_in/main.cpp)
target_link_libraries(stand_in PUBLIC stand_in_runtime test_settings)
target_compile_options(stand_in PUBLIC "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/shim.hpp" -Wno-unknown-pragmas)

tensorloader_program(stand_in_test SOURCES stand_in_test.cpp LIBRARIES stand_in)
run_suite(cuda_faults stand_in_test)

# The component cuda would link the real runtime. The component train brings the net's graph too.
tensorloader_program(cuda_on_stand_in SOURCES on_stand_in/cuda_test.cpp COMPONENTS train LIBRARIES stand_in)
unoptimised(stand_in_test cuda_on_stand_in)
run_suite(contract.cuda_stand_in_lazy cuda_on_stand_in)
foreach(seed 1 2 3)
    run_suite(contract.cuda_stand_in_random_${seed} cuda_on_stand_in)
    set_tests_properties(contract.cuda_stand_in_random_${seed} PROPERTIES ENVIRONMENT STAND_IN_SEED=${seed})
endforeach()

if(TENSORLOADER_SANITIZE)
    return()
endif()

# It is header-only and optimised, as scripts/gpu-check builds it, so that nvcc reads and compiles every definition.
add_library(cuda_suite OBJECT cuda_test.cu main.cu)
target_link_libraries(cuda_suite PUBLIC tensorloader test_settings)
target_compile_options(cuda_suite PRIVATE ${no_local_memory})
if(TENSORLOADER_QUICK)
    target_compile_options(cuda_suite PRIVATE -O1 ${machine_code})
endif()

add_executable(cuda_test)
target_link_libraries(cuda_test PRIVATE cuda_suite CUDA::cublas)
run_suite(contract.cuda_on_a_gpu cuda_test)
set_tests_properties(contract.cuda_on_a_gpu PROPERTIES SKIP_RETURN_CODE 77)

set(TENSORLOADER_OLDEST_NVCC "" CACHE FILEPATH "nvcc of the oldest CUDA that the library supports")
if(TENSORLOADER_OLDEST_NVCC)
    add_test(NAME cuda_oldest_toolkit COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/oldest_toolkit.sh ${TENSORLOADER_OLDEST_NVCC})
else()
    skip(cuda_oldest_toolkit "needs CUDA 12.4 from scripts/test --all")
endif()

add_subdirectory(ptx)
if(NOT TARGET ptx_interpreter)
    skip(contract.cuda_on_ptx "${ptx_obstacle}")
    skip(cuda_ptx_faults "${ptx_obstacle}")
    return()
endif()

add_executable(cuda_on_ptx)
target_link_libraries(cuda_on_ptx PRIVATE cuda_suite ptx_interpreter)
run_suite(contract.cuda_on_ptx cuda_on_ptx)

add_library(ptx_test_library STATIC ptx/tests/library.cu)
target_link_libraries(ptx_test_library PRIVATE tensorloader)
add_executable(ptx_test ptx/tests/counts_test.cpp ptx/tests/faults_test.cu ptx/tests/instructions_test.cpp ptx/tests/kernels_test.cu)
target_link_libraries(ptx_test PRIVATE ptx_interpreter ptx_test_library test_main)
unoptimised(ptx_test)
run_suite(cuda_ptx_faults ptx_test)

# Without the real runtime, a call that the stand-in lacks is a plain undefined reference.
set_target_properties(cuda_on_ptx ptx_test PROPERTIES CUDA_RUNTIME_LIBRARY None)

# The host compiler builds this benchmark, and its kernel is that of the component cuda_compiled. It times nothing.
tensorloader_require(cuda_compiled)
tensorloader_program(gpu_instructions SOURCES ${PROJECT_SOURCE_DIR}/benchmarks/gpu_instructions.cpp
    LIBRARIES tensorloader_cuda_kernel ptx_interpreter)
unoptimised(gpu_instructions)
run_suite(cuda_instructions gpu_instructions)

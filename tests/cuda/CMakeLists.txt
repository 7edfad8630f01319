# cuda_test.cu is built twice: by the host compiler against the stand-in, and by nvcc against the real runtime.
add_library(stand_in STATIC stand_in.cpp stand_in_driver.cpp stand_in_threads.cpp on_stand_in/main.cpp)
target_link_libraries(stand_in PUBLIC tensorloader test_settings)
target_include_directories(stand_in SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${cccl_dir})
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
tensorloader_program(cuda_test SOURCES cuda_test.cu main.cu COMPONENTS HEADER_ONLY LIBRARIES test_settings CUDA::cublas)
run_suite(contract.cuda_on_a_gpu cuda_test)
set_tests_properties(contract.cuda_on_a_gpu PROPERTIES SKIP_RETURN_CODE 77)

find_package(doctest REQUIRED)
tensorloader_require(idx npz csv images datarepo nn onnx train dlpack)
set(formats tensorloader::idx tensorloader::npz tensorloader::csv tensorloader::images tensorloader::datarepo)

if(TENSORLOADER_SANITIZE MATCHES fuzzer)
    tensorloader_program(fuzz_parsers SOURCES fuzz/fuzz.cpp LIBRARIES ${formats} tensorloader::onnx)
    return()
endif()

add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC tensorloader_program doctest::doctest)
target_include_directories(test_main PUBLIC .)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# A test that hangs, or whose filter matches nothing, fails.
function(run_suite name program)
    add_test(NAME ${name} COMMAND ${program} ${ARGN})
    set_tests_properties(${name} PROPERTIES TIMEOUT 300 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endfunction()

# test_program(name SOURCES ... [LIBRARIES ...]). Its sources are compiled as one, because most of the time goes to the
# headers that they share.
function(test_program name)
    tensorloader_program(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE test_main)
    target_compile_definitions(${name} PRIVATE DATA_DIR="${TENSORLOADER_DATA_DIR}"
        RELEASED_FILES="${PROJECT_SOURCE_DIR}/tests/released/files")
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE")
endfunction()

# Runs the tests of each of these folders as a suite of its own.
function(run_folders program)
    foreach(folder ${ARGN})
        run_suite(${folder} ${program} --source-file=*/tests/${folder}/*_test.cpp "--test-suite-exclude=public files")
    endforeach()
endfunction()

# The reason is part of the name, because CTest shows nothing else of a skipped test.
function(skip name reason)
    string(REPLACE " " "_" title "${name}.${reason}")
    add_test(NAME ${title} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
    set_tests_properties(${title} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
endfunction()

set(loader_sources contract/batch_test.cpp contract/bytes_test.cpp contract/dataset_test.cpp contract/epoch_test.cpp
    contract/golden_test.cpp contract/push_test.cpp core/system_test.cpp core/types_test.cpp sampler/sampler_test.cpp
    dataset/misuse_test.cpp transform/fold_test.cpp loader/channel_statistics_test.cpp loader/pack_test.cpp
    loader/paging_test.cpp loader/push_threads_test.cpp loader/shard_test.cpp loader/state_test.cpp loader/threads_test.cpp
    io/csv_test.cpp io/datarepo_test.cpp io/idx_test.cpp io/images_test.cpp io/numpy_test.cpp io/pnm_test.cpp
    io/public_files_test.cpp io/records_test.cpp stress/stress_test.cpp)
set(net_sources ext/dlpack_test.cpp ext/eigen_test.cpp nn/checkpoint_test.cpp nn/graph_test.cpp nn/model_test.cpp
    nn/operators_test.cpp onnx/onnx_test.cpp released/stored_files_test.cpp tmva/loader_test.cpp tmva/source_test.cpp train/trainer_test.cpp)
# ThreadSanitizer gets only the tests that are about threads or lean on them.
if(TENSORLOADER_SANITIZE STREQUAL thread)
    list(FILTER loader_sources INCLUDE REGEX "(batch|dataset|epoch|push|pack|paging|threads|csv|images|stress)_test")
    list(FILTER net_sources INCLUDE REGEX "(model|loader|trainer)_test")
endif()

test_program(loader_test LIBRARIES ${formats} SOURCES ${loader_sources})
run_suite(contract.reference loader_test --test-case=*<Reference>)
run_suite(contract.cpu loader_test --test-case=*<Cpu>)
run_suite(contract.cpu_portable loader_test --test-case=*<Portable>)
run_folders(loader_test loader io stress)

test_program(net_test LIBRARIES tensorloader::train tensorloader::dlpack tensorloader_native SOURCES ${net_sources})
if(TENSORLOADER_SANITIZE MATCHES address)
    target_compile_options(net_test PRIVATE -O0) # Its time goes to compiling, not to running.
endif()
run_folders(net_test nn tmva train)

if(NOT TENSORLOADER_SANITIZE STREQUAL thread)
    run_folders(loader_test core sampler dataset transform)
    run_folders(net_test ext onnx released)
    if(TENSORLOADER_DATA_DIR)
        run_suite(io.public_files loader_test "--test-suite=public files")
        run_suite(onnx.public_files net_test "--test-suite=public files")
    else()
        skip(public_files "needs TENSORLOADER_DATA_DIR")
    endif()
endif()

if(cuda_found)
    add_subdirectory(cuda)
else()
    skip(cuda "needs the CUDA toolkit")
endif()

# The sanitizers have their own operator new, and add nothing to the rest.
if(TENSORLOADER_SANITIZE)
    return()
endif()

test_program(memory_test SOURCES loader/memory_test.cpp LIBRARIES tensorloader::nn)
barely_run(memory_test)
run_suite(memory memory_test)

add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/project/layers.cmake)
foreach(way archive fetch)
    add_test(NAME package.${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/project/package.sh ${way} ${PROJECT_SOURCE_DIR} ${TENSORLOADER_DATA_DIR})
    set_tests_properties(package.${way} PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} SKIP_RETURN_CODE 77)
endforeach()
add_test(NAME reference_page COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/project/reference.cmake)
include(project/outside.cmake)
if(TARGET tensorloader::mpi)
    include(project/docs.cmake)
else()
    skip(docs "needs MPI")
endif()

if(TENSORLOADER_EXAMPLES)
    include(project/examples.cmake)
endif()

# A test's labels are the targets that it needs, so that scripts/test -R builds only those.
find_package(doctest REQUIRED)
find_package(ZLIB REQUIRED) # The tests make gzipped files with it.
set(formats idx npz csv images datarepo)

if(TENSORLOADER_SANITIZE MATCHES fuzzer)
    tensorloader_program(fuzz_parsers SOURCES fuzz/fuzz.cpp COMPONENTS ${formats} nn onnx)
    return()
endif()

add_library(test_settings INTERFACE)
target_link_libraries(test_settings INTERFACE doctest::doctest)
target_include_directories(test_settings INTERFACE .)
target_compile_definitions(test_settings INTERFACE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
    DATA_DIR="${TENSORLOADER_DATA_DIR}" RELEASED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/released/files")

add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC test_settings)
target_compile_features(test_main PRIVATE cxx_std_20)
unoptimised(test_main)

# test_program(name SOURCES ... [COMPONENTS ...] [NO_PRECOMPILED_HEADER]). Its sources are compiled as one, because most of
# the time goes to the templates that they share.
function(test_program name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "NO_PRECOMPILED_HEADER" "" "")
    tensorloader_program(${name} ${arg_UNPARSED_ARGUMENTS} LIBRARIES test_main ZLIB::ZLIB)
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE")
    if(arg_NO_PRECOMPILED_HEADER)
        unoptimised(${name})
    else()
        build_quickly(${name})
    endif()
endfunction()

# A test that hangs, or whose filter matches nothing, fails.
function(run_suite name program)
    add_test(NAME ${name} COMMAND ${program} ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS ${program} TIMEOUT 300 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endfunction()

# The reason is part of the name, because CTest shows nothing else of a skipped test.
function(skip name reason)
    string(REPLACE " " "_" title "${name}.${reason}")
    add_test(NAME ${title} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
    set_tests_properties(${title} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
endfunction()

function(run_public_files name program)
    if(TENSORLOADER_DATA_DIR)
        run_suite(${name} ${program} "--test-suite=public files")
    else()
        skip(${name} "needs TENSORLOADER_DATA_DIR")
    endif()
endfunction()

# suite(name SOURCES ... [COMPONENTS ...] [PUBLIC_FILES]) is one program and the test that runs it. With PUBLIC_FILES, a
# second test runs its cases that read those.
function(suite name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "PUBLIC_FILES" "" "")
    string(REPLACE "." "_" program ${name}_test)
    test_program(${program} ${arg_UNPARSED_ARGUMENTS})
    run_suite(${name} ${program} "--test-suite-exclude=public files")
    if(arg_PUBLIC_FILES)
        run_public_files(${name}.public_files ${program})
    endif()
endfunction()

test_program(contract_test SOURCES contract/bad_samples_test.cpp contract/batch_test.cpp contract/bytes_test.cpp
    contract/dataset_test.cpp contract/derived_test.cpp contract/epoch_test.cpp contract/golden_test.cpp
    contract/push_test.cpp contract/sequences_test.cpp contract/stages_test.cpp contract/vision_test.cpp)
run_suite(contract.reference contract_test --test-case=*<Reference>)
run_suite(contract.cpu contract_test --test-case=*<Cpu>)
run_suite(contract.cpu_portable contract_test --test-case=*<Portable>)
run_suite(contract.others contract_test --test-case-exclude=*<Reference>,*<Cpu>,*<Portable>)

suite(loader SOURCES loader/channel_statistics_test.cpp loader/pack_test.cpp loader/paging_test.cpp
    loader/progress_test.cpp loader/push_threads_test.cpp loader/bursts_test.cpp loader/free_slots_test.cpp
    loader/shard_test.cpp loader/state_test.cpp loader/threads_test.cpp)
suite(sequences SOURCES loader/by_length_test.cpp dataset/pack_sequences_test.cpp dataset/variable_test.cpp)
suite(stress SOURCES stress/stress_test.cpp)
suite(io.chunks SOURCES io/chunks_test.cpp)
suite(io.csv SOURCES io/csv_fields_test.cpp io/csv_guesses_test.cpp io/csv_test.cpp COMPONENTS csv)
suite(io.images SOURCES io/images_test.cpp io/decode_test.cpp COMPONENTS images more_images)
suite(tmva SOURCES tmva/loader_test.cpp tmva/source_test.cpp COMPONENTS eigen)
suite(nn SOURCES nn/checkpoint_test.cpp nn/graph_test.cpp nn/model_test.cpp nn/operators_test.cpp COMPONENTS nn)
suite(train SOURCES train/ending_test.cpp train/trainer_test.cpp COMPONENTS train)

# ThreadSanitizer gets only the tests above, which are about threads or lean on them.
if(NOT TENSORLOADER_SANITIZE STREQUAL thread)
    suite(core SOURCES core/system_test.cpp core/types_test.cpp)
    suite(sampler SOURCES sampler/chunk_shuffle_test.cpp sampler/mixture_test.cpp sampler/sampler_test.cpp)
    suite(dataset SOURCES dataset/fields_test.cpp dataset/misuse_test.cpp dataset/origin_test.cpp
        dataset/rejections_test.cpp dataset/split_test.cpp)
    suite(transform SOURCES transform/fold_test.cpp transform/pixels_test.cpp)
    suite(transform.steps_alone SOURCES transform/steps_alone_test.cpp COMPONENTS HEADER_ONLY NO_PRECOMPILED_HEADER)
    suite(io.datarepo SOURCES io/datarepo_test.cpp COMPONENTS datarepo PUBLIC_FILES)
    suite(io.idx SOURCES io/idx_test.cpp COMPONENTS idx)
    suite(io.numpy SOURCES io/numpy_test.cpp io/every_reader_test.cpp COMPONENTS idx npz images datarepo)
    suite(io.pnm SOURCES io/pnm_test.cpp PUBLIC_FILES)
    suite(io.records SOURCES io/documents_test.cpp io/megatron_test.cpp io/records_test.cpp io/tokens_test.cpp
        COMPONENTS npz)
    test_program(public_files_test SOURCES io/public_files_test.cpp COMPONENTS idx npz csv images)
    run_public_files(io.public_files public_files_test)
    suite(onnx SOURCES onnx/exporters_test.cpp onnx/onnx_test.cpp COMPONENTS nn onnx PUBLIC_FILES)
    suite(released SOURCES released/stored_files_test.cpp COMPONENTS nn onnx)
    suite(ext SOURCES ext/dlpack_test.cpp ext/eigen_test.cpp COMPONENTS dlpack eigen)
endif()

_tensorloader_find_component(mpi no_mpi)
if(NOT no_mpi)
    # Open MPI otherwise refuses root, and more ranks than cores.
    set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
        PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe MPIEXEC=${MPIEXEC_EXECUTABLE})
endif()

add_subdirectory(tables)

if(cuda_found)
    add_subdirectory(cuda)
else()
    skip(cuda "needs the CUDA toolkit")
endif()

# The sanitizers have their own operator new, and add nothing to the rest.
if(TENSORLOADER_SANITIZE)
    # With a sanitizer, optimising these parts takes far longer than their tests do.
    foreach(part csv datarepo graph idx npz onnx train)
        if(TARGET tensorloader_compiled_${part})
            unoptimised(tensorloader_compiled_${part})
        endif()
    endforeach()
    return()
endif()

include(project/recipes.cmake)
add_subdirectory(python)
suite(memory SOURCES loader/memory_test.cpp COMPONENTS nn)

add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/project/layers.cmake)
add_test(NAME reference_page COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/project/reference.cmake)
include(project/outside.cmake)

function(package_test name way mode)
    add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/project/package.sh ${way} ${mode} ${PROJECT_SOURCE_DIR} ${TENSORLOADER_DATA_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} SKIP_RETURN_CODE 77)
endfunction()

package_test(package.archive archive header-only)
package_test(package.fetch fetch header-only)

if(TENSORLOADER_FULL_TESTS)
    include(project/hard_conditions.cmake)
    package_test(package.archive_compiled archive compiled)
    set_property(TEST package.archive_compiled APPEND PROPERTY ENVIRONMENT ON_CUDA=${cuda_found})
    if(TENSORLOADER_TABLES_PYTHON)
        package_test(package.fetch_compiled fetch compiled)
        cmake_path(GET TENSORLOADER_TABLES_PYTHON PARENT_PATH python_folder)
        set_property(TEST package.fetch_compiled APPEND PROPERTY ENVIRONMENT "PATH=${python_folder}:$ENV{PATH}")
    else()
        skip(package.fetch_compiled "needs pyarrow from scripts/test")
    endif()

    # The suites above are in compiled mode. This program uses every part header-only, in two units.
    tensorloader_program(header_only SOURCES project/consumer/every_part/every_part.cpp project/consumer/every_part/other_unit.cpp
        COMPONENTS HEADER_ONLY ${formats} train)
    link_formats_found(header_only HEADER_ONLY)
    unoptimised(header_only)
    add_test(NAME header_only COMMAND header_only)
    set_tests_properties(header_only PROPERTIES LABELS header_only TIMEOUT 300)

    if(TARGET tensorloader::mpi)
        include(project/docs.cmake)
    else()
        skip(docs "needs MPI")
    endif()
else()
    foreach(name limits fast_math package.archive_compiled package.fetch_compiled header_only docs)
        skip(${name} "needs scripts/test --full")
    endforeach()
endif()

if(TENSORLOADER_EXAMPLES)
    include(project/examples.cmake)
endif()

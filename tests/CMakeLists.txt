find_package(doctest REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(ZLIB REQUIRED)

add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC tensorloader_program doctest::doctest)
target_include_directories(test_main PUBLIC .)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

# A test that hangs, or whose filter matches nothing, fails.
function(run_suite name program)
    add_test(NAME ${name} COMMAND ${program} ${ARGN})
    set_tests_properties(${name} PROPERTIES TIMEOUT 300 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endfunction()

# suite(name SOURCES ... [LIBRARIES ...])
function(suite name)
    tensorloader_program(${name}_test ${ARGN})
    target_link_libraries(${name}_test PRIVATE test_main)
    run_suite(${name} ${name}_test)
endfunction()

# The reason is part of the name, because CTest shows nothing else of a skipped test.
function(skip name reason)
    string(REPLACE " " "_" title "${name}.${reason}")
    add_test(NAME ${title} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
    set_tests_properties(${title} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
endfunction()

set(contract contract/batch_test.cpp contract/bytes_test.cpp contract/dataset_test.cpp contract/epoch_test.cpp)
tensorloader_program(contract_test SOURCES ${contract} LIBRARIES test_main)
run_suite(contract.reference contract_test --test-case=*<Reference>)
run_suite(contract.cpu contract_test --test-case=*<Cpu>)
run_suite(contract.cpu_portable contract_test --test-case=*<Portable>)

suite(core SOURCES core/system_test.cpp core/types_test.cpp)
suite(sampler SOURCES sampler/sampler_test.cpp)
suite(dataset SOURCES dataset/misuse_test.cpp)
suite(transform SOURCES transform/fold_test.cpp)
suite(loader SOURCES loader/state_test.cpp loader/threads_test.cpp)
suite(idx SOURCES io/idx_test.cpp LIBRARIES ZLIB::ZLIB)
suite(tmva SOURCES tmva/loader_test.cpp tmva/source_test.cpp LIBRARIES Eigen3::Eigen)
suite(nn SOURCES nn/model_test.cpp LIBRARIES Eigen3::Eigen)

if(cuda_found)
    add_subdirectory(cuda)
else()
    skip(cuda "needs the CUDA toolkit")
endif()

# The sanitizers have their own operator new, and add nothing to the rest.
if(TENSORLOADER_SANITIZE)
    return()
endif()

suite(memory SOURCES loader/memory_test.cpp)

set(mnist ${TENSORLOADER_DATA_DIR}/mnist)
tensorloader_program(mnist_test SOURCES io/mnist_test.cpp LIBRARIES test_main ZLIB::ZLIB)
target_compile_definitions(mnist_test PRIVATE MNIST_FOLDER="${mnist}")
if(TENSORLOADER_DATA_DIR)
    run_suite(mnist_files mnist_test)
else()
    skip(mnist_files "needs TENSORLOADER_DATA_DIR")
endif()

if(TARGET root_comparison)
    add_test(NAME tmva_against_root COMMAND root_comparison --bytes-only)
else()
    skip(tmva_against_root "needs ROOT")
endif()

include(project/docs.cmake)
add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/project/layers.cmake)
add_test(NAME install COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
    -DWORK=${CMAKE_CURRENT_BINARY_DIR}/install -DGENERATOR=${CMAKE_GENERATOR} -P ${CMAKE_CURRENT_SOURCE_DIR}/project/install.cmake)

if(TENSORLOADER_EXAMPLES)
    include(project/examples.cmake)
endif()

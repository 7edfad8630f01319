# The tests of the Python package. They import it from the build folder, with the Python that it was built for.
if(NOT TENSORLOADER_PYTHON_PACKAGE)
    skip(python "needs the Python packages from scripts/test")
    return()
endif()

tensorloader_program(python_twin SOURCES twin.cpp)
build_quickly(python_twin)

set(package_folder ${PROJECT_BINARY_DIR}/python/package)
set(common PYTHONPYCACHEPREFIX=${PROJECT_BINARY_DIR}/pycache TWIN_PROGRAM=$<TARGET_FILE:python_twin> DATA_DIR=${TENSORLOADER_DATA_DIR})

# python_test(name COMMAND ... [ENVIRONMENT ...])
function(python_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT")
    add_test(NAME python.${name} COMMAND ${arg_COMMAND} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(python.${name} PROPERTIES LABELS "python_package;python_twin" TIMEOUT 1800
        ENVIRONMENT "${common};PYTHONPATH=${package_folder};${arg_ENVIRONMENT}")
endfunction()

python_test(package COMMAND ${Python_EXECUTABLE} -m pytest --ignore test_frameworks.py)
python_test(types COMMAND ${Python_EXECUTABLE} -m mypy --config-file ${PROJECT_SOURCE_DIR}/pyproject.toml
    --cache-dir ${CMAKE_CURRENT_BINARY_DIR}/mypy ${package_folder}/tensorloader ${PROJECT_SOURCE_DIR}/examples/python)

if(TENSORLOADER_PYTHON)
    python_test(frameworks COMMAND ${TENSORLOADER_PYTHON} -m pytest test_frameworks.py test_docs.py ENVIRONMENT NEEDS_FRAMEWORKS=1)
    foreach(way wheel git)
        python_test(from_${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wheel.sh ${way} ${PROJECT_SOURCE_DIR} ${TENSORLOADER_PYTHON})
    endforeach()
else()
    skip(python.frameworks "needs PyTorch and JAX from scripts/test --all")
    skip(python.pip_install "needs PyTorch from scripts/test --all")
endif()

if(NOT cuda_found)
    skip(python.cuda_on_stand_in "needs the CUDA toolkit")
    return()
endif()

# The module's own object is linked again, to the stand-in in place of the CUDA runtime.
set(on_stand_in ${CMAKE_CURRENT_BINARY_DIR}/on_stand_in)
add_library(python_on_stand_in MODULE $<TARGET_OBJECTS:_core> kernel_on_stand_in.cpp)
get_target_property(libraries _core LINK_LIBRARIES)
list(REMOVE_ITEM libraries tensorloader_cuda_kernel CUDA::cudart_static)
target_link_libraries(python_on_stand_in PRIVATE ${libraries} stand_in_runtime)
target_include_directories(python_on_stand_in PRIVATE ..)
target_compile_options(python_on_stand_in PRIVATE -Wno-unknown-pragmas)
unoptimised(python_on_stand_in)
set_target_properties(stand_in_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_target_properties(python_on_stand_in PROPERTIES OUTPUT_NAME _core PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${on_stand_in}/tensorloader)
link_python_files(${on_stand_in}/tensorloader)
python_test(cuda_on_stand_in COMMAND ${Python_EXECUTABLE} -m pytest cuda_on_stand_in.py ENVIRONMENT PYTHONPATH=${on_stand_in})
set_tests_properties(python.cuda_on_stand_in PROPERTIES LABELS python_on_stand_in)

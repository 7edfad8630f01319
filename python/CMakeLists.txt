# The Python package, on the compiled mode. pip builds it through pyproject.toml. In the build folder, python/package is a folder
# that Python can import it from.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3 CONFIG REQUIRED)

set(TENSORLOADER_PYTHON_WITHOUT "" CACHE STRING "Components that the Python package leaves out, even if they are found")
set(package ${CMAKE_CURRENT_BINARY_DIR}/package/tensorloader)
file(GLOB sources CONFIGURE_DEPENDS binding/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static PRIVATE -w) # Its own sources are not ours to warn about.
target_include_directories(_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(_core SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
# Its sources are compiled as one, because most of the time goes to the headers that they share.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 LIBRARY_OUTPUT_DIRECTORY ${package}
    INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_options(_core PRIVATE $<IF:$<BOOL:${TENSORLOADER_QUICK}>,-O0,-O2>)
# Another module of the process may have its own copy of this library, or of CUDA's runtime.
target_link_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
tensorloader_require(arrow)
target_link_libraries(_core PRIVATE tensorloader_compiled_arrow)

if(NOT TENSORLOADER_CUDA)
    list(APPEND TENSORLOADER_PYTHON_WITHOUT cuda_compiled)
endif()
set(absent "")
foreach(component idx npz csv images more_images datarepo webdataset hdf5 root cuda_compiled)
    if(component IN_LIST TENSORLOADER_PYTHON_WITHOUT)
        set(problem "tensorloader's component ${component} was switched off. docs/installing.md lists its libraries.")
    else()
        _tensorloader_find_component(${component} problem)
    endif()
    if(problem)
        message(STATUS "Left out of the Python package: ${problem}")
        string(APPEND absent "{\"${component}\", \"${problem}\"}, ")
        continue()
    endif()
    string(TOUPPER ${component} name)
    target_compile_definitions(_core PRIVATE WITH_${name})
    if(component STREQUAL cuda_compiled)
        # With the static runtime, the package can be imported on a machine without CUDA.
        find_package(CUDAToolkit REQUIRED)
        target_link_libraries(_core PRIVATE tensorloader_cuda_kernel CUDA::cudart_static)
    else()
        target_link_libraries(_core PRIVATE tensorloader_compiled_${component})
    endif()
endforeach()
file(CONFIGURE OUTPUT absent.hpp CONTENT "// Each component that was left out, with the reason.\n#define ABSENT_COMPONENTS ${absent}\n")

nanobind_add_stub(python_package MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package} DEPENDS _core)

# link_python_files(folder) puts a link to each of the package's Python files beside a built module.
function(link_python_files folder)
    set(source ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/tensorloader)
    file(GLOB names CONFIGURE_DEPENDS RELATIVE ${source} ${source}/*.py ${source}/py.typed)
    file(MAKE_DIRECTORY ${folder})
    foreach(name ${names})
        file(CREATE_LINK ${source}/${name} ${folder}/${name} SYMBOLIC)
    endforeach()
endfunction()
link_python_files(${package})

install(TARGETS _core LIBRARY DESTINATION tensorloader COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${package}/_core.pyi DESTINATION tensorloader COMPONENT python EXCLUDE_FROM_ALL)

# The compiled mode. Its libraries are built in the project that uses them, with that project's compiler and flags, and
# only if something links to them. The installed package and the source tree share this file.
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

set(TENSORLOADER_COMPILED_FLAGS -O2 CACHE STRING "Flags for tensorloader::compiled, after those of the build type")

# _tensorloader_add_library(part SOURCES ... LIBRARIES ...) makes the static library tensorloader_compiled_${part}.
function(_tensorloader_add_library part)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    get_property(source_dir GLOBAL PROPERTY _tensorloader_source_dir)
    list(TRANSFORM arg_SOURCES PREPEND ${source_dir}/)
    set(library tensorloader_compiled_${part})
    add_library(${library} STATIC EXCLUDE_FROM_ALL ${arg_SOURCES})
    target_link_libraries(${library} PUBLIC ${arg_LIBRARIES})
    target_compile_definitions(${library} PUBLIC TENSORLOADER_COMPILED)
    separate_arguments(flags UNIX_COMMAND "${TENSORLOADER_COMPILED_FLAGS}")
    target_compile_options(${library} PRIVATE ${flags})
    set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
    set_property(TARGET tensorloader::compiled APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${library})
endfunction()

# Makes tensorloader::compiled from the units in `source_dir`. At first it has what needs no outside library.
function(_tensorloader_start_compiled source_dir)
    if(TARGET tensorloader::compiled OR NOT CMAKE_CXX_COMPILER_LOADED)
        return()
    endif()
    set_property(GLOBAL PROPERTY _tensorloader_source_dir ${source_dir})
    # It is an imported target, so that a project can export a library of its own that links to it.
    add_library(tensorloader::compiled INTERFACE IMPORTED GLOBAL)
    _tensorloader_add_library(core SOURCES backends.cpp datasets.cpp files.cpp loader.cpp LIBRARIES tensorloader::tensorloader)
endfunction()

# Adds the entry points of a component that has been found to tensorloader::compiled, if it has any.
function(_tensorloader_compile_component component)
    if(NOT TARGET tensorloader::compiled OR TARGET tensorloader_compiled_${component})
        return()
    endif()
    # The net's graph needs no outside library, and several components stand on it.
    if(component MATCHES "^(nn|onnx|cuda)$" AND NOT TARGET tensorloader_compiled_graph)
        _tensorloader_add_library(graph SOURCES graph.cpp LIBRARIES tensorloader_compiled_core)
    endif()
    if(component MATCHES "^(idx|npz|csv|images|datarepo|arrow|parquet|webdataset|hdf5|root)$")
        set(stands_on tensorloader_compiled_core)
    elseif(component MATCHES "^(nn|onnx)$")
        set(stands_on tensorloader_compiled_graph)
    elseif(component STREQUAL "more_images")
        tensorloader_require(images)
        set(stands_on tensorloader_compiled_images)
    elseif(component STREQUAL "train")
        tensorloader_require(nn onnx)
        set(stands_on tensorloader_compiled_nn tensorloader_compiled_onnx)
    else()
        return()
    endif()
    _tensorloader_add_library(${component} SOURCES ${component}.cpp LIBRARIES ${stands_on} tensorloader::${component})
endfunction()

cmake_policy(POP)

# How the project's own programs are built. None of this reaches a project that uses the library.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The loader must be fast at plain -O2, so that is what is tested and measured.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;$<$<BOOL:${TENSORLOADER_WERROR}>:-Werror>>")
if(TENSORLOADER_SANITIZE)
    add_compile_options(-fsanitize=${TENSORLOADER_SANITIZE} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${TENSORLOADER_SANITIZE})
endif()

find_program(TENSORLOADER_CCACHE ccache)
if(TENSORLOADER_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # Depend mode spares a miss a run of the preprocessor. The sloppiness and the flag are what precompiled headers need.
    set(CMAKE_CXX_COMPILER_LAUNCHER
        ${CMAKE_COMMAND} -E env CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros ${TENSORLOADER_CCACHE})
    add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

# Eigen has no run-time dispatch, so the net's math is built for this machine. g++ 12 warns falsely inside its own AVX-512
# intrinsics when Eigen uses them.
if(TENSORLOADER_NATIVE)
    set(native_flags -march=native "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
endif()

# link_components(target [HEADER_ONLY] component ...) gives the target the library, with those components. In compiled
# mode it links only to their own parts, so that building it builds no other.
function(link_components target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "HEADER_ONLY" "" "")
    tensorloader_require(${arg_UNPARSED_ARGUMENTS})
    if(TARGET tensorloader_compiled_nn)
        target_compile_options(tensorloader_compiled_nn PRIVATE ${native_flags})
    endif()
    target_link_libraries(${target} PRIVATE tensorloader)
    foreach(component ${arg_UNPARSED_ARGUMENTS})
        target_link_libraries(${target} PRIVATE tensorloader::${component})
    endforeach()
    if(arg_HEADER_ONLY)
        return()
    endif()
    foreach(part core ${arg_UNPARSED_ARGUMENTS})
        if(TARGET tensorloader_compiled_${part})
            target_link_libraries(${target} PRIVATE tensorloader_compiled_${part})
        endif()
    endforeach()
endfunction()

# link_formats_found(target [HEADER_ONLY] [component ...]) links those of the components that are found, by default the
# formats with large libraries. It defines WITH_PARQUET and the like for them.
function(link_formats_found target)
    set(components ${ARGN})
    list(REMOVE_ITEM components HEADER_ONLY)
    if(NOT components)
        set(components parquet webdataset hdf5 root)
    endif()
    if(HEADER_ONLY IN_LIST ARGN)
        set(mode HEADER_ONLY)
    endif()
    foreach(component ${components})
        _tensorloader_find_component(${component} problem)
        if(NOT problem)
            link_components(${target} ${mode} ${component})
            string(TOUPPER ${component} name)
            target_compile_definitions(${target} PRIVATE WITH_${name})
        endif()
    endforeach()
endfunction()

# tensorloader_program(name SOURCES ... [COMPONENTS [HEADER_ONLY] ...] [LIBRARIES ...])
function(tensorloader_program name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;COMPONENTS;LIBRARIES")
    add_executable(${name} ${arg_SOURCES})
    link_components(${name} ${arg_COMPONENTS})
    target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
endfunction()

# unoptimised(target ...) is for programs that would spend far longer in the optimiser than they run. The compiled
# library does their heavy work, and stays optimised.
function(unoptimised)
    foreach(target ${ARGN})
        target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
    endforeach()
endfunction()

# build_quickly(target) leaves a program in compiled mode unoptimised, and starts it from a precompiled header. No reader is
# in that header, so a change to one rebuilds only the programs that use it.
function(build_quickly target)
    if(NOT TARGET shared_headers)
        file(CONFIGURE OUTPUT shared_headers.cpp CONTENT "// CMake precompiles a header only for a target that has a source.\n")
        add_library(shared_headers OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/shared_headers.cpp)
        target_link_libraries(shared_headers PRIVATE tensorloader)
        target_compile_definitions(shared_headers PRIVATE TENSORLOADER_COMPILED)
        target_precompile_headers(shared_headers PRIVATE <tensorloader/tensorloader.hpp>
            <filesystem> <fstream> <functional> <iomanip> <iostream> <map> <numeric> <set> <sstream> <unordered_map> <variant>)
        unoptimised(shared_headers)
    endif()
    unoptimised(${target})
    target_precompile_headers(${target} REUSE_FROM shared_headers)
endfunction()

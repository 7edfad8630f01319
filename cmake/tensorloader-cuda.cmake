# The library behind the component cuda_compiled: the loader's kernel, built by nvcc in the project that uses it. nvcc is called
# directly, so that project need not enable CMake's language CUDA. The installed package and the source tree share this file.
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

set(TENSORLOADER_CUDA_FLAGS "" CACHE STRING "Further flags of nvcc for tensorloader::cuda_compiled")

# Sets ${result} to nvcc's flags for CMAKE_CUDA_ARCHITECTURES, without the GPUs that are too old for the kernel.
function(_tensorloader_architecture_flags result)
    set(oldest 70)
    set(flags "")
    foreach(architecture ${CMAKE_CUDA_ARCHITECTURES})
        if(architecture STREQUAL "native")
            list(APPEND flags -arch=native)
        elseif(architecture MATCHES "^(([0-9]+)[a-z]?)(-real|-virtual)?$" AND CMAKE_MATCH_2 GREATER_EQUAL oldest)
            if(NOT CMAKE_MATCH_3 STREQUAL "-virtual")
                list(APPEND flags -gencode=arch=compute_${CMAKE_MATCH_1},code=sm_${CMAKE_MATCH_1})
            endif()
            if(NOT CMAKE_MATCH_3 STREQUAL "-real")
                list(APPEND flags -gencode=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1})
            endif()
        endif()
    endforeach()
    if(NOT flags)
        # The PTX serves every later GPU.
        set(flags -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_80,code=sm_90
            -gencode=arch=compute_80,code=compute_80)
    endif()
    set(${result} ${flags} PARENT_SCOPE)
endfunction()

# Makes the static library tensorloader_cuda_kernel, once the CUDA toolkit has been found. It does not link to the runtime.
function(_tensorloader_add_cuda_kernel)
    if(TARGET tensorloader_cuda_kernel)
        return()
    endif()
    get_property(source_dir GLOBAL PROPERTY _tensorloader_source_dir)
    _tensorloader_architecture_flags(flags)
    if(CMAKE_CUDA_HOST_COMPILER)
        list(APPEND flags -ccbin ${CMAKE_CUDA_HOST_COMPILER})
    endif()
    separate_arguments(further_flags UNIX_COMMAND "${TENSORLOADER_CUDA_FLAGS}")
    set(object ${CMAKE_CURRENT_BINARY_DIR}/tensorloader_cuda_kernel.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source_dir}/cuda.cu DEPFILE ${object}.d
        COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O2 -Xcompiler=-fPIC ${flags} ${further_flags}
            "-I$<JOIN:$<TARGET_PROPERTY:tensorloader::tensorloader,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
            -MD -MF ${object}.d -c ${source_dir}/cuda.cu -o ${object}
        COMMENT "Building tensorloader's CUDA kernel" COMMAND_EXPAND_LISTS VERBATIM)
    add_library(tensorloader_cuda_kernel STATIC EXCLUDE_FROM_ALL ${object})
    set_target_properties(tensorloader_cuda_kernel PROPERTIES LINKER_LANGUAGE CXX)
    target_compile_definitions(tensorloader_cuda_kernel INTERFACE TENSORLOADER_CUDA_COMPILED)
endfunction()

cmake_policy(POP)

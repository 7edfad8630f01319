find_package(benchmark REQUIRED)

tensorloader_program(throughput SOURCES throughput.cpp LIBRARIES benchmark::benchmark)
tensorloader_program(readers SOURCES readers.cpp COMPONENTS idx npz csv images)
tensorloader_program(sweep SOURCES sweep.cpp)
tensorloader_program(steady SOURCES steady.cpp)
if(TENSORLOADER_QUICK)
    unoptimised(throughput readers sweep steady)
endif()

# The tuned loops use AVX2's intrinsics.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    tensorloader_program(yardstick SOURCES yardstick/yardstick.cpp)
    tensorloader_program(yardstick_header_only SOURCES yardstick/yardstick.cpp COMPONENTS HEADER_ONLY)
    set_target_properties(yardstick_header_only PROPERTIES EXCLUDE_FROM_ALL ON)
    if(TENSORLOADER_QUICK)
        unoptimised(yardstick)
    endif()
endif()

if(cuda_found AND NOT TENSORLOADER_SANITIZE)
    tensorloader_program(gpu_throughput SOURCES gpu_throughput.cu)
endif()

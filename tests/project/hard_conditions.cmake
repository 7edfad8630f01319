# The library on a machine that is short of something, and in a program that is built with -ffast-math.
add_library(limits OBJECT limits/limits.cpp)
target_link_libraries(limits PRIVATE tensorloader test_settings PUBLIC ${CMAKE_DL_LIBS})
unoptimised(limits)

# hard_suites(area component ...) runs limits/AREA_test.cpp and fast_math/AREA_test.cpp.
function(hard_suites area)
    suite(limits.${area} SOURCES limits/${area}_test.cpp COMPONENTS ${ARGN})
    target_link_libraries(limits_${area}_test PRIVATE limits)

    # It is header-only and optimised, because only then does the flag change the library's code.
    set(program fast_math_${area}_test)
    tensorloader_program(${program} SOURCES fast_math/${area}_test.cpp COMPONENTS HEADER_ONLY ${ARGN} LIBRARIES test_main ZLIB::ZLIB)
    target_compile_options(${program} PRIVATE -O1 -ffast-math)
    target_link_options(${program} PRIVATE -ffast-math)
    run_suite(fast_math.${area} ${program})
endfunction()

hard_suites(loader)
hard_suites(csv csv)
hard_suites(files idx npz images datarepo)
hard_suites(net train nn onnx)

# Installs the library, then builds and runs a project that finds it.
file(REMOVE_RECURSE ${WORK})
execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD} --prefix ${WORK}/prefix OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
execute_process(
    COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${ROOT}/tests/project/consumer ${WORK}/build --build-generator ${GENERATOR}
            --build-options -DCMAKE_PREFIX_PATH=${WORK}/prefix -DSOURCE=${ROOT}/examples/custom_dataset.cpp --test-command consumer
    COMMAND_ERROR_IS_FATAL ANY)

# Runs the examples as a user would, and checks their exit status and what they print.
function(example name status expected program)
    add_test(NAME example.${name} COMMAND sh -c "\"$@\"; echo \"status $?\"" sh $<TARGET_FILE:${program}> ${ARGN})
    set_tests_properties(example.${name} PROPERTIES TIMEOUT 300 PASS_REGULAR_EXPRESSION "${expected}[^\n]*\nstatus ${status}\n$")
endfunction()

example(custom_dataset 0 ".232, 64. from pitch 231" custom_dataset)
example(tmva_events 0 "weighted test accuracy: 0.9[0-4]" tmva_events)
example(inspect_bad_file 1 "README.md: this is not an IDX file" inspect ${PROJECT_SOURCE_DIR}/README.md)
example(mnist_bad_folder 1 "there is no train-images" mnist --data ${PROJECT_SOURCE_DIR}/cmake)

if(TARGET cuda_quickstart)
    add_test(NAME example.cuda_quickstart_without_a_gpu
        COMMAND sh -c "CUDA_VISIBLE_DEVICES= \"$0\"; echo \"status $?\"" $<TARGET_FILE:cuda_quickstart>)
    set_tests_properties(example.cuda_quickstart_without_a_gpu PROPERTIES
        PASS_REGULAR_EXPRESSION "looking for a GPU: cudaError[^\n]*tl::Cpu.\nstatus 1\n$")
endif()

if(NOT TENSORLOADER_DATA_DIR)
    skip(example.on_mnist "needs TENSORLOADER_DATA_DIR")
    return()
endif()

example(quickstart 0 "3000 batches, 300000 samples" quickstart)
set_tests_properties(example.quickstart PROPERTIES WORKING_DIRECTORY ${mnist})
example(inspect 0 "10000 samples\ndata: u8 .., min 0, max 9, mean 4.4434" inspect ${mnist}/t10k-labels-idx1-ubyte.gz)
example(inspect_json 0 [["samples":10000,.*"dtype":"u8","shape":.28,28.,"min":0.0,"max":255.0,"sum":264923200]]
    inspect --json ${mnist}/t10k-images-idx3-ubyte.gz)
example(mnist 0 "test accuracy: 0.9(7[3-9]|[89])" mnist --data ${mnist})

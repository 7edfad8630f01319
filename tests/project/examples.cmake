# Runs the examples as a user would, and checks their exit status and what they print.
function(example name status expected program)
    add_test(NAME example.${name} COMMAND sh -c "\"$@\"; echo \"status $?\"" sh $<TARGET_FILE:${program}> ${ARGN})
    set_tests_properties(example.${name} PROPERTIES LABELS ${program} TIMEOUT 300
        PASS_REGULAR_EXPRESSION "${expected}[^\n]*\nstatus ${status}\n$")
endfunction()

example(custom_dataset 0 ".232, 64. from pitch 231" custom_dataset)
example(tmva_events 0 "weighted test accuracy: 0.9[0-4]" tmva_events)
example(inspect_bad_file 1 "README.md: this is not an IDX file" inspect ${PROJECT_SOURCE_DIR}/README.md)
example(mnist_small_bad_folder 1 "there is no train-images" mnist_small --data ${PROJECT_SOURCE_DIR}/cmake)
example(mnist_bad_folder 1 "there is no train-images" mnist --data ${PROJECT_SOURCE_DIR}/cmake)

example(mix_corpora 0 "position=120 .*position=320 .*\n224 of 320 rows came from the first corpus\nnothing was lost" mix_corpora)
example(mix_corpora_bad_prefix 1 "absent.bin: it cannot be opened" mix_corpora --first absent)

# The same as example, in a folder with a small corpus in Megatron's format.
function(example_on_corpus name expected program)
    add_test(NAME example.${name} COMMAND sh -c "\"$@\"; echo \"status $?\"" sh
        ${PROJECT_SOURCE_DIR}/tests/project/with_corpus.sh $<TARGET_FILE:${program}> ${ARGN})
    set_tests_properties(example.${name} PROPERTIES LABELS ${program} TIMEOUT 300
        PASS_REGULAR_EXPRESSION "${expected}[^\n]*\nstatus 0\n$")
endfunction()

example_on_corpus(mix_corpora_megatron "fill 1 and .*nothing was lost" mix_corpora --first corpus)
example_on_corpus(inspect_megatron "3 samples\ntokens: u16 .variable., 6 entries in lengths from 1 to 3, min 1, max 9" inspect corpus)
example_on_corpus(inspect_megatron_json [["shape":.null.,.*"sum":68.0,.*"entries":12,"shortest":1,"longest":3]]
    inspect --json corpus.idx corpus.bin)
example_on_corpus(inspect_documents "2 samples\ntokens: u16 .variable., 6 entries in lengths from 2 to 4" inspect corpus.bin --end-token 2)

if(TARGET cuda_quickstart)
    add_test(NAME example.cuda_quickstart_without_a_gpu
        COMMAND sh -c "CUDA_VISIBLE_DEVICES= \"$0\"; echo \"status $?\"" $<TARGET_FILE:cuda_quickstart>)
    set_tests_properties(example.cuda_quickstart_without_a_gpu PROPERTIES LABELS cuda_quickstart
        PASS_REGULAR_EXPRESSION "looking for a GPU: cudaError[^\n]*tl::Cpu.\nstatus 1\n$")
endif()

if(TARGET from_database)
    example(from_database 0 "79 batches, 5000 samples.*50 samples were rejected" from_database ${CMAKE_CURRENT_BINARY_DIR}/readings.db)
else()
    skip(example.from_database "needs SQLite")
endif()

if(TARGET gstreamer_training)
    example(gstreamer_training 0 "validation accuracy: (1.0|0.9)" gstreamer_training)
else()
    skip(example.gstreamer_training "needs GStreamer")
endif()

find_path(TENSORLOADER_ONNX_TEST_DIR node/test_add/model.onnx PATHS /usr/share/libonnx-testdata/data DOC "ONNX's test cases")
if(TENSORLOADER_ONNX_TEST_DIR)
    add_test(NAME onnx.node_cases COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:onnx_check>
        -DDATA=${TENSORLOADER_ONNX_TEST_DIR} -P ${PROJECT_SOURCE_DIR}/tests/onnx/node_cases.cmake)
    set_tests_properties(onnx.node_cases PROPERTIES LABELS onnx_check)
else()
    skip(onnx.node_cases "needs libonnx-testdata")
endif()

if(NOT TENSORLOADER_DATA_DIR)
    skip(example.on_mnist "needs TENSORLOADER_DATA_DIR")
    return()
endif()

set(mnist ${TENSORLOADER_DATA_DIR}/mnist)
example(quickstart 0 "3000 batches, 300000 samples" quickstart)
set_tests_properties(example.quickstart PROPERTIES WORKING_DIRECTORY ${mnist})
example(inspect 0 "10000 samples\ndata: u8 .., min 0, max 9, mean 4.4434" inspect ${mnist}/t10k-labels-idx1-ubyte.gz)
example(inspect_json 0 [["samples":10000,.*"dtype":"u8","shape":.28,28.,"min":0.0,"max":255.0,"sum":264923200]]
    inspect --json ${mnist}/t10k-images-idx3-ubyte.gz)
example(mnist_small 0 "epoch 2: loss [^\n]*\ntest accuracy: 0.9[5-9]" mnist_small --data ${mnist} --epochs 2)
example(mnist 0 "test accuracy: 0.9(7[3-9]|[89])" mnist --data ${mnist})
example(mnist_cnn_one_epoch 0 "test accuracy: 0.9[789]" mnist --data ${mnist} --model cnn --epochs 1)
if(TENSORLOADER_LONG_TESTS)
    example(mnist_cnn 0 "test accuracy: 0.99" mnist --data ${mnist} --model cnn)
else()
    skip(example.mnist_cnn "needs scripts/test --all")
endif()
example(mnist_diverges 1 "the loss is not finite in epoch 1" mnist --data ${mnist} --learning-rate 1e30)
add_test(NAME example.mnist_resumes COMMAND ${PROJECT_SOURCE_DIR}/tests/project/resume.sh $<TARGET_FILE:mnist> --data ${mnist}
    --epochs 2 --augment)
set_tests_properties(example.mnist_resumes PROPERTIES LABELS mnist TIMEOUT 300)

if(TARGET mnist_mpi)
    foreach(case follows resumes refuses)
        add_test(NAME example.mnist_mpi_${case} COMMAND ${PROJECT_SOURCE_DIR}/tests/ext/mnist_mpi.sh ${case} $<TARGET_FILE_DIR:mnist> ${mnist})
        set_tests_properties(example.mnist_mpi_${case} PROPERTIES LABELS "mnist;mnist_mpi" TIMEOUT 300
            ENVIRONMENT "${mpi_environment}" PROCESSORS 2)
    endforeach()
endif()
if(TARGET libtorch_mnist)
    foreach(loader tensorloader libtorch)
        example(libtorch_mnist_with_${loader} 0 "test accuracy: 0.9[4-9]" libtorch_mnist --data ${mnist} --epochs 2 --loader ${loader})
    endforeach()
endif()

set(penguins ${TENSORLOADER_DATA_DIR}/csv/penguins.csv)
set(sheet ${CMAKE_CURRENT_BINARY_DIR}/sheet.png)
example(tabular 0 "333 rows of 7 features, 11 rows dropped\ntest accuracy: (1.0|0.9)" tabular ${penguins} --label Species)
example(tabular_regression 0 "test RMS error: [23][0-9][0-9][.,]" tabular ${penguins} --label body_mass_g --test ${penguins})
example(cross_validation 0 "on 67 rows.*mean accuracy: (1.0|0.9)" cross_validation ${penguins} --label Species)
example(image_folder 0 "6 images in 0 classes.*batches of .4, 3, 224, 224." image_folder ${TENSORLOADER_DATA_DIR}/jpeg --batch-size 4)
example(inspect_csv 0 "344 samples.*codes for Adelie, Chinstrap, Gentoo\n19 missing" inspect ${penguins} --label 0)
example(inspect_npz 0 "2 samples\narr0: f64 .3., min 0, max 5" inspect ${TENSORLOADER_DATA_DIR}/npz/data_float64_forder.npz --fields arr0)
example(inspect_records 0 "1000 samples.*y: f32 .10., min 0, max 1, mean 0.1"
    inspect ${TENSORLOADER_DATA_DIR}/datarepo/mnist.data --records x:f32:28x28,y:f32:10)
example(inspect_draws_sheet 0 "9 samples\nimage: u8 .100, 100, 3." inspect ${TENSORLOADER_DATA_DIR}/png --size 100 --sheet ${sheet} --augment)
example(inspect_draws_steps 0 "1 samples\nimage: u8 .128, 128, 3." inspect ${TENSORLOADER_DATA_DIR}/png/hopper.png --sheet ${sheet}.steps.png --steps)
example(inspect_reads_sheet 0 "image: u8 .818, 818, 3., min 0, max 255" inspect ${sheet})
set_tests_properties(example.inspect_draws_sheet PROPERTIES FIXTURES_SETUP sheet)
set_tests_properties(example.inspect_reads_sheet PROPERTIES FIXTURES_REQUIRED sheet)

set(repo ${TENSORLOADER_DATA_DIR}/datarepo/mnist.json)
example(inspect_datarepo 0 "1000 samples\ntensor0: f32 .784, 1, 1., min 0, max 255[^\n]*\ntensor1: f32 .10, 1, 1." inspect ${repo})
example(push_training 0 "validation accuracy: 0.[89]" push_training --datarepo ${repo} --train 800 --validate 200 --epochs 10)

set(zoo onnx_mnist --model ${TENSORLOADER_DATA_DIR}/onnx/mnist-8.onnx)
set(digits ${TENSORLOADER_DATA_DIR}/pgm)
example(onnx_mnist 0 "test accuracy: 0.9890" ${zoo} --data ${mnist})
example(onnx_mnist_1 0 "digit 1 with probability 1.0000" ${zoo} --image ${digits}/1.pgm --expect 1)
example(onnx_mnist_9 0 "digit 9 with probability 1.0000" ${zoo} --image ${digits}/9.pgm --expect 9 --backend reference)
example(onnx_mnist_wrong 1 "expected 9 with more" ${zoo} --image ${digits}/1.pgm --expect 9)
example(onnx_mnist_unsure 1 "digit 9 with probability 0.7665\nexpected" ${zoo} --image ${digits}/9.pgm --expect 9 --no-invert)

if(TENSORLOADER_PYTHON)
    add_test(NAME onnx.interop COMMAND ${TENSORLOADER_PYTHON} ${PROJECT_SOURCE_DIR}/tests/onnx/interop.py $<TARGET_FILE_DIR:mnist> ${mnist})
    set_tests_properties(onnx.interop PROPERTIES LABELS "mnist;onnx_check;onnx_mnist")
else()
    skip(onnx.interop "needs ONNX Runtime from scripts/test --all")
endif()

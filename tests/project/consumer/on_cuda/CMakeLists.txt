# This project has not enabled the language CUDA.
tensorloader_require(cuda_compiled)
add_executable(on_cuda on_cuda.cpp)
target_link_libraries(on_cuda PRIVATE tensorloader::cuda_compiled tensorloader::compiled)

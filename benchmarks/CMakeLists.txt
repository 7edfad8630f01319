find_package(benchmark REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

tensorloader_program(throughput SOURCES throughput.cpp LIBRARIES benchmark::benchmark)
tensorloader_program(eigen_product SOURCES eigen_product.cpp LIBRARIES Eigen3::Eigen)
if(cuda_found AND NOT TENSORLOADER_SANITIZE)
    tensorloader_program(gpu_throughput SOURCES gpu_throughput.cu)
endif()

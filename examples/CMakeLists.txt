find_package(CLI11 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

tensorloader_program(quickstart SOURCES quickstart.cpp LIBRARIES ZLIB::ZLIB)
tensorloader_program(custom_dataset SOURCES custom_dataset.cpp)
tensorloader_program(inspect SOURCES inspect.cpp LIBRARIES CLI11::CLI11 nlohmann_json::nlohmann_json ZLIB::ZLIB)
tensorloader_program(mnist SOURCES mnist.cpp LIBRARIES CLI11::CLI11 Eigen3::Eigen ZLIB::ZLIB tensorloader_native)

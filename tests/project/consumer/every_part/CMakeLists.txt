# A folder of the user's project that asks for more components than the top one did.
find_package(tensorloader 0.1 REQUIRED COMPONENTS npz csv images datarepo train)
add_executable(every_part every_part.cpp other_unit.cpp)
target_link_libraries(every_part PRIVATE tensorloader::compiled tensorloader::idx tensorloader::npz tensorloader::csv
    tensorloader::images tensorloader::datarepo tensorloader::train)

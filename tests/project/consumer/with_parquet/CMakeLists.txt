# A folder of the user's project that asks for more components than the top one did. Arrow comes from the Python on the PATH.
tensorloader_require(parquet)
add_executable(with_parquet with_parquet.cpp)
target_link_libraries(with_parquet PRIVATE tensorloader::compiled tensorloader::parquet)

// A user's program that prints a column of a Parquet file.
#include <tensorloader/io/parquet.hpp>
#include <tensorloader/tensorloader.hpp>

#include <cstdint>
#include <iostream>

int main() {
    namespace tl = tensorloader;
    for (const std::int64_t value : tl::column<std::int64_t>(tl::open_parquet("table.parquet"), "x"))
        std::cout << value << ' ';
}

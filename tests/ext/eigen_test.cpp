#include "support/loading.hpp"

#include <tensorloader/ext/eigen.hpp>

namespace eigen_test {

template <class Batch>
concept Viewable = requires(Batch&& batch) {
    tl::to_eigen<float>(std::forward<Batch>(batch), "x");
};
static_assert(Viewable<tl::Batch<>&> && !Viewable<tl::Batch<>>);

template <class Matrix> List read(Matrix&& matrix) {
    return one_epoch(DataLoader(tl::from_eigen(std::forward<Matrix>(matrix), "x")));
}

TEST_CASE("a field is an Eigen matrix with a row for each sample") {
    const auto batch =
        DataLoader(tl::zip(tl::array(iota(12), {3, 2, 2}, "x"), counting(3, 0, "y")), {.batch_size = 3}).next();
    CHECK(tl::to_eigen<const Index>(batch, "x").row(1).sum() == 4 + 5 + 6 + 7);
    CHECK(tl::to_eigen<Index>(batch, "y").cols() == 1);
    tl::to_eigen<Index>(batch, "y").array() += 5;
    CHECK(values<Index>(batch, "y") == List{5, 6, 7});
    CHECK_ERROR("the field is i64", tl::to_eigen<float>(batch, "x"));
}

TEST_CASE("an Eigen matrix's rows are the samples, in either storage order") {
    const Eigen::Matrix<Index, -1, -1> by_column{{0, 1, 2}, {3, 4, 5}};
    Eigen::Matrix<Index, -1, -1, Eigen::RowMajor> by_row = by_column;
    CHECK(read(by_column) == iota(6));
    CHECK(read(by_column.transpose()) == List{0, 3, 1, 4, 2, 5});
    CHECK(read(by_column.array() + 1) == iota(6, 1));
    const auto block = by_row.rightCols(2);
    CHECK(read(block) == List{1, 2, 4, 5});
    const auto column = by_row.col(1);
    CHECK(read(column) == List{1, 4});
    CHECK(tl::from_eigen(column, "x").schema()[0].shape.rank() == 0);

    const tl::AnyDataset borrowed = tl::from_eigen(by_row, "x");
    const tl::AnyDataset owned = tl::from_eigen(decltype(by_row)(by_row), "x");
    Eigen::Matrix<Index, -1, -1> narrow{{1}, {2}}; // It lies as a row-major one would, but is not borrowed.
    const tl::AnyDataset copied = tl::from_eigen(narrow, "x");
    by_row(0, 0) = 9;
    narrow(0, 0) = 9;
    CHECK(one_epoch(DataLoader(copied)) == List{1, 2});
    CHECK(one_epoch(DataLoader(borrowed))[0] == 9);
    CHECK(one_epoch(DataLoader(owned)) == iota(6));
}

} // namespace eigen_test
